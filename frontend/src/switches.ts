/** Functions that classify a setting's switches and describe them in words. */

import type { Switch } from "./api/types";

export const HOST = "host:";

export function needsBoot(switches: Switch[] = []): boolean {
  return switches.some(({ mechanism }) => mechanism === "boot" || mechanism === "kernel");
}

/** Says whether the switches affect the whole machine, and not only the workload's own processes and binaries. */
export function changesMachine(switches: Switch[] = []): boolean {
  return needsBoot(switches) || switches.some(({ mechanism }) => mechanism === "runtime");
}

export function switchesOfHost(switches: Switch[]): Switch[] {
  return switches
    .filter(({ mechanism }) => mechanism.startsWith(HOST))
    .map((each) => ({ ...each, mechanism: each.mechanism.slice(HOST.length) }));
}

const NAMES: Record<string, string> = {
  boot: "boot with",
  runtime: "set",
  prctl: "per process",
  compiler: "compile with",
};

/** Describes a switch, such as "boot with `pti=off`". Show the result with `Prose`, which renders the backticks. */
export function describeSwitch({ mechanism, values }: Switch): string {
  if (mechanism.startsWith(HOST))
    return `on the host, ${describeSwitch({ mechanism: mechanism.slice(HOST.length), values })}`;
  if (mechanism === "kernel") return `boot kernel \`${values.version}\``;
  const words = Object.entries(values).map(([name, value]) => (value ? `${name}=${value}` : name));
  return `${NAMES[mechanism] ?? mechanism} ${words.length > 0 ? `\`${words.join(" ")}\`` : "no mitigation argument"}`;
}
