import { keepPreviousData, queryOptions } from "@tanstack/react-query";

import { api, unwrap } from "./client";
import type { components, operations } from "./schema";

export type Inventory = components["schemas"]["Inventory"];
export type InventoryQuery = NonNullable<operations["read_inventory"]["parameters"]["query"]>;
export type Use = NonNullable<InventoryQuery["use"]>;

const POLL_MS = 10_000;

export const USES: Record<Use, string> = {
  trusted: "only trusted software",
  users: "untrusted local users or containers",
  guests: "untrusted guests",
  tenants: "tenants sharing a core",
};

/** Its key is under that of the machines, so it follows a change to one. */
export const inventoryQuery = (query: InventoryQuery) =>
  queryOptions({
    queryKey: ["machines", "inventory", query],
    queryFn: ({ signal }) => unwrap(api.GET("/api/v1/inventory", { params: { query }, signal })),
    placeholderData: keepPreviousData,
    refetchInterval: POLL_MS,
  });
