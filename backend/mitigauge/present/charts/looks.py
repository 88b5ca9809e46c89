"""Decides where a mark is drawn and how it looks.

A ratio is drawn as a cost, from zero. Colour tells the series. Whatever is uncertain has one look: pale, in an outline.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from mitigauge.base.spelling import list_briefly, spell_value
from mitigauge.insight.answers import phrases
from mitigauge.insight.answers.marks import Mark, as_cost
from mitigauge.insight.answers.trust import doubts_about
from mitigauge.present.charts.model import Cell, Grid
from mitigauge.present.charts.style import Trace, faded
from mitigauge.present.charts.text import escape, hover_text, wrap

LARGE = 11
# JSON has no NaN, and Plotly would draw null as an interval of no width.
_NO_BAR = "NaN"

Numbered = Sequence[tuple[int, Cell]]


class Position(NamedTuple):
    """Holds a mark's value and interval on the chart's axis."""

    value: float
    low: float | None = None
    high: float | None = None


def position_of(mark: Mark) -> Position:
    """Places a mark. A setting that changed nothing stays at zero, since its ratio is only noise."""
    if mark.against is None:
        return Position(mark.value, mark.low, mark.high)
    if mark.outcome == "changed nothing":
        return Position(0)
    cost = as_cost(mark)
    return Position(1 - cost.value, *(None if end is None else 1 - end for end in (cost.high, cost.low)))


def figure_of(mark: Mark) -> str:
    """Spells the figure that labels a mark. An inconclusive cost gives the most that it may be."""
    if mark.against is None:
        return spell_value(mark.value)
    cost = as_cost(mark)
    if cost.outcome == "changed nothing":
        return cost.outcome
    if cost.outcome == "equivalent":
        return f"under {100 * cost.margin:g}%"
    if cost.outcome != "inconclusive":
        return phrases.signed_cost(cost)
    if cost.low is None or cost.low >= 1:
        return f"{phrases.signed_cost(cost)}?"
    return f"up to {most}" if (most := phrases.most_cost(cost)) else "too noisy"


def marker(marks: Sequence[Mark], colours: Sequence[str]) -> dict[str, Any]:
    fills = [faded(colour, 0.2) if doubts_about(mark) else colour for mark, colour in zip(marks, colours, strict=True)]
    return {"color": fills, "line": {"color": list(colours), "width": 1.5}}


def uncertainty_key(marks: Sequence[Mark]) -> str:
    """Says why some marks have the uncertain look. It is empty if none has."""
    doubts = list_briefly((each for mark in marks for each in doubts_about(mark)), most=4)
    return doubts and f"Pale means uncertain: {doubts}."


def cells_by_series(grid: Grid) -> dict[str, list[tuple[int, Cell]]]:
    """Groups the cells by series, each with its index in the grid."""
    found: dict[str, list[tuple[int, Cell]]] = {name: [] for name in grid.colours}
    for index, cell in enumerate(grid.cells):
        found[cell.series].append((index, cell))
    return found


def points_trace(cells: Numbered, places: Sequence[object], colour: str, size: int) -> Trace:
    marks = [cell.mark for _, cell in cells]
    positions = list(map(position_of, marks))
    return {
        "type": "scatter",
        "mode": "markers",
        "cliponaxis": False,
        "name": escape(cells[0][1].series),
        "x": list(places),
        "y": [each.value for each in positions],
        "error_y": whiskers(positions, colour),
        "marker": {**marker(marks, [colour] * len(marks)), "size": size},
        **identified(cells),
    }


def whiskers(positions: Sequence[Position], colour: str) -> dict[str, Any]:
    return {
        "type": "data",
        "symmetric": False,
        # A length is negative if a median or best ratio lies outside its interval. Plotly draws that correctly.
        "array": [_NO_BAR if each.high is None else each.high - each.value for each in positions],
        "arrayminus": [_NO_BAR if each.low is None else each.value - each.low for each in positions],
        "color": colour,
        "thickness": 1.5,
        "width": 3.5,
    }


def identified(cells: Numbered) -> Trace:
    """Returns the parts of a trace that say which cells it draws, to the page and to a pointer."""
    return {
        "showlegend": False,
        "customdata": [index for index, _ in cells],
        "hoverinfo": "text",
        "hovertext": [hover_text(cell.mark) for _, cell in cells],
    }


def series_entries(grid: Grid) -> list[Trace]:
    """Returns traces that only name the colours in a legend. A chart of one series needs none."""
    entry = {"type": "scatter", "mode": "lines", "x": [None], "y": [None]}
    return [
        {**entry, "name": wrap([grid.title_of(name)], 44), "line": {"color": colour, "width": 5}}
        for name, colour in grid.colours.items()
        if len(grid.colours) > 1
    ]
