import { keepPreviousData, queryOptions } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import { pollInterval } from "../../api/runs";
import type { Run } from "../../api/types";

// These queries' keys hold all that the response depends on, so the cached data never goes stale by itself.
const BY_KEY = { staleTime: Infinity, placeholderData: keepPreviousData };

/** Fetches a run's analysis, charts and trials in one query, so that they always show the same revision. */
export const resultsQuery = (run: Run, query: { baseline?: string; skip_first?: number }, control: boolean) =>
  queryOptions({
    ...BY_KEY,
    queryKey: ["results", run.id, run.revision, run.finished_at, query, control],
    queryFn: async () => {
      const path = { run_id: run.id };
      const params = { path, query };
      // Fetch the analysis first, so that the service computes it once and has it cached for the charts.
      const analysis = await unwrap(api.GET("/api/v1/runs/{run_id}/comparisons", { params }));
      const [{ charts, largest }, trials] = await Promise.all([
        unwrap(api.GET("/api/v1/runs/{run_id}/charts", { params: { path, query: { ...query, control } } })),
        unwrap(api.GET("/api/v1/runs/{run_id}/trials", { params: { path, query: { baseline: query.baseline } } })),
      ]);
      return { analysis, charts, largest, trials };
    },
  });

export const restorationsQuery = (run: Run) =>
  queryOptions({
    queryKey: ["restorations", run.id, run.jobs.map((job) => job.state)],
    queryFn: () => unwrap(api.GET("/api/v1/runs/{run_id}/restorations", { params: { path: { run_id: run.id } } })),
    placeholderData: keepPreviousData,
  });

export const logQuery = (run: Run, limit: number) =>
  queryOptions({
    ...BY_KEY,
    queryKey: ["log", run.id, run.finished_at, limit],
    queryFn: () =>
      unwrap(api.GET("/api/v1/runs/{run_id}/log", { params: { path: { run_id: run.id }, query: { limit } } })),
    refetchInterval: pollInterval(run),
  });
