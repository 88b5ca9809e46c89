import { useComputedColorScheme } from "@mantine/core";
import { useElementSize } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { useRouter } from "@tanstack/react-router";
import type { PlotMouseEvent } from "plotly.js";
import { useEffect, useRef } from "react";

import type { Chart } from "../api/types";
import { Note } from "../components/layout";
import { Loaded } from "../components/states";
import { type Figure, figureOf, type Plotly, plotlyQuery } from "./plotly";

const OUT_OF_SIGHT_MS = 100;

/** Draws the service's figure in the page's font and colour. Clicking a mark opens the link of its table row. */
export function Plot({ chart }: { chart: Chart }) {
  const { height } = (chart.figure as unknown as Figure).layout;
  return (
    <div style={{ minHeight: height, marginTop: 8 }}>
      <Loaded query={useQuery(plotlyQuery)}>{(plotly) => <Drawing plotly={plotly} chart={chart} />}</Loaded>
    </div>
  );
}

function Drawing({ plotly, chart }: { plotly: Plotly; chart: Chart }) {
  const { ref: frame, width: room } = useElementSize();
  const canvas = useRef<HTMLDivElement>(null);
  const scheme = useComputedColorScheme();
  const { history } = useRouter();
  const narrow = room > 0 && room < chart.min_width ? chart.narrow : null;
  const { height } = { ...(chart.figure as unknown as Figure).layout, ...narrow?.layout };
  // The room is 0 until the frame has been measured, and nothing is drawn until then.
  const width = room > 0 ? Math.max(Math.floor(room), (narrow ?? chart).min_width) : 0;

  useEffect(() => {
    const element = canvas.current;
    if (!element || !width) return;
    const linkOf = ({ points }: PlotMouseEvent) => chart.rows[points[0]?.customdata as number]?.link;
    // Wait one frame, so that the page already has its new colours after a switch between light and dark.
    let timer: number | undefined;
    const request = requestAnimationFrame(() => {
      // Charts below the window are drawn a little later, so that the visible ones appear first.
      if (element.getBoundingClientRect().top < innerHeight) void draw(element);
      else timer = window.setTimeout(() => void draw(element), OUT_OF_SIGHT_MS);
    });

    async function draw(element: HTMLElement) {
      const { data, layout } = figureOf(chart, narrow);
      const { color, fontFamily } = getComputedStyle(element);
      const font = { color, family: fontFamily, size: 12 };
      const plot = await plotly.newPlot(element, data, { ...layout, width, font }, { displayModeBar: false });
      // The plot may have been purged during the await, which removes its `on` method.
      plot.on?.("plotly_hover", (event) => element.style.setProperty("--cursor", linkOf(event) ? "pointer" : null));
      plot.on?.("plotly_unhover", () => element.style.removeProperty("--cursor"));
      plot.on?.("plotly_click", (event) => {
        const link = linkOf(event);
        if (link) history.push(link);
      });
    }

    return () => {
      clearTimeout(timer);
      cancelAnimationFrame(request);
    };
  }, [plotly, chart, narrow, scheme, width, history]);

  // Purge the plot only on unmount. A redraw replaces the old plot directly, so the chart never flashes blank.
  useEffect(() => {
    const element = canvas.current;
    return () => {
      if (element) plotly.purge(element);
    };
  }, [plotly]);

  return (
    <>
      <div
        ref={frame}
        className="scrolls"
        role="group"
        aria-label={`${chart.title}. Its table has the values.`}
        tabIndex={0}
        data-narrow={narrow ? "" : undefined}
        onScroll={({ currentTarget: { style, scrollLeft } }) => style.setProperty("--scrolled", `${scrollLeft}px`)}
      >
        <div ref={canvas} style={{ width, height }} />
      </div>
      {width > room && <Note>Scroll sideways for the rest.</Note>}
    </>
  );
}
