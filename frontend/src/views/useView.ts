import { keepPreviousData, usePrefetchQuery, useQuery } from "@tanstack/react-query";

import { type Choices, type ViewName, viewQuery } from "../api/views";
import { plotlyQuery } from "../charts/plotly";

/** Fetches a view, and starts loading Plotly at the same time. The previous view stays visible meanwhile. */
export function useView(name: ViewName, choices: Choices) {
  usePrefetchQuery(plotlyQuery);
  return useQuery({ ...viewQuery(name, choices), placeholderData: keepPreviousData });
}
