/** Functions that describe what a schedule starts and its times in words. */

import type { NewRun } from "../../api/types";
import { count, formatCase, formatDuration, formatPercent, listBriefly } from "../../format";
import type { Firing, NewObservation } from "./queries";

function describeMachines({ machines, labels }: NewRun | NewObservation): string {
  return listBriefly([...machines, ...(labels.length > 0 ? [`machines labelled ${labels.join(" and ")}`] : [])]);
}

export function describeObservation(observation: NewObservation): string {
  return `An observation of ${describeMachines(observation)}, for ${observation.seconds} s.`;
}

/** Says how many of an observation's machines are at each stage, such as "3 finished, 1 failed". */
export function describeProgress(progress: NonNullable<Firing["observation"]>): string {
  const stages = Object.entries(progress).filter(([, machines]) => machines > 0);
  return stages.map(([stage, machines]) => `${machines.toLocaleString("en")} ${stage}`).join(", ");
}

export function describeRun(run: NewRun): string {
  const { suite, workloads, settings, factors } = run;
  const what = [...(suite ? [`The suite ${suite}`] : []), ...workloads.map((w) => formatCase(w.name, w.params))];
  const crossed = factors.length > 0 ? [factors.map((levels) => levels.join("/")).join(" × ")] : [];
  const unnamed = run.for_use
    ? `the settings for the use ${run.for_use}`
    : "every setting that leaves the machine alone";
  const how = listBriefly([...settings, ...crossed]) || unnamed;
  const finding = `what costs the most among ${listBriefly(settings) || "the machine’s mitigations"}`;
  const blocks = run.interleave ? "" : ", in long blocks";
  return `${listBriefly(what)} on ${describeMachines(run)}: ${run.find_costs ? finding : `${describeAmount(run)} of ${how}`}${blocks}.`;
}

function describeAmount({ rounds, until, time_seconds }: NewRun): string {
  if (time_seconds) return formatDuration(time_seconds);
  if (until) return `until within ±${formatPercent(until)}, ${rounds ? `at most ${count(rounds, "round")}` : "rounds"}`;
  return rounds ? count(rounds, "round") : "the usual rounds";
}

/** Formats a time in the reader's zone, and adds what the clocks say in the schedule's zone if that differs. */
export function formatTimeIn(time: string, timeZone: string): string {
  const clock = { weekday: "short", hour: "numeric", minute: "2-digit" } as const;
  const day = { day: "numeric", month: "short", year: "numeric" } as const;
  const format = (shown: Intl.DateTimeFormatOptions) =>
    new Date(time).toLocaleString(undefined, { ...clock, ...shown });
  try {
    const there = format({ timeZone });
    return there === format({}) ? format(day) : `${format(day)} your time (${there} in ${formatZone(timeZone)})`;
  } catch {
    return `${format(day)} your time`; // a zone that is newer than this browser
  }
}

export function formatZone(timeZone: string): string {
  return timeZone.replaceAll("_", " ");
}
