/**
 * The draft is what the user has entered in the new-run form. It is kept in the address, and holds only what differs
 * from the defaults.
 */

import type { Amount } from "../../amounts";
import type { Typed } from "../../numbers";
import { flag, oneOf, type Search, text, texts } from "../../search";
import type { DraftWorkload } from "../../workloadDrafts";

/** The places where a setting can be switched, when the measured machine is a guest with a known host. */
export const SIDES = ["guest", "host", "both"] as const;
export type Side = (typeof SIDES)[number];

/** What all mitigations cost, which one costs most, what a use allows, and how chosen settings compare. */
export const QUESTIONS = ["all", "find", "use", "chosen"] as const;
export type Question = (typeof QUESTIONS)[number];

/** Who runs code on a machine. */
export const USES = ["trusted", "users", "guests", "tenants"] as const;
export type Use = (typeof USES)[number];

export interface Draft extends Amount {
  question?: Question;
  use?: Use;
  machines?: string[];
  labels?: string[];
  suite?: string;
  workloads?: DraftWorkload[];
  settings?: string[];
  /** Settings that have no checkbox of their own, such as `no-pti+no-pcid`. They come from a repeated run. */
  combined?: string[];
  sides?: Side[];
  /** The levels of each factor of a matrix. */
  factors?: string[][];
  baseline?: string;
  name?: string;
  /** Fixes the order within each round. It comes only from a run that is being repeated. */
  seed?: Typed;
  mechanism?: string;
  /** How many machines are measured at a time. */
  parallel?: Typed;
  /** The time budget of each machine. */
  minutes?: Typed;
  /** Asks which one costs most, among `settings` if there are any. */
  find?: true;
  /** Whether each trial is one long block, even where trials could take turns. */
  blocks?: true;
}

/** The props that every part of the form receives. */
export interface Editing {
  draft: Draft;
  change: (changes: Draft) => void;
}

export function readDraft(search: Search): Draft {
  return {
    question: oneOf(QUESTIONS, search.question),
    use: oneOf(USES, search.use),
    machines: texts(search.machines),
    labels: texts(search.labels),
    suite: text(search.suite),
    workloads: Array.isArray(search.workloads) ? search.workloads.flatMap(readWorkload) : undefined,
    settings: texts(search.settings),
    combined: texts(search.combined),
    sides: texts(search.sides)?.flatMap((side) => oneOf(SIDES, side) ?? []),
    factors: Array.isArray(search.factors) ? search.factors.map((levels) => texts(levels) ?? []) : undefined,
    baseline: text(search.baseline),
    rounds: typed(search.rounds),
    name: text(search.name),
    seed: search.seed === 0 ? 0 : typed(search.seed),
    mechanism: text(search.mechanism),
    parallel: typed(search.parallel),
    minutes: typed(search.minutes),
    find: flag(search.find),
    until: typed(search.until),
    time: typed(search.time),
    blocks: flag(search.blocks),
  };
}

/** Reads a positive number. Text is kept as it was typed, so that its field can read it or say what is wrong. */
function typed(value: unknown): Typed | undefined {
  return (typeof value === "number" && value > 0) || (typeof value === "string" && value.trim()) ? value : undefined;
}

function readWorkload(value: Search | null): DraftWorkload[] {
  const name = text(value?.name);
  const params = Object.entries(value?.params ?? {}).map(([key, given]) => [key, text(given) ?? ""]);
  return name ? [{ name, params: Object.fromEntries(params) }] : [];
}
