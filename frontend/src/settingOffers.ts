/** Merges the settings that several machines offer into one list, grouped and ordered for display. */

import type { MachineDetail, SavedSetting, Setting } from "./api/types";
import { distinct, groupBy } from "./collections";
import { listBriefly } from "./format";
import { changesMachine, needsBoot } from "./switches";

export interface Catalogued extends Pick<MachineDetail, "name" | "catalogue"> {
  /** What the saved settings come to on this machine. */
  saved?: Setting[];
}

export const SETTING_GROUPS = {
  workload: { title: "No reboot", description: "These change only the workload’s own processes." },
  runtime: { title: "Runtime knobs", description: "These change the whole machine for a trial, without a reboot." },
  boot: { title: "Boot settings", description: "With any of these, every trial has a boot of its own." },
  saved: { title: "Saved settings", description: "Your own kernel arguments and kernels. They are booted too." },
};
export type SettingGroup = keyof typeof SETTING_GROUPS;

/** These change nothing on a machine, so they are the only settings that the full form ticks by default. */
export const HARMLESS = ["as-is", "as-is-again"];
/** The two settings that tell what all mitigations cost. The first is the baseline. */
export const ALL_MITIGATIONS = ["default", "off"];
export const COMMON_BOOT_SETTINGS = [...ALL_MITIGATIONS, "nosmt", "no-pti"];

export interface SettingOffer {
  name: string;
  description: string;
  group: SettingGroup;
  /** Whether it weakens at least one of the machines. */
  weakens: boolean;
  /** Why it would change nothing. This is set only if it changes nothing on every machine that can apply it. */
  changesNothing?: string;
  /** Why some machines cannot apply it, with one entry for each reason. */
  refusals: string[];
  /** Whether at least one of the machines can apply it. A run leaves it out on the others. */
  available: boolean;
}

export function settingOffers(machines: Catalogued[]): SettingOffer[] {
  const settingsOf = (machine: Catalogued) => machine.catalogue?.settings ?? [];
  return groupBy(machines.flatMap(settingsOf), (setting) => setting.name)
    .map((alike) => {
      const [{ name, description }] = alike;
      return { name, description, group: groupOf(alike), ...effectsOf(name, machines, settingsOf) };
    })
    .toSorted((a, b) => rank(a) - rank(b));
}

export function savedOffers(saved: SavedSetting[], machines: Catalogued[]): SettingOffer[] {
  return saved.map(({ name, description, arguments: given, kernel }) => ({
    name,
    description: [description, given && `\`${given}\``, kernel && `kernel \`${kernel}\``].filter(Boolean).join(" "),
    group: "saved",
    ...effectsOf(name, machines, (machine) => machine.saved ?? []),
  }));
}

/** Sums up what the setting `name` would do on the machines, and which of them cannot apply it. */
function effectsOf(name: string, machines: Catalogued[], settingsOf: (machine: Catalogued) => Setting[]) {
  const alike = machines.flatMap(settingsOf).filter((each) => each.name === name);
  const usable = alike.filter((each) => !each.unavailable);
  const noneChanges = usable.every((each) => each.changes_nothing);
  return {
    weakens: alike.some((each) => each.weakens),
    // `default` is the usual baseline and is meant to change nothing, so it is not flagged for that.
    changesNothing: (noneChanges && name !== "default" && usable[0]?.changes_nothing) || undefined,
    refusals: refusalsOf(name, machines, settingsOf),
    available: usable.length > 0,
  };
}

/** Lists the reasons why a machine cannot boot with all mitigations on and off. */
export function obstaclesOn({ catalogue }: Catalogued): string[] {
  return ALL_MITIGATIONS.flatMap((name) => {
    const setting = catalogue?.settings.find((each) => each.name === name);
    return (setting ? setting.unavailable : "Its agent offers no boot settings.") ?? [];
  });
}

/**
 * Explains why machines cannot use the offer `name`, with one message for each reason, such as "Unavailable on db1 and
 * db2. It takes a reboot."
 */
export function refusalsOf(
  name: string,
  machines: Catalogued[],
  offersOf: (machine: Catalogued) => { name: string; unavailable?: string | null }[],
): string[] {
  const refusals = machines.flatMap((machine) => {
    const own = offersOf(machine).find((offer) => offer.name === name);
    const reason = own ? own.unavailable : "Its agent does not offer it.";
    return reason ? [{ machine: machine.name, reason }] : [];
  });
  return groupBy(refusals, (each) => each.reason).map(
    (group) => `Unavailable on ${listBriefly(group.map((each) => each.machine))}. ${group[0].reason}`,
  );
}

/** Finds the refusals that apply to more than one setting, so that each can be shown once. */
export function sharedRefusals(offers: SettingOffer[]): { refusal: string; names: string[] }[] {
  return distinct(offers.flatMap((offer) => offer.refusals))
    .map((refusal) => ({ refusal, names: offers.filter((o) => o.refusals.includes(refusal)).map((o) => o.name) }))
    .filter(({ names }) => names.length > 1);
}

function groupOf(alike: Setting[]): SettingGroup {
  const switches = alike.flatMap((each) => each.switches ?? []);
  if (needsBoot(switches)) return "boot";
  return changesMachine(switches) ? "runtime" : "workload";
}

/**
 * Gives a setting's place in the list. Those that only affect the workload come first, then the common boot settings,
 * those that change something, those that change nothing, and the unavailable ones.
 */
function rank({ name, group, available, changesNothing }: SettingOffer): number {
  if (group === "workload") return -1;
  const common = COMMON_BOOT_SETTINGS.indexOf(name);
  if (common >= 0) return common;
  const afterCommon = COMMON_BOOT_SETTINGS.length;
  if (!available) return afterCommon + 2;
  return changesNothing ? afterCommon + 1 : afterCommon;
}
