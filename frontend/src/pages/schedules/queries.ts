import { keepPreviousData, queryOptions } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import type { components } from "../../api/schema";
import { queryClient } from "../../api/session";
import type { NewRun } from "../../api/types";

export type Schedule = components["schemas"]["ScheduleView"];
export type Definition = components["schemas"]["ScheduleDefinition"];
export type NewObservation = components["schemas"]["NewObservation"];
export type Firing = components["schemas"]["FiringView"];

const POLL_MS = 10_000;

export const pathOf = (schedule: Schedule) => ({ params: { path: { schedule_id: schedule.id } } });

export const refresh = () => queryClient.invalidateQueries({ queryKey: ["schedules"] });

export const schedulesQuery = queryOptions({
  queryKey: ["schedules"],
  queryFn: () => unwrap(api.GET("/api/v1/schedules")),
  refetchInterval: POLL_MS,
});

export const firingsQuery = (schedule: Schedule) =>
  queryOptions({
    queryKey: ["schedules", schedule.id],
    queryFn: () => unwrap(api.GET("/api/v1/schedules/{schedule_id}/firings", pathOf(schedule))),
    refetchInterval: POLL_MS,
  });

export const timesQuery = (cron: string, time_zone: string) =>
  queryOptions({
    queryKey: ["schedule times", cron, time_zone],
    queryFn: () => unwrap(api.GET("/api/v1/schedule-times", { params: { query: { cron, time_zone } } })),
    placeholderData: keepPreviousData,
  });

export const estimateQuery = (run: NewRun) =>
  queryOptions({
    queryKey: ["schedule estimate", run],
    queryFn: () => unwrap(api.POST("/api/v1/runs/estimate", { body: run })),
  });
