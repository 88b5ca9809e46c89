import type { Estimate } from "./api/types";
import { distinct } from "./collections";
import { formatDuration } from "./format";

/** Says how long a previewed run takes in all, such as "About 3 h to 8 h" or "At least 5 min". */
export function timeInAll({ least_seconds, expected_seconds }: Estimate): string {
  if (expected_seconds === null) return `At least ${formatDuration(least_seconds)}`;
  return `About ${distinct([least_seconds, expected_seconds].map(formatDuration)).join(" to ")}`;
}
