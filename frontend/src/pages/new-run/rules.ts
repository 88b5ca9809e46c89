/** The rules of the form's numbers, which are the service's own limits in the form's units. */

import { MINUTES, PRECISION, ROUNDS } from "../../amounts";
import { type NumberRule, readNumber, type Typed } from "../../numbers";
import type { Draft } from "./draft";
import { questionOf } from "./questions";

export const SMALLEST_COST: NumberRule = { ...PRECISION, noun: "smallest cost" };
export const BUDGET: NumberRule = { ...MINUTES, noun: "time budget" };
export const PARALLEL: NumberRule = { noun: "number of machines at a time", least: 1, most: 1000, whole: true };
export const SEED: NumberRule = { noun: "seed", least: 0, most: Number.MAX_SAFE_INTEGER, whole: true };

/** Says what is wrong with the first faulty number among those that the form shows. */
export function problemOf(draft: Draft): string | undefined {
  const fields = [
    ...amountFields(draft),
    [draft.minutes, BUDGET],
    [draft.parallel, PARALLEL],
    [draft.seed, SEED],
  ] as const;
  return fields.map(([typed, rule]) => readNumber(typed, rule).problem).find(Boolean);
}

function amountFields({ rounds, until, time, ...draft }: Draft): [Typed | undefined, NumberRule][] {
  if (questionOf(draft) === "find") return [[until, SMALLEST_COST]];
  if (time !== undefined) return [[time, MINUTES]];
  return [
    [until, PRECISION],
    [rounds, ROUNDS],
  ];
}
