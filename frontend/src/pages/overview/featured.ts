import { isLive } from "../../api/runs";
import type { RunSummary } from "../../api/types";

const MOST_FEATURED = 3;

/**
 * Picks the runs to show on the overview: the live ones, with running ones first. If none is live it picks the newest,
 * so that a run does not vanish as it finishes.
 */
export function featured(live: RunSummary[], newest: RunSummary[]): RunSummary[] {
  const running = live.filter(isLive).toSorted((a, b) => Number(b.state === "running") - Number(a.state === "running"));
  return running.length > 0 ? running.slice(0, MOST_FEATURED) : newest.filter((run) => !run.is_example).slice(0, 1);
}
