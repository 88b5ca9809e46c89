import { keepPreviousData, queryOptions } from "@tanstack/react-query";

import { api, unwrap } from "./client";
import type { operations } from "./schema";
import type { Machine } from "./types";

const POLL_MS = 10_000;

/** Says whether the machine has an agent that has reported, and that has not been revoked. */
export function isMeasurable({ enrolled, agent_version }: Machine): boolean {
  return enrolled && agent_version !== null;
}

export const machinesQuery = queryOptions({
  queryKey: ["machines"],
  queryFn: () => unwrap(api.GET("/api/v1/machines")),
  refetchInterval: POLL_MS,
});

export type MachineSearch = NonNullable<operations["search_machines"]["parameters"]["query"]>;

/** The first few machines that match. Its key is under that of the machines, so it follows a change to one. */
export const machineSearchQuery = (query: MachineSearch) =>
  queryOptions({
    queryKey: ["machines", "search", query],
    queryFn: ({ signal }) => unwrap(api.GET("/api/v1/machine-search", { params: { query }, signal })),
    placeholderData: keepPreviousData,
  });

export const watchedSearchQuery = (query: MachineSearch) =>
  queryOptions({ ...machineSearchQuery(query), refetchInterval: POLL_MS });

export const machineQuery = (id: number) =>
  queryOptions({
    queryKey: ["machines", id],
    queryFn: () => unwrap(api.GET("/api/v1/machines/{machine_id}", { params: { path: { machine_id: id } } })),
  });

export const watchedMachineQuery = (id: number) => queryOptions({ ...machineQuery(id), refetchInterval: POLL_MS });

/** What each saved setting comes to on a machine. Its key is under that of the saved settings, so it follows them. */
export const savedSettingsOnQuery = (id: number) =>
  queryOptions({
    queryKey: ["saved settings", id],
    queryFn: () =>
      unwrap(api.GET("/api/v1/machines/{machine_id}/saved-settings", { params: { path: { machine_id: id } } })),
    refetchInterval: POLL_MS,
  });

export const vulnerabilitiesQuery = queryOptions({
  queryKey: ["vulnerabilities"],
  queryFn: () => unwrap(api.GET("/api/v1/vulnerabilities")),
  staleTime: Infinity,
});
