"""What the charts are made from, and what they are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from mitigauge.insight.answers.marks import Mark
from mitigauge.stats.model import Outcome

Kind = Literal["oltp", "olap", "cases", "summary", "history", "samples", "attribution"]
# Plotly's JSON form, {"data": […], "layout": {…}}. Its `Figure` class takes it, but is slow to build.
PlotlyFigure = dict[str, Any]


@dataclass(frozen=True)
class Cell:
    """A mark and its place. Both labels are plain text."""

    column: tuple[str, ...]  # lines
    series: str
    mark: Mark


@dataclass(frozen=True)
class Grid:
    """What one chart shows. Columns come in the order of their first cells."""

    cells: Sequence[Cell]
    # By series, in the order of the legend.
    colours: Mapping[str, str]
    column_title: str = ""
    series_title: str = "setting"

    @property
    def columns(self) -> list[tuple[str, ...]]:
        return list(dict.fromkeys(cell.column for cell in self.cells))

    @property
    def marks(self) -> list[Mark]:
        return [cell.mark for cell in self.cells]


@dataclass(frozen=True)
class Drawing:
    """A mark's `customdata` is the index of its cell."""

    figure: PlotlyFigure
    # In pixels; any narrower, and the marks run into each other.
    min_width: int
    # How to read it, where the figure has no room to say.
    key: str = ""


@dataclass(frozen=True)
class ChartRow:
    """One mark, for the chart's table and its CSV."""

    place: str
    series: str
    value: float
    low: float | None
    high: float | None
    # "ratio" for a ratio, where 1 is no difference.
    unit: str
    shown: str
    interval: str
    outcome: Outcome | None
    finding: str
    caveats: list[str]
    measured_at: datetime | None
    link: str | None


@dataclass(frozen=True)
class Chart:
    """All but the figure is plain text, for the page around it to escape and wrap."""

    kind: Kind
    # Empty if there are several.
    machine: str
    workload: str
    primary: bool
    title: str
    subtitle: str
    min_width: int
    figure: PlotlyFigure
    key: str
    # What a row's place and series are.
    headings: list[str]
    rows: list[ChartRow]
