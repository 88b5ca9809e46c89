/** Functions that format numbers, times and parameters for display. */

import type { Params } from "./api/types";

const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

/** Formats a ratio as a percentage, with the same digits as the charts and the command line. */
export function formatRatio(ratio: number): string {
  if (ratio >= 0.01 && ratio < 100) return `${(100 * Number(ratio.toFixed(3))).toFixed(1)}%`;
  return `${Number((100 * ratio).toPrecision(3))}%`;
}

export function formatValue(value: number, unit = ""): string {
  const digits = significant.format(value);
  if (unit.startsWith("1/")) return digits + unit.slice(1); // "1/s" reads as "120/s"
  return `${digits} ${unit}`.trim();
}

/** Turns the code of a warning or a caveat into a label. */
export function formatCode(code: string): string {
  return code.replaceAll("_", " ");
}

export function formatPercent(fraction: number): string {
  const percent = 100 * fraction;
  return `${Math.abs(percent) < 10 ? percent.toFixed(1) : percent.toFixed(0)}%`;
}

export function formatDuration(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 90) return `${whole} s`;
  const minutes = Math.round(whole / 60);
  if (minutes < 90) return `${minutes} min`;
  const [hours, rest] = [Math.floor(minutes / 60), minutes % 60];
  if (hours < 48) return rest ? `${hours} h ${rest} min` : `${hours} h`;
  return `${Math.round(hours / 24)} days`;
}

export function formatBytes(bytes: number): string {
  return bytes < 2 ** 30 ? `${Math.round(bytes / 2 ** 20)} MiB` : `${(bytes / 2 ** 30).toFixed(1)} GiB`;
}

/** Returns the IANA name of the reader's time zone. */
export function readersZone(): string {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}

/** A date that was given without a time is stored as midnight or noon in UTC. It stays on its day in every zone. */
function isBareDate(time: string): boolean {
  return Date.parse(time) % 43_200_000 === 0;
}

/** Formats a time in the reader's zone. */
export function formatTime(time: string): string {
  const shown = isBareDate(time) ? { timeZone: "UTC" } : ({ timeStyle: "short" } as const);
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", ...shown });
}

/** Formats a time as YYYY-MM-DD, in the reader's zone. */
export function formatDate(time: string): string {
  const date = new Date(time);
  const offsetMs = isBareDate(time) ? 0 : date.getTimezoneOffset() * 60_000;
  return new Date(date.getTime() - offsetMs).toISOString().slice(0, 10);
}

export function formatParams(params: Params): string {
  return Object.entries(params)
    .map(([name, value]) => `${name}=${value}`)
    .join(", ");
}

/** Writes a number with its noun, such as "1 trial" or "1,200 trials". */
export function count(n: number, noun: string): string {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

/** Joins items into a phrase, and shortens a long list to "a, b, c and 3 more". */
export function listBriefly(items: string[], most = 3): string {
  const named = items.length > most + 1 ? [...items.slice(0, most), `${items.length - most} more`] : items;
  return new Intl.ListFormat("en-GB").format(named);
}

export function formatSwitch(on: boolean | null | undefined): string {
  if (on === null || on === undefined) return "unknown";
  return on ? "on" : "off";
}

/** Formats a workload with its parameters, such as "pgbench (scale=1)". */
export function formatCase(workload: string, params: Params = {}): string {
  return Object.keys(params).length > 0 ? `${workload} (${formatParams(params)})` : workload;
}
