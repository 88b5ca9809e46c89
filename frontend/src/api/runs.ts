import { keepPreviousData, queryOptions } from "@tanstack/react-query";

import { api, unwrap } from "./client";
import type { operations } from "./schema";
import type { RunSummary } from "./types";

// Polling is slow on purpose, since the browser may be on the machine being measured. Hidden tabs do not poll at all.
const POLL_MS: Partial<Record<RunSummary["state"], number>> = {
  queued: 3000,
  running: 3000,
  paused: 10_000,
  cancelling: 1500,
  overdue: 10_000,
  lost: 30_000,
};

export function pollInterval(run: RunSummary | undefined): number | false {
  return run && isLive(run) ? (POLL_MS[run.state] ?? false) : false;
}

/**
 * Says whether a run has not ended yet. A lost run is live until its machine is released, since it resumes if the agent
 * returns.
 */
export function isLive(run: RunSummary): boolean {
  return run.finished_at === null;
}

export const runQuery = (id: string) =>
  queryOptions({
    queryKey: ["run", id],
    queryFn: () => unwrap(api.GET("/api/v1/runs/{run_id}", { params: { path: { run_id: id } } })),
    refetchInterval: (query) => pollInterval(query.state.data),
  });

export type RunSearch = NonNullable<operations["list_runs"]["parameters"]["query"]>;
const LIST_POLL_MS = 5000;

export const runsQuery = (query: RunSearch) =>
  queryOptions({
    queryKey: ["runs", query],
    queryFn: () => unwrap(api.GET("/api/v1/runs", { params: { query } })),
    placeholderData: keepPreviousData,
    refetchInterval: LIST_POLL_MS,
  });

/** The values of every filter but the machine, for which there is a search. */
export const facetsQuery = queryOptions({
  queryKey: ["runs", "facets"],
  queryFn: () => unwrap(api.GET("/api/v1/run-facets", { params: { query: { machines: false } } })),
});
