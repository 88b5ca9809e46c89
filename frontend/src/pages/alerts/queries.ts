import { infiniteQueryOptions, queryOptions } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import type { components } from "../../api/schema";
import { queryClient } from "../../api/session";

export type Destination = components["schemas"]["DestinationView"];
export type Delivery = components["schemas"]["DeliveryView"];
export type AlertEvent = Destination["events"][number];

export const EVENTS: Record<AlertEvent, string> = {
  "run-finished": "A run finished",
  "run-failed": "A run failed, or a schedule could not start one",
  "machine-overdue": "A machine is overdue or lost",
  "machine-unrestored": "A machine was not restored",
  "cost-shift": "A cost has shifted, and stayed there",
  "state-changed": "A machine’s state changed outside a run",
  "use-violated": "A machine’s state does not cover its use",
};

const POLL_MS = 3000;
const PAGE = 25;

export const pathOf = (destination: Destination) => ({ params: { path: { destination_id: destination.id } } });

export const refresh = () => queryClient.invalidateQueries({ queryKey: ["alerts"] });

export const destinationsQuery = queryOptions({
  queryKey: ["alerts", "destinations"],
  queryFn: () => unwrap(api.GET("/api/v1/alert-destinations")),
  refetchInterval: POLL_MS,
});

export const alertsQuery = (undelivered: boolean) =>
  infiniteQueryOptions({
    queryKey: ["alerts", "log", undelivered],
    queryFn: ({ pageParam: before }) =>
      unwrap(api.GET("/api/v1/alerts", { params: { query: { undelivered, before, limit: PAGE } } })),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page[PAGE - 1]?.id,
    refetchInterval: POLL_MS,
  });
