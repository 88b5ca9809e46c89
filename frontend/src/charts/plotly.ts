import { queryOptions } from "@tanstack/react-query";
import type * as PlotlyModule from "plotly.js";
// Plotly is served as a separate, unchanged file, so that the service can embed that same file in HTML reports.
import address from "plotly.js-cartesian-dist-min/plotly-cartesian.min.js?url";

import type { Chart } from "../api/types";

export type Plotly = typeof PlotlyModule;
export type Figure = Required<Pick<PlotlyModule.PlotlyDataLayoutConfig, "data" | "layout">>;

export const plotlyQuery = queryOptions({
  queryKey: ["plotly"],
  queryFn: () =>
    new Promise<Plotly>((resolve, reject) => {
      const script = Object.assign(document.createElement("script"), {
        src: address,
        onload: () => resolve((window as unknown as { Plotly: Plotly }).Plotly),
        onerror: () => reject(new Error("The script that draws charts could not be loaded.")),
      });
      document.head.append(script);
    }),
  staleTime: Infinity,
  gcTime: Infinity,
  structuralSharing: false,
});

/**
 * Returns a copy of the chart's figure, with the changes for a narrow screen if those are given.
 * Plotly modifies what it is given, and the original belongs to the query cache.
 */
export function figureOf(chart: Chart, narrow?: Chart["narrow"]): Figure {
  const { data, layout } = chart.figure as unknown as Figure;
  return structuredClone({
    data: data.map((trace) => ({ ...trace, ...narrow?.trace })),
    layout: { ...layout, ...narrow?.layout },
  });
}
