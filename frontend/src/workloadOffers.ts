/** Functions that group, order and annotate the workloads that a machine offers. */

import type { WorkloadOffer } from "./api/types";
import { formatParams } from "./format";

const CLASSES: Record<string, string> = {
  oltp: "OLTP",
  olap: "OLAP",
  web: "Web",
  cache: "Cache",
  build: "Build",
  "file-io": "File I/O",
  os: "OS",
  cpu: "CPU",
};

export function classOf(offer: WorkloadOffer): string {
  return CLASSES[offer.category] ?? "Other";
}

export function inClassOrder(offers: WorkloadOffer[]): WorkloadOffer[] {
  const order = [...Object.values(CLASSES), "Other"];
  return offers.toSorted((a, b) => order.indexOf(classOf(a)) - order.indexOf(classOf(b)));
}

/** Picks the workload to suggest: pgbench if it can run, since a database is near to real work. */
export function usualWorkload(offers: WorkloadOffer[]): string | undefined {
  const usable = offers.filter((each) => !each.unavailable).map(({ name }) => name);
  return ["pgbench", "syscall"].find((name) => usable.includes(name)) ?? usable[0];
}

/** Describes the tools that the machine lacks and that the workload needs only for certain parameter values. */
export function gapsOf(offer: WorkloadOffer): string[] {
  return (offer.needs ?? []).flatMap(({ name, found, install, when = {} }) =>
    found || Object.keys(when).length === 0
      ? []
      : `${formatParams(when)} needs ${name}, which is not installed.${install ? ` Install it with \`${install}\`.` : ""}`,
  );
}
