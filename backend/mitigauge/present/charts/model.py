"""Defines a chart, and the grid of marks that it is drawn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from mitigauge.insight.answers.marks import Mark
from mitigauge.stats.model import Outcome

Kind = Literal["oltp", "olap", "cases", "summary", "history", "samples", "attribution"]
# Plotly's JSON form, {"data": […], "layout": {…}}. Its `Figure` class takes it, but is slow to build.
PlotlyFigure = dict[str, Any]
COST_SCALE = "cost"


@dataclass(frozen=True)
class Cell:
    """Holds a mark with the column and series that it is drawn in. Both labels are plain text."""

    column: tuple[str, ...]  # the lines of the column's label
    series: str
    mark: Mark


@dataclass(frozen=True)
class Grid:
    """Holds the cells that one chart shows. Columns come in the order of their first cells."""

    cells: Sequence[Cell]
    # Each series' colour, in the order of the legend.
    colours: Mapping[str, str]
    column_title: str = ""
    series_title: str = "setting"
    # What the drawing calls each series, where that is not its name.
    titles: Mapping[str, str] = field(default_factory=dict)

    def title_of(self, series: str) -> str:
        return self.titles.get(series, series)

    @property
    def is_ratio(self) -> bool:
        return self.cells[0].mark.against is not None

    @property
    def columns(self) -> list[tuple[str, ...]]:
        return list(dict.fromkeys(cell.column for cell in self.cells))

    @property
    def marks(self) -> list[Mark]:
        return [cell.mark for cell in self.cells]


@dataclass(frozen=True)
class Narrow:
    """Says how to change a figure where there is less room than it needs. Each entry replaces the figure's own."""

    layout: dict[str, Any]
    # For every trace.
    trace: dict[str, Any]
    min_width: int


@dataclass(frozen=True)
class Drawing:
    """Holds a figure that was drawn from a grid. In the figure, a mark's `customdata` is the index of its cell."""

    figure: PlotlyFigure
    # The width in pixels below which the marks run into each other.
    min_width: int
    # Says how to read the figure, where the figure itself has no room for that.
    key: str = ""
    # What its horizontal axis measures, if it shares that axis with others.
    scale: str = ""
    narrow: Narrow | None = None


@dataclass(frozen=True)
class ChartRow:
    """Describes one mark, as a row of the chart's table and of its CSV."""

    place: str
    series: str
    value: float
    low: float | None
    high: float | None
    # The metric's unit, or "ratio" for a ratio, where 1 is no difference.
    unit: str
    # The figure that labels it in the drawing. For a ratio, that is the performance lost.
    drawn: str
    shown: str
    interval: str
    outcome: Outcome | None
    finding: str
    caveats: list[str]
    measured_at: datetime | None
    link: str | None


@dataclass(frozen=True)
class Chart:
    """Holds a figure with its title and table. All but the figure is plain text, which the page escapes and wraps."""

    kind: Kind
    # Each of these two is empty if the chart shows several.
    machine: str
    workload: str
    primary: bool
    title: str
    subtitle: str
    min_width: int
    figure: PlotlyFigure
    key: str
    scale: str
    narrow: Narrow | None
    # The headings of the table's columns for `place` and `series`.
    headings: list[str]
    value_heading: str
    rows: list[ChartRow]
