import { queryClient } from "../api/session";
import type { Chart } from "../api/types";
import { figureOf, plotlyQuery } from "./plotly";

const PICTURE_WIDTH = 1000;
const CAPTION_LINE_PIXELS = 18;

export const FORMATS = ["png", "svg", "csv"] as const;
export type Format = (typeof FORMATS)[number];

export async function download(chart: Chart, format: Format): Promise<void> {
  const href =
    format === "csv"
      ? `data:text/csv;charset=utf-8,${encodeURIComponent(await tableOf(chart))}`
      : await pictureOf(chart, format);
  const stem = `${chart.title} ${chart.subtitle}`.toLowerCase().match(/[a-z0-9]+/g) ?? ["chart"];
  Object.assign(document.createElement("a"), { href, download: `${stem.join("-").slice(0, 80)}.${format}` }).click();
}

/**
 * Renders a chart as an image and returns its data URL. The background is white even in dark mode. The caption comes
 * from the service, which has already escaped it.
 */
async function pictureOf(chart: Chart, format: "png" | "svg"): Promise<string> {
  const plotly = await queryClient.ensureQueryData(plotlyQuery);
  const { data, layout } = figureOf(chart);
  const caption = (layout as { meta: string }).meta;
  const room = CAPTION_LINE_PIXELS * (caption.split("<br>").length + 1);
  const height = (layout.height ?? 0) + room;
  const title = { text: caption, font: { size: 13 }, x: 0.01, y: (room - 8) / height, yanchor: "top" as const };
  const framed = {
    ...layout,
    title,
    margin: { ...layout.margin, b: (layout.margin?.b ?? 0) + room + 30 },
    paper_bgcolor: "#fff",
    font: { color: "#1a1b1e", family: "Helvetica, Arial, sans-serif", size: 12 },
  };
  const size = { width: Math.max(PICTURE_WIDTH, chart.min_width), height, scale: format === "png" ? 2 : 1 };
  return plotly.toImage({ data, layout: framed }, { format, ...size });
}

export async function tableOf({ headings, rows }: Pick<Chart, "headings" | "rows">): Promise<string> {
  const { default: papa } = await import("papaparse");
  const fields = [...headings, "value", "ci_low", "ci_high", "unit", "verdict", "finding", "notes", "date"];
  const data = rows.map((row) => [
    ...[row.place, row.series, row.value, row.low, row.high, row.unit],
    ...[row.outcome, row.finding, row.caveats.join("; "), row.measured_at],
  ]);
  // Stop spreadsheets from running a name as a formula. Every text is also quoted, because a spreadsheet that splits at
  // semicolons could otherwise find a formula in the middle of one.
  const options = { escapeFormulae: /^\s*[=+\-@\t\r]/, quotes: (cell: unknown) => typeof cell === "string" };
  return `\ufeff${papa.unparse([fields, ...data], options)}\r\n`;
}
