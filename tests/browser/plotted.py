"""Reads a chart's values back from its pixels, and checks a page with axe."""

from pathlib import Path

from playwright.sync_api import Locator, Page, expect

_AXE = Path(__file__).parents[2] / "frontend" / "node_modules" / "axe-core" / "axe.min.js"
# Plotly's axes turn pixels into values, so this sees where a mark is and not what Plotly was told.
_MARKS = """(plot) => {
  const found = [];
  for (const trace of plot.querySelectorAll(".scatterlayer .trace, .barlayer .trace")) {
    const data = trace.__data__[0].trace;
    if (!data.customdata) continue;
    const axis = plot._fullLayout[data.type === "bar" ? "xaxis" : "yaxis"];
    const kept = (pixel) => (axis.tickformat?.endsWith("%") ? 1 - axis.p2d(pixel) : axis.p2d(pixel));
    for (const point of trace.querySelectorAll(data.type === "bar" ? ".point path" : "path.point")) {
      if (data.type !== "bar") {
        found.push([data.customdata[point.__data__.i], kept(point.transform.baseVal.consolidate().matrix.f)]);
        continue;
      }
      const { i } = point.parentNode.__data__;
      const { x, width } = point.getBBox();
      const [start, end] = (data.x[i] < 0 ? [x + width, x] : [x, x + width]).map(kept);
      // A waterfall's bar stands for the ratio of its two ends.
      found.push([data.customdata[i], data.base ? end / start : end]);
    }
  }
  return found.sort((a, b) => a[0] - b[0]).map(([, value]) => value);
}"""


def plotted(figure: Locator) -> list[float]:
    """In the order of the chart's rows. A cost is given as the share of performance that is kept."""
    expect(figure.locator(".xtick").first).to_be_visible()
    return figure.locator(".js-plotly-plot").evaluate(_MARKS)


def heat_labels(figure: Locator) -> list[str]:
    expect(figure.locator(".heatmap-label").first).to_be_visible()
    return [text for text in figure.locator(".heatmap-label text").all_text_contents() if text]


def serious_violations(page: Page) -> list[str]:
    page.evaluate(_AXE.read_text())
    violations = page.evaluate("axe.run().then((found) => found.violations)")
    return [
        f"{each['id']}: {node['html'][:200]} {node['failureSummary']}"
        for each in violations
        if each["impact"] in ("serious", "critical")
        for node in each["nodes"][:3]
    ]
