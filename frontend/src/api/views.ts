import { queryOptions } from "@tanstack/react-query";

import { readersZone } from "../format";
import type { Search } from "../search";
import { api, unwrap } from "./client";
import type { operations } from "./schema";

export type ViewName = operations["read_view"]["parameters"]["path"]["name"];
export type Choices = Record<string, string>;

const PENDING_POLL_MS = 2000;
// A view stays fresh for this long, so that writing its defaults into the address does not fetch it again.
const FRESH_MS = 1000;

/** Turns the address's query back into text for the service. The router parses any value that looks like JSON. */
export function choicesIn(search: Search): Choices {
  const given = Object.entries(search).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    given.map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]),
  );
}

/** Spells the choices as a query, with the time zone that the view's dates are to be in. */
function inReadersZone(choices: Choices): string {
  return String(new URLSearchParams({ ...choices, tz: readersZone() }));
}

export const viewQuery = (name: ViewName, choices: Choices) =>
  queryOptions({
    queryKey: ["view", name, choices],
    queryFn: ({ signal }) =>
      unwrap(
        api.GET("/api/v1/views/{name}", {
          params: { path: { name }, query: { choices } },
          querySerializer: () => inReadersZone(choices),
          signal,
        }),
      ),
    staleTime: FRESH_MS,
    refetchInterval: (query) => (query.state.data?.pending ? PENDING_POLL_MS : false),
  });

export function reportAddress(name: ViewName, choices: Choices): string {
  return `/api/v1/views/${name}/report?${inReadersZone(choices)}`;
}
