/** Works out what a plan does to each machine (reboot, weaken or change it), and puts that into words. */

import type { MachineEstimate } from "../api/types";
import { distinct, groupBy } from "../collections";
import { count, listBriefly } from "../format";
import { changesMachine, switchesOfHost } from "../switches";

export interface Consequence {
  machine: string;
  action: "reboot" | "reboot by hand" | "weaken" | "change";
}

export function consequencesOf(plans: MachineEstimate[]): Consequence[] {
  return plans.flatMap(({ machine, host, mechanism, reboots, host_reboots, settings }) => {
    const own = settings.filter(({ switches }) => changesMachine(switches));
    const ofHost = settings.filter(({ switches }) => switchesOfHost(switches).length > 0);
    // A guest goes down with its host.
    const reboot = reboots + host_reboots > 0 && (mechanism === "manual" ? "reboot by hand" : "reboot");
    return [
      ...consequencesOn(machine, reboot, own),
      ...(host ? consequencesOn(host, host_reboots > 0 && "reboot", ofHost) : []),
    ];
  });
}

function consequencesOn(
  machine: string,
  reboot: Consequence["action"] | false,
  changes: MachineEstimate["settings"],
): Consequence[] {
  const actions: Consequence["action"][] = reboot ? [reboot] : [];
  if (changes.some((each) => each.weakens)) actions.push("weaken");
  if (actions.length === 0 && changes.length > 0) actions.push("change");
  return actions.map((action) => ({ machine, action }));
}

/** Writes the label of the start button, such as "Start: reboot and weaken db1 and db2; reboot db3". */
export function startLabel(consequences: Consequence[]): string {
  const machines = groupBy(consequences, (each) => each.machine).map((own) => ({
    name: own[0].machine,
    actions: distinct(own.map((each) => each.action)).join(" and "),
  }));
  const clauses = groupBy(machines, (each) => each.actions).map(
    (alike) => `${alike[0].actions} ${listBriefly(alike.map((each) => each.name))}`,
  );
  return clauses.length > 0 ? `Start: ${clauses.join("; ")}` : "Start run";
}

/** Says which machines are weakened, and how the changed ones get back. It is empty if the plan changes none. */
export function describeRisk(consequences: Consequence[]): string {
  if (consequences.length === 0) return "";
  const weakened = distinct(consequences.filter(({ action }) => action === "weaken").map(({ machine }) => machine));
  const exposure =
    weakened.length > 0 &&
    `${listBriefly(weakened)} will be weakened for part of the run, so keep untrusted code off ${weakened.length > 1 ? "them" : "it"}.`;
  const wayBack = consequences.some(({ action }) => action === "reboot by hand")
    ? "You reboot by hand, also back to the usual state. The run’s page says when."
    : "However the run ends, each machine is restored, and the run’s page shows the proof.";
  return [exposure, wayBack].filter(Boolean).join(" ");
}

export function describeReboots({ reboots, proof_reboots, mechanism, host, host_reboots }: MachineEstimate): string {
  const proof =
    proof_reboots > 0 &&
    `${proof_reboots} that prove, with nothing changed, that a one-shot entry lasts for only one boot`;
  const parts = [proof, `${reboots - proof_reboots - 1} for the trials`, "1 back to the default entry"].filter(Boolean);
  const own = reboots > 0 && `${count(reboots, "reboot")} by the mechanism ${mechanism}: ${parts.join("; ")}.`;
  const ofHost =
    host_reboots > 0 && `Its host ${host} takes ${count(host_reboots, "reboot")}, and the guest goes down with it.`;
  return [own, ofHost].filter(Boolean).join(" ") || "No reboot.";
}
