import { useQueries, useQuery } from "@tanstack/react-query";

import { savedSettingsOnQuery, watchedMachineQuery } from "../../api/machines";
import { savedSettingsQuery } from "../../api/settings";
import type { BriefMachine } from "../../api/types";
import { distinct } from "../../collections";
import type { Side } from "./draft";
import { commonOffers } from "./offers";

/** Loads what the chosen machines and their hosts offer. It keeps watching, so that a change of policy shows. */
export function useOffers(chosen: BriefMachine[], hosts: BriefMachine[], sides: Side[]) {
  const ids = distinct([...chosen, ...hosts]).map(({ id }) => id);
  const details = useQueries({ queries: ids.map(watchedMachineQuery) });
  const resolved = useQueries({ queries: ids.map(savedSettingsOnQuery) });
  const saved = useQuery(savedSettingsQuery);
  const all = details.flatMap(({ data }, index) => {
    const own = resolved[index]?.data;
    return data && own ? { ...data, saved: own } : [];
  });
  const among = (some: BriefMachine[]) => all.filter((machine) => some.some(({ id }) => id === machine.id));
  const loaded = among(chosen);
  return {
    loaded,
    offers: commonOffers(loaded, { hosts: among(hosts), sides, saved: saved.data }),
    failed: [...details, ...resolved, saved].find((query) => query.error),
  };
}
