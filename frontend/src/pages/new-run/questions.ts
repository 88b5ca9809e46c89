/** The questions that a run can answer, and what each takes for granted. */

import { usualWorkload } from "../../workloadOffers";
import type { Draft, Question, Use } from "./draft";
import type { Offers } from "./offers";

/** An address that names no question asks the first, unless it holds choices that were made in the full form. */
export function questionOf(draft: Draft): Question {
  const { question, find, suite, workloads, settings, combined, factors, sides, baseline } = draft;
  if (find) return "find";
  return (
    question ?? ([suite, workloads, settings, combined, factors, sides, baseline].some(Boolean) ? "chosen" : "all")
  );
}

/** Until the user says otherwise, it assumes the worst, as the advice does. */
export function chosenUse(draft: Draft): Use {
  return draft.use ?? "tenants";
}

/** Fills in a workload for the short forms, until the user chooses one. */
export function withUsualWorkload(draft: Draft, offers: Offers): Draft {
  const usual = usualWorkload(offers.workloads);
  const question = questionOf(draft);
  if (!usual || question === "chosen" || draft.suite || draft.workloads) return draft;
  return { ...draft, question, workloads: [withDefaults(usual)] };
}

/** Returns the change to the draft that measures what it can without a reboot, on small workloads that show it. */
export function withoutReboots(draft: Draft, offers: Offers): Draft | undefined {
  const usable = offers.settings.filter((each) => each.group === "workload" && each.available && !each.changesNothing);
  const settings = usable.map(({ name }) => name).filter((name) => name !== "as-is-again");
  if (settings.length < 2) return undefined;
  const chosen = draft.workloads ?? [];
  // Settings of the compiler apply only to a workload that the agent compiles.
  const compiled = offers.workloads.filter((each) => each.compiled && !each.unavailable).map(({ name }) => name);
  const lacksOne = !draft.suite && !chosen.some(({ name }) => compiled.includes(name));
  const added = lacksOne ? compiled.filter((name) => name === "indirect-call").map(withDefaults) : [];
  return { question: "chosen", settings, workloads: [...chosen, ...added] };
}

export function withDefaults(name: string) {
  return { name, params: {} };
}
