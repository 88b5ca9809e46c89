"""Draws marks as bars from zero, each with its name, its interval and its figure. It needs no legend."""

from collections.abc import Sequence
from typing import Any

from mitigauge.base.spelling import spell_ratio
from mitigauge.insight.answers.marks import Mark, as_cost
from mitigauge.present.charts.axis import absolute_axis, cost_axis
from mitigauge.present.charts.looks import (
    Numbered,
    Position,
    figure_of,
    identified,
    marker,
    position_of,
    uncertainty_key,
    whiskers,
)
from mitigauge.present.charts.model import COST_SCALE, Cell, Drawing, Grid, Narrow
from mitigauge.present.charts.style import CHARACTER_PIXELS, FIXED_AXIS, LINE_PIXELS, WHISKER, Trace, layout, rule
from mitigauge.present.charts.text import escape, names_above, wrap

_NAME_CHARACTERS, _SHORT_NAME, _MOST_NAME_LINES = 48, 12, 2
_MOST_THICK_BARS, _THICK, _THIN, _GAP = 12, 20, 13, 7
MOST_RANKED, _DEAREST = 40, 30
_TOP, _BOTTOM = 4, 44
# Plotly drops a hover label that is taller than its chart.
_LEAST_ROWS_PIXELS = 96
# The least width of the plot itself. Beside short names it may be less, since those stay in place on a phone.
_PLOT_PIXELS, _PHONE_PIXELS = 300, 290


def draw_ranking(grid: Grid) -> Drawing:
    """Draws the dearest first. Absolute values keep their order."""
    return _draw(grid, by_column=not grid.is_ratio, with_ratio=False)


def draw_extremes(grid: Grid, rest: str = "The table has all.") -> Drawing:
    """Draws a ranking. Of a long one it draws only the two ends, and `rest` says where the others are."""
    return _draw(grid, by_column=False, with_ratio=False, rest=rest if len(grid.cells) > MOST_RANKED else "")


def draw_in_order(grid: Grid) -> Drawing:
    """Keeps the columns in their order, as sizes need, and gives each cost's ratio too."""
    return _draw(grid, by_column=True, with_ratio=grid.is_ratio)


def _cheapness(cell: Cell) -> tuple[bool, float]:
    return cell.mark.outcome == "changed nothing", -position_of(cell.mark).value


def _draw(grid: Grid, by_column: bool, with_ratio: bool, rest: str = "") -> Drawing:
    order = {column: place if by_column else 0 for place, column in enumerate(grid.columns)}
    series = {name: place for place, name in enumerate(grid.colours)}
    cells = sorted(
        enumerate(grid.cells),
        key=lambda each: (order[each[1].column], _cheapness(each[1]) if grid.is_ratio else series[each[1].series]),
    )
    if rest:
        cells = cells[:_DEAREST] + cells[_DEAREST - MOST_RANKED :]
    positions = [position_of(cell.mark) for _, cell in cells]
    axis = cost_axis(grid.marks) if grid.is_ratio else absolute_axis(grid.marks, from_zero=True)
    figures = [_figure(cell.mark, with_ratio) for _, cell in cells]
    names = [_name(grid, cell, len(order)) for _, cell in cells]
    first = grid.marks[0]
    is_cut = any(each.low is not None and each.low < axis["range"][0] for each in positions) and grid.is_ratio
    key = [
        f"These are the {_DEAREST} dearest and the {MOST_RANKED - _DEAREST} cheapest. {rest}" if rest else "",
        "A thin line is the 95% interval." if any(each.low is not None for each in positions) else "",
        "Some may run past the left edge." if is_cut else "",
        "“Up to” is the most that a noisy one may cost."
        if any(each.startswith("up to") for each, _ in figures)
        else "",
        "In brackets is the ratio." if any(ratio for _, ratio in figures) else "",
        "Below zero is a gain." if grid.is_ratio and any(each.value < 0 for each in positions) else "",
        uncertainty_key(grid.marks),
    ]
    return bars_drawing(
        bars_trace(grid, cells, positions),
        names,
        figures,
        [max(each.value, each.high or 0, 0) for each in positions],
        axis,
        " ".join(filter(None, key)),
        COST_SCALE if grid.is_ratio else f"{first.workload} {first.metric} {first.unit}",
    )


def bars_trace(grid: Grid, cells: Numbered, positions: Sequence[Position]) -> Trace:
    return {
        "type": "bar",
        "orientation": "h",
        "x": [each.value for each in positions],
        "y": list(range(len(cells))),
        "error_x": whiskers(positions, WHISKER),
        "marker": marker([cell.mark for _, cell in cells], [grid.colours[cell.series] for _, cell in cells]),
        **identified(cells),
    }


def bars_drawing(
    bars: Trace,
    names: Sequence[Sequence[str]],
    figures: Sequence[tuple[str, str]],
    ends: Sequence[float],
    axis: dict[str, Any],
    key: str,
    scale: str,
) -> Drawing:
    """Puts each bar's name before it, and its figure after its end. On a phone, long names stand above their bars."""
    # The figures are a trace of their own, since a bar's own label would not take the page's colour.
    labels = {
        "type": "scatter",
        "mode": "text",
        "x": list(ends),
        "y": bars["y"],
        "text": [f"  <b>{escape(figure)}</b>{escape(rest)}" for figure, rest in figures],
        "textposition": "middle right",
        "showlegend": False,
        "hoverinfo": "skip",
        "cliponaxis": False,
    }
    # The parts of a name share one line only if that fits for every bar.
    joined = [[" · ".join(name)] for name in names]
    names = joined if max(len(each[0]) for each in joined) <= _NAME_CHARACTERS else names
    wrapped = [wrap(name, _NAME_CHARACTERS, _MOST_NAME_LINES) for name in names]
    count, lines = len(names), max(each.count("<br>") + 1 for each in wrapped)
    longest = min(max(len(line) for name in names for line in name), _NAME_CHARACTERS)
    thickness = _THICK if count <= _MOST_THICK_BARS else _THIN
    left = 10 + CHARACTER_PIXELS * longest
    right = 10 + CHARACTER_PIXELS * max(len(figure + rest) for figure, rest in figures)

    def rows(pixels: int, left: int, below: float, **y_axis: Any) -> dict[str, Any]:
        """Lays out rows of this height. `below` is the share of a row that lies under its bar's middle."""
        pixels = max(pixels, _LEAST_ROWS_PIXELS // count)
        return {
            "height": _TOP + count * pixels + _BOTTOM,
            "bargap": 1 - thickness / pixels,
            "margin": {"l": left, "r": right, "t": _TOP, "b": _BOTTOM},
            "yaxis": {**FIXED_AXIS, "range": [count - 1 + below, below - 1], "showgrid": False, **y_axis},
        }

    ticks = {"tickvals": bars["y"], "ticktext": wrapped, "ticklabelstandoff": 6}
    wide = rows(max(thickness, lines * LINE_PIXELS) + _GAP, left, 0.5, **ticks)
    # A bar may have no length, so its whole row answers to the pointer.
    others = {"xaxis": axis, "shapes": [rule("x", 0)], "showlegend": False, "hovermode": "y"}
    figure = {"data": [bars, labels], "layout": layout(**wide, **others)}
    if longest <= _SHORT_NAME:
        return Drawing(figure, _PHONE_PIXELS, key, scale)
    tall = thickness + lines * LINE_PIXELS + 2 * _GAP
    narrow = rows(tall, 12, (thickness / 2 + _GAP) / tall, showticklabels=False)
    narrow["annotations"] = names_above(wrapped, thickness / 2)
    return Drawing(figure, left + _PLOT_PIXELS + right, key, scale, Narrow(narrow, {}, _PHONE_PIXELS))


def _name(grid: Grid, cell: Cell, columns: int) -> list[str]:
    """Names a bar by its column and its series, as far as they differ. A bare number gets its parameter's name."""
    first, *others = cell.column
    place = [f"{grid.column_title} {first}".strip() if first.isdigit() else first, *others]
    if len(grid.colours) == 1:
        return [" · ".join(place)]
    return list(filter(None, [" · ".join(place) if columns > 1 else "", grid.title_of(cell.series)])) or [""]


def _figure(mark: Mark, with_ratio: bool) -> tuple[str, str]:
    is_settled = mark.outcome in ("slower", "faster", "equivalent")
    return figure_of(mark), f" ({spell_ratio(as_cost(mark).value)})" if with_ratio and is_settled else ""
