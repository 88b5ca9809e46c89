/** How much a run measures, as a form holds it: a number of rounds, a precision or a time. */

import type { NewRun } from "./api/types";

/** A value is text while its field is empty or half typed. With none, the service chooses the rounds. */
export interface Amount {
  /** With `until`, the most rounds. */
  rounds?: number | string;
  /** In percent: how narrow the intervals are to become or, in a search for costs, the smallest to look for. */
  until?: number | string;
  /** The minutes to spend on each machine. */
  time?: number | string;
}

export function amountOf({ rounds, until, time_seconds }: NewRun): Amount {
  return {
    rounds: rounds ?? undefined,
    until: until ? Number((100 * until).toPrecision(6)) : undefined,
    time: time_seconds ? Number((time_seconds / 60).toFixed(3)) : undefined,
  };
}

/** Turns the amount into a request's fields. A precision or a time that is chosen but still empty becomes 0. */
export function amountAsRequested({ rounds, until, time }: Amount): Pick<NewRun, "rounds" | "until" | "time_seconds"> {
  return {
    rounds: rounds === undefined || rounds === "" ? undefined : Number(rounds),
    until: until === undefined ? undefined : Number(until) / 100,
    time_seconds: time === undefined ? undefined : Math.round(60 * Number(time)),
  };
}
