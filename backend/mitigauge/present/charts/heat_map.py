"""Draws ratios as a table of coloured cells with a row for each series, for charts in which marks would crowd."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from mitigauge.insight.answers.caveats import is_doubtful
from mitigauge.insight.answers.marks import Mark
from mitigauge.present.charts.columns import column_axis, label_pixels
from mitigauge.present.charts.model import Drawing, Grid
from mitigauge.present.charts.style import CHARACTER_PIXELS, FIXED_AXIS, GRID, Trace, layout
from mitigauge.present.charts.text import escape, hover_text, wrap

# Orange for a cost and blue for a gain, which colour-blind readers tell apart. Black text is legible on all of it.
# It is steepest in the middle, where most costs lie.
_SCALE = [[0, "#E8711A"], [0.4, "#FAC790"], [0.5, "#FBF7F2"], [0.6, "#B9DBF3"], [1, "#4FA3E0"]]
# Unsettled cells are grey with a trace of those colours, so that a pattern shows and no single cell looks settled.
_UNSETTLED = [[0, "#D2B9A0"], [0.5, "#DADCDF"], [1, "#AEC1D1"]]
# With a smaller span of colours a tiny cost would look grave. With a larger, one outlier would make the rest pale.
_LEAST_SPAN, _MOST_SPAN = math.log(1 / 0.9), math.log(2)
_MOST_ROOMY_COLUMNS, _MOST_ROOMY_CELLS = 10, 120
_ROW_CHARACTERS, _COLUMN_CHARACTERS, _MOST_WIDE_COLUMNS = 44, 10, 6
_SIGNS: list[tuple[str, str, Callable[[Mark], bool]]] = [
    ("†", "single trial", lambda mark: mark.single_trial),
    ("?", "unverified", lambda mark: not mark.verified),
    ("!", "incomplete or confounded", is_doubtful),
    ("≠", "other cases or settings, so no ranking", lambda mark: "unlike_cases" in mark.caveats),
]


def draw_heat_map(grid: Grid) -> Drawing:
    marks, roomy = grid.marks, len(grid.columns) <= _MOST_ROOMY_COLUMNS and len(grid.cells) <= _MOST_ROOMY_CELLS
    # A sign in every cell would tell nothing apart, so only those that vary are drawn.
    varying = {sign: has for sign, _, has in _SIGNS if any(map(has, marks)) and not all(map(has, marks))}

    def label(mark: Mark) -> str:
        return _label(mark, "".join(sign for sign, has in varying.items() if has(mark)), roomy)

    span = min(max(_LEAST_SPAN, *(abs(math.log(each.value)) for each in marks if _is_settled(each)), 0), _MOST_SPAN)
    limits = {"zmin": -span, "zmax": span}
    traces = []
    if any(map(_is_settled, marks)):
        traces.append(_cells(grid, _is_settled, label) | {"colorscale": _SCALE, **limits})
    if not all(map(_is_settled, marks)):
        traces.append(_cells(grid, lambda mark: not _is_settled(mark), label) | {"colorscale": _UNSETTLED, **limits})
    names = [wrap(name.split("\n"), _ROW_CHARACTERS, most_lines=2) for name in grid.colours]
    lines = max(2 if roomy else 1, *(name.count("<br>") + 1 for name in names))
    rows = {"tickvals": list(range(len(names))), "ticktext": names, "range": [len(names) - 0.5, -0.5]}
    characters = _COLUMN_CHARACTERS if len(grid.columns) > _MOST_WIDE_COLUMNS else 2 * _COLUMN_CHARACTERS
    # The axis gets a title only if its labels are numbers, since names explain themselves.
    title = grid.column_title if all(column[0][:1].isdigit() for column in grid.columns) else ""
    top = column_axis(replace(grid, column_title=title), characters)
    heading_lines = max(text.count("<br>") + 1 for text in top["ticktext"]) + (2 if title else 0)
    longest = max(len(line) for name in grid.colours for line in name.split("\n"))
    # The margin is wide enough from the start, or Plotly would draw every cell again after measuring the names.
    left = 12 + CHARACTER_PIXELS * min(longest, _ROW_CHARACTERS)
    figure = {
        "data": traces,
        "layout": layout(
            len(names) * (14 + 15 * lines) + 24 + 16 * heading_lines,
            showlegend=False,
            margin={"l": left, "r": 2, "t": 16 + 16 * heading_lines, "b": 8},
            xaxis={**top, "side": "top", "ticks": ""},
            yaxis={**FIXED_AXIS, **rows, "gridcolor": GRID, "ticks": "", "ticklabelstandoff": 6},
        ),
    }
    width = left + len(grid.columns) * max(62 if roomy else 40, label_pixels(grid, characters) - 10)
    return Drawing(figure, width, _key(marks, roomy))


def _key(marks: list[Mark], roomy: bool) -> str:
    """Says how to read the heat map. A sign that would be in every cell is not drawn, and is said here once."""
    sentences = [
        "Orange is slower, blue faster, and 100% no difference.",
        "Small figures are the 95% interval." if roomy else "The table has the intervals.",
    ]
    if any(each.outcome == "inconclusive" for each in marks):
        sentences.append("Greyed, in brackets: inconclusive.")
    if any(each.outcome == "changed nothing" for each in marks):
        sentences.append("A dash: the setting changed nothing.")
    for sign, name, has in _SIGNS:
        if all(map(has, marks)):
            sentences.append(f"Every cell: {name}.")
        elif any(map(has, marks)):
            sentences.append(f"{sign} {name}.")
    return " ".join(sentences)


def _is_settled(mark: Mark) -> bool:
    return mark.outcome not in ("inconclusive", "changed nothing")


def _label(mark: Mark, signs: str, roomy: bool) -> str:
    if mark.outcome == "changed nothing":
        return "–"
    figure = escape(f"{100 * mark.value:.1f}%" if roomy else f"{100 * mark.value:.0f}")
    text = f"<b>{figure}</b>{signs}" if _is_settled(mark) else f"({figure}){signs}"
    if not roomy:
        return text
    interval = f"{math.floor(100 * mark.low)}–{math.ceil(100 * mark.high)}" if mark.low and mark.high else "no interval"
    return f'{text}<br><span style="font-size:10px">{interval}</span>'


def _cells(grid: Grid, wanted: Callable[[Mark], bool], label: Callable[[Mark], str]) -> Trace:
    """Returns a trace of the wanted cells. Colour follows the ratio's logarithm, so half and double look as strong."""
    columns = {column: place for place, column in enumerate(grid.columns)}
    rows = {name: place for place, name in enumerate(grid.colours)}
    blanks = {"z": None, "text": "", "hovertext": "", "customdata": None}
    tables: dict[str, list[list[Any]]] = {
        name: [[blank] * len(columns) for _ in rows] for name, blank in blanks.items()
    }
    for index, cell in enumerate(grid.cells):
        if wanted(cell.mark):
            values = (math.log(cell.mark.value), label(cell.mark), hover_text(cell.mark), index)
            for table, value in zip(tables.values(), values, strict=True):
                table[rows[cell.series]][columns[cell.column]] = value
    look = {
        "xgap": 2,
        "ygap": 2,
        "showscale": False,
        "texttemplate": "%{text}",
        "textfont": {"color": "#111", "size": 12},
    }
    return {"type": "heatmap", **tables, **look, "hoverinfo": "text", "hoverongaps": False}
