import { isLive } from "../../api/runs";
import type { RunSummary } from "../../api/types";
import { runningFirst } from "../../collections";

const MOST_FEATURED = 3;

/**
 * Picks the runs to show on the overview: the live ones, with running ones first. If none is live it picks the newest,
 * so that a run does not vanish as it finishes.
 */
export function featured(live: RunSummary[], newest: RunSummary[]): RunSummary[] {
  const stillLive = runningFirst(live.filter(isLive));
  if (stillLive.length > 0) return stillLive.slice(0, MOST_FEATURED);
  return newest.filter((run) => !run.is_example).slice(0, 1);
}
