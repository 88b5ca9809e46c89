"""Decides how marks look, and explains that in the legend.

Colour tells the series, and shape the verdict. A single trial's mark is hollow, and an unverified one has a dot.
"""

from collections.abc import Sequence
from typing import Any

from mitigauge.insight.answers.caveats import is_doubtful
from mitigauge.insight.answers.marks import Mark
from mitigauge.present.charts.model import Cell, Grid
from mitigauge.present.charts.style import CLEAR, GREY, Trace, faded
from mitigauge.present.charts.text import escape, hover_text, wrap

LARGE = 11
_NO_INTERVAL = "inconclusive, no interval"
_SHAPES = {
    "slower": "triangle-down",
    "faster": "triangle-up",
    "equivalent": "square",
    "inconclusive": "circle",
    _NO_INTERVAL: "x",
    "changed nothing": "diamond",
}
_ABSOLUTE_SHAPE = "hexagon"
# JSON has no NaN, and Plotly would draw null as an interval of no width.
_NO_BAR = "NaN"

Numbered = Sequence[tuple[int, Cell]]


def cells_by_series(grid: Grid) -> dict[str, list[tuple[int, Cell]]]:
    """Groups the cells by series, each with its index in the grid."""
    found: dict[str, list[tuple[int, Cell]]] = {name: [] for name in grid.colours}
    for index, cell in enumerate(grid.cells):
        found[cell.series].append((index, cell))
    return found


def marks_trace(cells: Numbered, places: Sequence[object], colour: str, size: int, value_axis: str = "y") -> Trace:
    marks = [cell.mark for _, cell in cells]
    return {
        "type": "scatter",
        "mode": "markers",
        "showlegend": False,
        "cliponaxis": False,
        **data_of(cells, places, colour, size, value_axis),
        "marker": _marker([_symbol(each) for each in marks], [_fill(each, colour) for each in marks], colour, size),
    }


def data_of(cells: Numbered, places: Sequence[object], colour: str, size: int, value_axis: str = "y") -> Trace:
    """Returns the parts of a trace that marks and bars share: places, values, intervals and hover texts."""
    marks = [cell.mark for _, cell in cells]
    return {
        "name": escape(cells[0][1].series),
        "x" if value_axis == "y" else "y": list(places),
        value_axis: [each.value for each in marks],
        f"error_{value_axis}": {
            "type": "data",
            "symmetric": False,
            # A length is negative if a median or best ratio lies outside its interval. Plotly draws that correctly.
            "array": [_NO_BAR if each.high is None else each.high - each.value for each in marks],
            "arrayminus": [_NO_BAR if each.low is None else each.value - each.low for each in marks],
            "color": colour,
            "thickness": max(size / 8, 1),
            "width": size / 3,
        },
        "customdata": [index for index, _ in cells],
        "hoverinfo": "text",
        "hovertext": [hover_text(each) for each in marks],
    }


def legend(grid: Grid, *, of_series: bool = True) -> list[Trace]:
    """Returns traces that only fill the legend. Plotly's own entry would show a series as its first mark looks."""
    marks = grid.marks
    verdicts = {_verdict(each) for each in marks}
    shape = _ABSOLUTE_SHAPE if marks[0].against is None else "circle"
    looks = [
        (name, symbol, 0.25 if "inconclusive" in name else 1) for name, symbol in _SHAPES.items() if name in verdicts
    ]
    if any(each.single_trial for each in marks):
        looks.append(("hollow: single trial", shape, 0))
    if any(map(is_doubtful, marks)):
        looks.append(("pale: incomplete or confounded", shape, 0.25))
    if any(not each.verified for each in marks):
        looks.append(("dot: unverified", f"{shape}-dot", 0.25))
    return [
        *(series_entries(grid) if of_series else []),
        *(
            entry(name, "markers", marker=_marker(symbol, faded(GREY, fill), GREY, LARGE))
            for name, symbol, fill in looks
        ),
    ]


def series_entries(grid: Grid) -> list[Trace]:
    return [entry(name, "lines", line={"color": colour, "width": 5}) for name, colour in grid.colours.items()]


def entry(name: str, mode: str, **style: Any) -> Trace:
    """Returns a trace with no data, which only adds an entry to the legend."""
    return {"type": "scatter", "name": wrap([name], 44), "mode": mode, "x": [None], "y": [None], **style}


def _verdict(mark: Mark) -> str | None:
    return _NO_INTERVAL if mark.low is None and mark.outcome == "inconclusive" else mark.outcome


def _symbol(mark: Mark) -> str:
    return _SHAPES.get(_verdict(mark) or "", _ABSOLUTE_SHAPE) + ("" if mark.verified else "-dot")


def _fill(mark: Mark, colour: str) -> str:
    """Chooses a mark's fill. It is solid only for a settled, verified result of several trials that is not in doubt."""
    if mark.single_trial:
        return CLEAR
    is_settled = mark.verified and mark.outcome not in ("inconclusive", "changed nothing") and not is_doubtful(mark)
    return colour if is_settled else faded(colour, 0.25)


def _marker(symbol: str | list[str], fill: str | list[str], colour: str, size: int) -> dict[str, Any]:
    return {"symbol": symbol, "color": fill, "size": size, "line": {"color": colour, "width": max(size / 7, 1)}}
