import { queryOptions } from "@tanstack/react-query";

import type { Search } from "../search";
import { api, unwrap } from "./client";
import type { operations } from "./schema";

export type ViewName = operations["read_view"]["parameters"]["path"]["name"];
export type Choices = Record<string, string>;

const PENDING_POLL_MS = 2000;
// A view that has just written its defaults into the address is not fetched again for that.
const FRESH_MS = 1000;

/** The router has read whatever looked like JSON. The service takes text. */
export function choicesIn(search: Search): Choices {
  const given = Object.entries(search).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    given.map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]),
  );
}

export const viewQuery = (name: ViewName, choices: Choices) =>
  queryOptions({
    queryKey: ["view", name, choices],
    queryFn: ({ signal }) =>
      unwrap(
        api.GET("/api/v1/views/{name}", {
          params: { path: { name }, query: { choices } },
          querySerializer: () => String(new URLSearchParams(choices)),
          signal,
        }),
      ),
    staleTime: FRESH_MS,
    refetchInterval: (query) => (query.state.data?.pending ? PENDING_POLL_MS : false),
  });

export function reportAddress(name: ViewName, choices: Choices): string {
  return `/api/v1/views/${name}/report?${new URLSearchParams(choices)}`;
}
