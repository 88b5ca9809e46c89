import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import type { NewRun } from "../../api/types";
import { nextStep } from "./request";

const TYPING_PAUSE_MS = 300;

export type Outlook = ReturnType<typeof useEstimate>;

/** Asks the service to estimate the run, once typing pauses and nothing is left to choose or in the way. */
export function useEstimate(request: NewRun, obstacle?: string) {
  const step = obstacle ?? nextStep(request);
  // The request is compared as JSON, so that a new object with the same content does not count as a change.
  const current = JSON.stringify(request);
  const [settled] = useDebouncedValue(current, TYPING_PAUSE_MS);
  const query = useQuery({
    queryKey: ["estimate", settled],
    queryFn: () => unwrap(api.POST("/api/v1/runs/estimate", { body: request })),
    enabled: !step && settled === current,
    placeholderData: keepPreviousData,
  });
  const estimate = step || query.error ? undefined : query.data;
  return { step, query, estimate, upToDate: settled === current && !query.isPlaceholderData };
}
