import type { Job } from "../../api/types";

export interface RestorationOutcome {
  outcome: string;
  evidence: string;
  colour: "teal" | "orange" | "red";
}

export function isUnderWay({ state }: Pick<Job, "state">): boolean {
  return ["running", "overdue", "lost"].includes(state);
}

/** Describes whether a job restored its machine. Returns nothing if the job has not ended or never began. */
export function describeRestoration({
  machine,
  state,
  restored,
  state_unchanged,
}: Job): RestorationOutcome | undefined {
  // A job that resumed after a pause still carries the proof from that pause, which says nothing about now.
  if (isUnderWay({ state })) return undefined;
  if (restored && state_unchanged) {
    const evidence = `the state of ${machine} after the run equals its state before.`;
    return { outcome: "Restored", evidence, colour: "teal" };
  }
  if (restored) {
    const evidence = `the agent undid its changes, but the state of ${machine} differs from the one before the run.`;
    return { outcome: "Restored, with a difference", evidence, colour: "orange" };
  }
  if (state === "released") {
    const evidence = `an admin released ${machine} without proof.`;
    return { outcome: "Not shown to be restored", evidence, colour: "red" };
  }
  if (restored === false) return { outcome: "Not restored", evidence: `check the state of ${machine}.`, colour: "red" };
}
