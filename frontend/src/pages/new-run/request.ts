/** Builds the request for a new run from the form's draft. The service validates it, so that is not repeated here. */

import { amountAsRequested } from "../../amounts";
import type { Machine, NewRun, Parameter } from "../../api/types";
import { distinct } from "../../collections";
import { readNumber } from "../../numbers";
import { ALL_MITIGATIONS } from "../../settingOffers";
import type { DraftWorkload } from "../../workloadDrafts";
import { baselineAmong, DEFAULT, filledFactors, onSides, tickedSettings } from "./choices";
import type { Draft, Side } from "./draft";
import type { Offers } from "./offers";
import { chosenUse, questionOf } from "./questions";
import { BUDGET, PARALLEL, SEED, SMALLEST_COST } from "./rules";

export function namedMachines(draft: Draft, measurable: Pick<Machine, "name">[]): string[] {
  const names = measurable.map((machine) => machine.name);
  return draft.machines?.filter((name) => names.includes(name)) ?? (names.length === 1 ? names : []);
}

export function hasLabels(machine: Pick<Machine, "labels">, { labels = [] }: Draft): boolean {
  return labels.length > 0 && labels.every((label) => machine.labels.includes(label));
}

/** Returns the sides to switch. A host is switched only if the user asked for it and a chosen machine still has one. */
export function chosenSides(draft: Draft, hasHost: boolean): Side[] {
  return hasHost && draft.sides?.length ? draft.sides : ["guest"];
}

/** Finds the filled-in parameter that replaces the parameter `name`, if there is one. */
export function replacementOf(name: string, schemas: Parameter[], params: DraftWorkload["params"]) {
  return schemas.find((schema) => schema.replaces === name && params[schema.name]?.trim());
}

/** Returns the part of the request that the question decides. The draft keeps what other questions need. */
function askedFor(draft: Draft, offers: Offers, sides: Side[]) {
  const combined = draft.combined ?? [];
  switch (questionOf(draft)) {
    case "all":
      return { settings: ALL_MITIGATIONS, factors: [], baseline: DEFAULT, ...amountAsRequested(draft) };
    case "find": {
      const settings = draft.find ? distinct([...(draft.settings ?? []), ...combined]) : [];
      const percent = readNumber(draft.until, SMALLEST_COST).value;
      return { settings, factors: [], find_costs: true, until: percent && percent / 100 };
    }
    case "use":
      return { settings: [], factors: [], for_use: chosenUse(draft), ...amountAsRequested(draft) };
    case "chosen": {
      const ticked = onSides(tickedSettings(draft, offers.settings), sides, offers.settings);
      const settings = distinct([...ticked, ...combined]);
      const baseline = baselineAmong(settings, draft);
      return { settings, factors: filledFactors(draft), baseline, ...amountAsRequested(draft) };
    }
  }
}

export function requestFor(draft: Draft, machines: string[], offers: Offers, sides: Side[] = ["guest"]): NewRun {
  const minutes = readNumber(draft.minutes, BUDGET).value;
  return {
    machines,
    labels: draft.labels ?? [],
    suite: draft.suite,
    workloads: (draft.workloads ?? []).map(({ name, params }) => {
      const schemas = offers.workloads.find((offer) => offer.name === name)?.parameters ?? [];
      const given = Object.entries(params).filter(
        ([key, value]) => value.trim() && !replacementOf(key, schemas, params),
      );
      return { name, params: Object.fromEntries(given) };
    }),
    ...askedFor(draft, offers, sides),
    name: draft.name?.trim() || undefined,
    seed: readNumber(draft.seed, SEED).value,
    mechanism: draft.mechanism,
    max_parallel: readNumber(draft.parallel, PARALLEL).value,
    budget_seconds: minutes && Math.round(60 * minutes),
    interleave: !draft.blocks,
  };
}

/**
 * Says what the user must still choose before the request can be sent, or nothing if it is ready. An empty list of
 * settings is held back, because the service would take it to mean all harmless settings.
 */
export function nextStep(request: NewRun): string | undefined {
  if (request.machines.length + request.labels.length === 0) return "Choose a machine.";
  if (!request.suite && request.workloads.length === 0) return "Choose a suite, or add a workload.";
  if (!request.find_costs && !request.for_use && request.settings.length + request.factors.length === 0)
    return "Choose the settings to compare.";
  if (request.until === 0) return "Give the precision.";
  if (request.time_seconds === 0) return "Give the time.";
}
