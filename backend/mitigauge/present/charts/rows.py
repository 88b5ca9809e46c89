"""Draws ratios in rows, which suits long names. Such a chart fits a phone, and grows downwards."""

from collections import Counter

from mitigauge.insight.answers.marks import spell_mark
from mitigauge.present.charts.axis import ratio_axis
from mitigauge.present.charts.model import Drawing, Grid
from mitigauge.present.charts.style import FIXED_AXIS, GRID, layout, rule
from mitigauge.present.charts.symbols import LARGE, cells_by_series, legend, marks_trace
from mitigauge.present.charts.text import escape, wrap

_MARK_PIXELS, _FRAME_PIXELS, _LEGEND_LINE_PIXELS, _MIN_WIDTH = 40, 110, 20, 290
_MOST_ROOMY_ROWS = 14
_SMALL, _LIST_PIXELS, _NAME_CHARACTERS = 9, 19, 32


def draw_to_length(grid: Grid) -> Drawing:
    """Draws a few marks in roomy rows, and many as a compact list."""
    return draw_rows(grid) if len(grid.cells) <= _MOST_ROOMY_ROWS else draw_list(grid)


def draw_rows(grid: Grid) -> Drawing:
    """Draws each mark on a line of its own, under a heading that names its column."""
    heights = Counter(cell.column for cell in grid.cells)
    tops, lines = {}, 0.0
    for column in grid.columns:
        tops[column] = lines
        lines += _height(heights[column])
    taken: Counter[tuple[str, ...]] = Counter()
    traces = []
    for name, cells in cells_by_series(grid).items():
        places = []
        for _, cell in cells:
            places.append(tops[cell.column] + 0.72 + 0.5 * taken[cell.column])
            taken[cell.column] += 1
        traces.append(marks_trace(cells, places, grid.colours[name], LARGE, value_axis="x"))

    line_of = {index: place for trace in traces for index, place in zip(trace["customdata"], trace["y"], strict=True)}
    heading = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "top", "showarrow": False, "align": "left"}
    headings = [{**heading, "y": top, "text": _heading(column)} for column, top in tops.items()]
    figures = {
        **FIXED_AXIS,
        "side": "right",
        "range": [lines, 0],
        "showgrid": False,
        "tickvals": [line_of[index] for index in range(len(grid.cells))],
        "ticktext": [f"<b>{escape(spell_mark(mark))}</b>" for mark in grid.marks],
    }
    shapes = [rule("x", 1), *(rule("y", top, GRID, 1) for top in tops.values())]
    key = legend(grid)
    height = _FRAME_PIXELS + round(lines * _MARK_PIXELS) + _LEGEND_LINE_PIXELS * (len(key) // 3)
    parts = {"xaxis": ratio_axis(grid.marks), "yaxis": figures, "shapes": shapes, "annotations": headings}
    margin = {"l": 14, "r": 56, "t": 12, "b": 44}
    return Drawing({"data": [*traces, *key], "layout": layout(height, margin=margin, **parts)}, _MIN_WIDTH)


def draw_list(grid: Grid) -> Drawing:
    """Draws a short line for each mark, named at the left. It suits many columns with one mark each."""
    traces = [
        marks_trace(cells, [index for index, _ in cells], grid.colours[name], _SMALL, value_axis="x")
        for name, cells in cells_by_series(grid).items()
    ]
    lines = len(grid.cells)
    names = [
        escape(f"{' · '.join(each[:_NAME_CHARACTERS] for each in cell.column)}: {spell_mark(cell.mark)}")
        for cell in grid.cells
    ]
    rows = {
        **FIXED_AXIS,
        "range": [lines - 0.5, -0.5],
        "tickvals": list(range(lines)),
        "ticktext": names,
        "showgrid": False,
    }
    # A border parts two neighbours whose labels differ after their first line.
    borders = [
        index - 0.5 for index in range(1, lines) if grid.cells[index].column[1:] != grid.cells[index - 1].column[1:]
    ]
    parts = {
        "xaxis": ratio_axis(grid.marks),
        "yaxis": rows,
        "shapes": [rule("x", 1), *(rule("y", each, GRID, 1) for each in borders)],
    }
    figure = {"data": [*traces, *legend(grid)], "layout": layout(_FRAME_PIXELS + _LIST_PIXELS * lines, **parts)}
    return Drawing(figure, _MIN_WIDTH + _NAME_CHARACTERS * 8)


def _height(marks: int) -> float:
    return 0.5 + 0.5 * marks


def _heading(column: tuple[str, ...]) -> str:
    first, *others = (wrap([line], 60, most_lines=1) for line in column)
    return " · ".join([f"<b>{first}</b>", *others])
