/** Turns the ticked settings into the setting names that are sent to the service. */

import { distinct } from "../../collections";
import { HARMLESS, type SettingOffer } from "../../settingOffers";
import { HOST } from "../../switches";
import type { Draft, Side } from "./draft";

export const DEFAULT = "default";

export function filledFactors(draft: Draft): string[][] {
  return (draft.factors ?? []).filter((levels) => levels.length > 0);
}

export function tickedSettings(draft: Draft, offers: SettingOffer[]): string[] {
  const wanted = draft.settings ?? (filledFactors(draft).length > 0 ? [] : HARMLESS);
  return offers.map((offer) => offer.name).filter((name) => wanted.includes(name));
}

/**
 * Returns the change to the draft when the user ticks `name`. The first boot setting also ticks `default` as its
 * baseline, and drops the pair that is ticked by default, since those two would now cost reboots.
 */
export function afterTicking(name: string, draft: Draft, offers: SettingOffer[]): Draft {
  const ticked = tickedSettings(draft, offers);
  const boots = (each: string) => ["boot", "saved"].includes(offers.find((offer) => offer.name === each)?.group ?? "");
  const hasDefault = offers.some((offer) => offer.name === DEFAULT && offer.available);
  if (!boots(name) || ticked.some(boots) || !hasDefault) return { settings: [...ticked, name] };
  const hasPair = HARMLESS.every((each) => ticked.includes(each));
  return { settings: distinct([...ticked.filter((each) => !hasPair || !HARMLESS.includes(each)), DEFAULT, name]) };
}

/**
 * Names each ticked setting once for each side that it is switched on, such as `no-pti` and `host:no-pti`. Settings
 * that only affect the workload have no side.
 */
export function onSides(ticked: string[], sides: Side[], offers: SettingOffer[]): string[] {
  const spell = (name: string, side: Side) =>
    ({ guest: name, host: HOST + name, both: `${name}+${HOST}${name}` })[side];
  return distinct(
    ticked.flatMap((name) => {
      if (offers.find((offer) => offer.name === name)?.group === "workload") return name;
      // All sides share one baseline. It is `host:default` if only the host is switched, so the baseline never reboots
      // a machine that the other settings leave alone.
      if (name === DEFAULT) return sides.every((side) => side === "host") ? HOST + name : name;
      return sides.map((side) => spell(name, side));
    }),
  );
}

/**
 * Picks the baseline: the user's choice if it is still valid, else `default`, else the first setting. Only the service
 * knows the names of a matrix's combinations, so with a matrix any choice is passed on, and with neither a choice nor a
 * setting the service takes the first combination.
 */
export function baselineAmong(settings: string[], draft: Draft): string | undefined {
  if (draft.baseline && (settings.includes(draft.baseline) || filledFactors(draft).length > 0)) return draft.baseline;
  return settings.find((name) => name === DEFAULT || name === HOST + DEFAULT) ?? settings[0];
}
