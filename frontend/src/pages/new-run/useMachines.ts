import { useQuery } from "@tanstack/react-query";

import { watchedSearchQuery } from "../../api/machines";
import type { BriefMachine } from "../../api/types";
import { distinct } from "../../collections";
import type { Draft } from "./draft";

/** With more machines than this, the form has a search in place of a list. It asks as many what they offer. */
export const MOST_LISTED = 20;
const MOST_NAMED = 1000;

export const firstMachinesQuery = watchedSearchQuery({ among: "agents", limit: MOST_LISTED });

/** Finds the machines that the draft names, the first few that its labels choose, and the hosts of both. */
export function useMachines(first: BriefMachine[], total: number, draft: Draft) {
  const isPartial = total > first.length;
  const named = useFound(isPartial, { name: draft.machines ?? [] });
  const labelled = useFound(isPartial, { label: draft.labels ?? [], limit: MOST_LISTED });
  const chosen = [...named.machines, ...labelled.machines];
  const hosts = useFound(isPartial, { name: distinct(chosen.flatMap(({ host }) => host ?? [])) });
  const byId = new Map([...first, ...chosen, ...hosts.machines].map((machine) => [machine.id, machine]));
  return {
    known: [...byId.values()],
    isPartial,
    // How many machines the labels choose, if `known` lacks some of them.
    labelledInAll: labelled.total > labelled.machines.length ? labelled.total : undefined,
    failed: [named, labelled, hosts].find(({ query }) => query.error)?.query,
  };
}

function useFound(isNeeded: boolean, search: { name?: string[]; label?: string[]; limit?: number }) {
  const enabled = isNeeded && Boolean((search.name ?? search.label)?.length);
  const query = useQuery({ ...watchedSearchQuery({ among: "agents", limit: MOST_NAMED, ...search }), enabled });
  const found = enabled ? query.data : undefined;
  return { query, machines: found?.machines ?? [], total: found?.total ?? 0 };
}
