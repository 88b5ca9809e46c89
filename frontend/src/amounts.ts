/** How much a run measures, as a form holds it: a number of rounds, a precision or a time. */

import type { NewRun } from "./api/types";
import { type NumberRule, readNumber, type Typed } from "./numbers";

export const ROUNDS: NumberRule = { noun: "number of rounds", least: 1, most: 200, whole: true };
export const PRECISION: NumberRule = { noun: "precision", least: 0.1, most: 50, unit: "%" };
export const MINUTES: NumberRule = { noun: "time", least: 0.01, most: 366 * 24 * 60, unit: " minutes" };

/** With no value, the service chooses the rounds. */
export interface Amount {
  /** With `until`, the most rounds. */
  rounds?: Typed;
  /** In percent: how narrow the intervals are to become or, in a search for costs, the smallest to look for. */
  until?: Typed;
  /** The minutes to spend on each machine. It takes the place of the other two. */
  time?: Typed;
}

export function amountOf({ rounds, until, time_seconds }: NewRun): Amount {
  return {
    rounds: rounds ?? undefined,
    until: until ? Number((100 * until).toPrecision(6)) : undefined,
    time: time_seconds ? Number((time_seconds / 60).toFixed(3)) : undefined,
  };
}

/** Turns the amount into a request's fields. What is no number becomes 0, which the service refuses. */
export function amountAsRequested({ rounds, until, time }: Amount): Pick<NewRun, "rounds" | "until" | "time_seconds"> {
  const read = (typed: Typed, rule: NumberRule) => readNumber(typed, rule).value ?? (Number(typed) || 0);
  if (time !== undefined)
    return { rounds: undefined, until: undefined, time_seconds: Math.round(60 * read(time, MINUTES)) };
  return {
    rounds: rounds === undefined ? undefined : read(rounds, ROUNDS),
    until: until === undefined ? undefined : read(until, PRECISION) / 100,
    time_seconds: undefined,
  };
}
