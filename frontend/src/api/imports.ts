import { queryOptions } from "@tanstack/react-query";

import { api, unwrap } from "./client";
import type { Import, ImportRequest } from "./types";

const POLL_MS = 400;

export function isAtWork(draft: Import | undefined): boolean {
  return draft !== undefined && ["queued", "reading", "storing"].includes(draft.state);
}

export const importQuery = (id: string) =>
  queryOptions({
    queryKey: ["import", id],
    queryFn: () => unwrap(api.GET("/api/v1/imports/{import_id}", { params: { path: { import_id: id } } })),
    refetchInterval: (query) => isAtWork(query.state.data) && POLL_MS,
  });

export function startImport(id: string, body: ImportRequest): Promise<Import> {
  return unwrap(api.POST("/api/v1/imports/{import_id}/start", { params: { path: { import_id: id } }, body }));
}

/** Fetches the import that made a run, or null if the run was not made from files. */
export const importOfRunQuery = (runId: string) =>
  queryOptions({
    queryKey: ["import-of-run", runId],
    queryFn: () => unwrap(api.GET("/api/v1/runs/{run_id}/import", { params: { path: { run_id: runId } } })),
    staleTime: Infinity,
  });

export const manifestsQuery = queryOptions({
  queryKey: ["manifests"],
  queryFn: () => unwrap(api.GET("/api/v1/manifests")),
  staleTime: Infinity,
});
