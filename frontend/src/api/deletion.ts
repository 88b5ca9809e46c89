import { type QueryClient, queryOptions } from "@tanstack/react-query";

import { api, unwrap } from "./client";

const pathOf = (id: string) => ({ params: { path: { run_id: id } } });

export const deletedRunsQuery = (id_prefix = "") =>
  queryOptions({
    queryKey: ["deleted-runs", id_prefix],
    queryFn: () => unwrap(api.GET("/api/v1/deleted-runs", { params: { query: { id_prefix } } })),
  });

export const deleteRun = (id: string) => unwrap(api.DELETE("/api/v1/runs/{run_id}", pathOf(id)));
export const restoreRun = (id: string) => unwrap(api.POST("/api/v1/deleted-runs/{run_id}/restore", pathOf(id)));
export const purgeRun = (id: string) => unwrap(api.DELETE("/api/v1/deleted-runs/{run_id}", pathOf(id)));

/**
 * Reloads the cached lists after a run is deleted, restored or purged. Lists that are not on screen are dropped from
 * the cache, so that no page shows an old list while it loads the new one.
 */
export async function refreshLists(queryClient: QueryClient): Promise<void> {
  const names = ["runs", "machines", "import", "view", "deleted-runs"];
  for (const name of names) queryClient.removeQueries({ queryKey: [name], type: "inactive" });
  await Promise.all(names.map((name) => queryClient.invalidateQueries({ queryKey: [name] })));
}
