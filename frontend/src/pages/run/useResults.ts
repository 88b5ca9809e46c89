import { useQuery } from "@tanstack/react-query";

import { isLive } from "../../api/runs";
import type { Run } from "../../api/types";
import { oneOf } from "../../search";
import { resultsQuery } from "./queries";
import { useRunView } from "./useRunView";

/**
 * Fetches the run's results with the choices in the address. While the run is live, it does so only if the user asks.
 */
export function useResults(run: Run) {
  const [view] = useRunView();
  const baseline = oneOf(run.settings, view.baseline) ?? run.baseline ?? undefined;
  const enabled = !isLive(run) || Boolean(view.early);
  const query = resultsQuery(run, { baseline, skip_first: view.skip }, Boolean(view.control));
  return { baseline, results: useQuery({ ...query, enabled }) };
}
