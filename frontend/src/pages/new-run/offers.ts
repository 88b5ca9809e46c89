/** Merges what the chosen machines and their hosts offer. */

import type { MechanismOffer, SavedSetting, WorkloadOffer } from "../../api/types";
import { distinct, groupBy } from "../../collections";
import { type Catalogued, refusalsOf, savedOffers, type SettingOffer, settingOffers } from "../../settingOffers";
import type { Side } from "./draft";

export interface Offers {
  settings: SettingOffer[];
  workloads: WorkloadOffer[];
  mechanisms: MechanismOffer[];
  kernels: string[];
}

interface Sources {
  hosts?: Catalogued[];
  sides?: Side[];
  saved?: SavedSetting[];
}

export function commonOffers(
  machines: Catalogued[],
  { hosts = [], sides = ["guest"], saved = [] }: Sources = {},
): Offers {
  const switched = [
    ...(sides.some((side) => side !== "host") ? machines : []),
    ...(sides.some((side) => side !== "guest") ? hosts : []),
  ];
  const builtIn = [
    ...settingOffers(machines).filter(({ group }) => group === "workload"),
    ...settingOffers(switched).filter(({ group }) => group !== "workload"),
  ];
  return {
    settings: [...builtIn, ...savedOffers(saved, switched)],
    workloads: mergeOffers(machines, ({ catalogue }) => catalogue?.workloads ?? []),
    mechanisms: mergeOffers(machines, ({ catalogue }) => catalogue?.mechanisms ?? []),
    kernels: distinct(machines.flatMap(({ catalogue }) => catalogue?.kernels ?? []).map(({ version }) => version)),
  };
}

/**
 * Lists everything that any of the machines offers. An offer is marked unavailable, with the reasons, unless all of
 * them can use it.
 */
function mergeOffers<Offer extends WorkloadOffer | MechanismOffer>(
  machines: Catalogued[],
  of: (machine: Catalogued) => Offer[],
) {
  return groupBy(machines.flatMap(of), (offer) => offer.name).map(([first]): Offer => ({
    ...first,
    unavailable: refusalsOf(first.name, machines, of).join(" ") || null,
  }));
}
