"""Draws costs as a table of coloured cells with a row for each series, for charts that would have too many bars."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mitigauge.insight.answers.marks import Mark
from mitigauge.insight.answers.trust import doubts_about
from mitigauge.present.charts.axis import column_axis, label_pixels
from mitigauge.present.charts.looks import figure_of, position_of, uncertainty_key
from mitigauge.present.charts.model import Drawing, Grid, Narrow
from mitigauge.present.charts.style import CHARACTER_PIXELS, FIXED_AXIS, LINE_PIXELS, Trace, layout
from mitigauge.present.charts.text import escape, hover_text, names_above, wrap

# Every heat map has this one scale, which ends at a cost or a gain of a half. It is steepest where most costs lie.
_SCALE = {"zmin": -0.5, "zmax": 0.5}
# Orange for a cost and blue for a gain, which colour-blind readers tell apart. Black text is legible on all of it.
_SURE = [[0, "#4FA3E0"], [0.4, "#B9DBF3"], [0.5, "#FBF7F2"], [0.6, "#FAB670"], [1, "#E8711A"]]
_PALE = [[0, "#A9C8E0"], [0.4, "#CFDCE7"], [0.5, "#E4E5E7"], [0.6, "#EBD5BD"], [1, "#E3B48E"]]
_ROW_CHARACTERS, _COLUMN_CHARACTERS, _MOST_WIDE_COLUMNS = 46, 10, 6
_CELL_HEIGHT, _GAP = 26, 2
_SHORTER = {"up to ": "≤", "under ": "<", "changed nothing": "–", "too noisy": "?", "%": ""}


def draw_heat_map(grid: Grid) -> Drawing:
    numbered = list(enumerate(grid.cells))
    traces = [
        _cells(grid, own) | {"colorscale": colours}
        for colours, is_pale in ((_SURE, False), (_PALE, True))
        if (own := [index for index, cell in numbered if bool(doubts_about(cell.mark)) == is_pale])
    ]
    titles = [grid.title_of(name) for name in grid.colours]
    names = [wrap([title], _ROW_CHARACTERS, most_lines=3) for title in titles]
    text_height = LINE_PIXELS * max(name.count("<br>") + 1 for name in names)
    characters = _COLUMN_CHARACTERS if len(grid.columns) > _MOST_WIDE_COLUMNS else 2 * _COLUMN_CHARACTERS
    # The axis gets a title only if its labels are numbers, since names explain themselves.
    title = grid.column_title if all(column[0][:1].isdigit() for column in grid.columns) else ""
    top = column_axis(replace(grid, column_title=title), characters)
    heading = 16 * (1 + max(text.count("<br>") + 1 for text in top["ticktext"]) + (2 if title else 0))
    # The margin is wide enough from the start, or Plotly would draw every cell again after measuring the names.
    left = 12 + CHARACTER_PIXELS * min(max(map(len, titles)), _ROW_CHARACTERS)
    y_axis = {**FIXED_AXIS, "range": [len(names) - 0.5, -0.5], "showgrid": False, "ticks": ""}

    def rows(pixels: int, left: int) -> dict[str, Any]:
        return {"height": heading + len(names) * pixels + 8, "margin": {"l": left, "r": 2, "t": heading, "b": 8}}

    wide = layout(
        showlegend=False,
        xaxis={**top, "side": "top", "ticks": ""},
        yaxis={**y_axis, "tickvals": list(range(len(names))), "ticktext": names, "ticklabelstandoff": 6},
        **rows(max(_CELL_HEIGHT, text_height) + 2 * _GAP, left),
    )
    gap = text_height + 4 * _GAP
    overhang = gap / 2 / (_CELL_HEIGHT + gap)
    narrow = rows(_CELL_HEIGHT + gap, 2) | {
        "yaxis": {**y_axis, "range": [len(names) - 0.5 - overhang, -0.5 - overhang], "showticklabels": False},
        "annotations": names_above(names, _CELL_HEIGHT / 2),
    }
    cells_width = len(grid.columns) * max(38, label_pixels(grid, characters) - 10)
    return Drawing(
        {"data": traces, "layout": wide},
        left + cells_width,
        _key(grid.marks),
        narrow=Narrow(narrow, {"ygap": gap}, cells_width),
    )


def _key(marks: Sequence[Mark]) -> str:
    sentences = [
        "Each cell is the performance lost, in percent. Below zero is a gain.",
        uncertainty_key(marks),
        "A dash is a setting that changed nothing." if any(each.outcome == "changed nothing" for each in marks) else "",
    ]
    return " ".join(filter(None, sentences))


def _label(mark: Mark) -> str:
    text = figure_of(mark)
    for words, sign in _SHORTER.items():
        text = text.replace(words, sign)
    return escape(text) if doubts_about(mark) else f"<b>{escape(text)}</b>"


def _cells(grid: Grid, indices: Sequence[int]) -> Trace:
    columns = {column: place for place, column in enumerate(grid.columns)}
    rows = {name: place for place, name in enumerate(grid.colours)}
    blanks = {"z": None, "text": "", "hovertext": "", "customdata": None}
    tables: dict[str, list[list[Any]]] = {
        name: [[blank] * len(columns) for _ in rows] for name, blank in blanks.items()
    }
    for index in indices:
        cell = grid.cells[index]
        values = (position_of(cell.mark).value, _label(cell.mark), hover_text(cell.mark), index)
        for table, value in zip(tables.values(), values, strict=True):
            table[rows[cell.series]][columns[cell.column]] = value
    look = {
        "xgap": _GAP,
        "ygap": _GAP,
        "showscale": False,
        "texttemplate": "%{text}",
        "textfont": {"color": "#111", "size": 12},
    }
    return {"type": "heatmap", **tables, **_SCALE, **look, "hoverinfo": "text", "hoverongaps": False}
