"""Draws series side by side in columns, each mark with its interval.

Ratios are marks, not bars: a bar's length misleads on an axis that does not start at zero.
"""

from typing import Any

from mitigauge.base.spelling import spell_value
from mitigauge.insight.answers.marks import Mark, spell_mark
from mitigauge.present.charts.axis import absolute_axis, ratio_axis
from mitigauge.present.charts.model import Drawing, Grid
from mitigauge.present.charts.style import (
    AXIS_PIXELS,
    CHARACTER_PIXELS,
    FIXED_AXIS,
    GREY,
    GRID,
    Trace,
    faded,
    layout,
    rule,
)
from mitigauge.present.charts.symbols import (
    LARGE,
    Numbered,
    cells_by_series,
    data_of,
    legend,
    marks_trace,
    series_entries,
)
from mitigauge.present.charts.text import escape, wrap

_MOST_NUMBERED_MARKS, _MOST_NUMBERED_BARS, _MOST_LARGE_MARKS = 8, 12, 80
_COLUMN_SHARE = 0.75
_TICK_CHARACTERS = 22
_SMALL, _NUMBERED_PIXELS = 6, 62
_ABOVE = {
    "type": "scatter",
    "mode": "text",
    "textposition": "top center",
    "showlegend": False,
    "hoverinfo": "skip",
    "cliponaxis": False,
}
_HATCHES = {(True, False): "/", (False, True): ".", (True, True): "x"}
_HATCH_NAMES = {"/": "single trial", ".": "unverified", "x": "single trial, unverified"}


def draw_columns(grid: Grid) -> Drawing:
    marks, columns = grid.marks, {column: place for place, column in enumerate(grid.columns)}
    is_ratio = marks[0].against is not None
    axis = ratio_axis(marks) if is_ratio else absolute_axis(marks, from_zero=True)
    as_bars = not is_ratio and axis["type"] == "linear"
    places = len(columns) * len(grid.colours)
    numbered = places <= (_MOST_NUMBERED_BARS if as_bars else _MOST_NUMBERED_MARKS)
    size = LARGE if places <= _MOST_LARGE_MARKS else _SMALL
    step = _COLUMN_SHARE / len(grid.colours)

    traces = []
    for position, (name, cells) in enumerate(cells_by_series(grid).items()):
        along = [columns[cell.column] + (position - (len(grid.colours) - 1) / 2) * step for _, cell in cells]
        colour = grid.colours[name]
        trace = _bars(cells, along, colour, step) if as_bars else marks_trace(cells, along, colour, size)
        labels = {"text": [_label(cell.mark) for _, cell in cells]}
        if numbered and as_bars:
            # The labels are a trace of their own, since a bar's label would not take the page's colour.
            tops = [cell.mark.high or cell.mark.value for _, cell in cells]
            traces.append({**_ABOVE, **labels, "x": along, "y": tops})
        elif numbered:
            trace |= {**labels, "mode": "markers+text", "textposition": "top right"}
        traces.append(trace)

    dividers = [rule("x", place - 0.5, GRID, 1) for place in range(1, len(columns))]
    no_difference = [rule("y", 1)] if is_ratio else []
    parts = {"shapes": no_difference + dividers, "xaxis": column_axis(grid), "yaxis": axis}
    # The last mark's label may reach past the plot.
    parts["margin"] = {"l": 60, "r": 36 if numbered else 10, "t": 12, "b": 44}
    key = _bar_legend(grid) if as_bars else legend(grid)
    figure = {"data": [*traces, *key], "layout": layout(320 + 10 * len(key), barmode="overlay", **parts)}
    room = round(len(grid.colours) * (_NUMBERED_PIXELS if numbered else (size - 1) / _COLUMN_SHARE))
    return Drawing(figure, AXIS_PIXELS + len(columns) * max(room, label_pixels(grid)))


def column_axis(grid: Grid, characters: int = _TICK_CHARACTERS) -> dict[str, Any]:
    return {
        **FIXED_AXIS,
        "title": {"text": escape(grid.column_title), "font": {"size": 12}, "standoff": 8},
        "range": [-0.5, len(grid.columns) - 0.5],
        "tickvals": list(range(len(grid.columns))),
        "ticktext": [wrap(column, characters, most_lines=3) for column in grid.columns],
        "tickangle": 0,
        "showgrid": False,
    }


def label_pixels(grid: Grid, characters: int = _TICK_CHARACTERS) -> int:
    """Estimates the width that the longest line of a column's label needs."""
    longest = max(len(line) for column in grid.columns for line in column)
    return CHARACTER_PIXELS * (min(longest, characters) + 1)


def _label(mark: Mark) -> str:
    """Spells the figure beside a mark. A setting that changed nothing gets none, or its mitigation would look free."""
    if mark.outcome == "changed nothing":
        return " changed<br> nothing"
    return escape(spell_value(mark.value) if mark.against is None else f" {spell_mark(mark)}")


def _hatch(mark: Mark) -> str:
    return _HATCHES.get((mark.single_trial, not mark.verified), "")


def _bar_look(colour: str, hatch: str | list[str]) -> dict[str, Any]:
    pattern = {"shape": hatch, "fillmode": "overlay", "fgcolor": colour, "fgopacity": 0.5, "size": 9, "solidity": 0.15}
    return {"color": faded(colour, 0.4), "line": {"color": colour, "width": 1.5}, "pattern": pattern}


def _bars(cells: Numbered, along: list[float], colour: str, width: float) -> Trace:
    look = _bar_look(colour, [_hatch(cell.mark) for _, cell in cells])
    return {
        "type": "bar",
        "showlegend": False,
        **data_of(cells, along, colour, 16),
        "width": 0.9 * width,
        "marker": look,
    }


def _bar_legend(grid: Grid) -> list[Trace]:
    used = {_hatch(each) for each in grid.marks}
    hatched = [
        {"type": "bar", "name": name, "x": [None], "y": [None], "marker": _bar_look(GREY, hatch)}
        for hatch, name in _HATCH_NAMES.items()
        if hatch in used
    ]
    return [*series_entries(grid), *hatched]
