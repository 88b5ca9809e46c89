"""Builds the axes. An axis of costs, or of bars, holds zero. Any other says so if it is cut or logarithmic."""

import math
from collections.abc import Sequence
from typing import Any

from mitigauge.base.spelling import spell_value
from mitigauge.insight.answers.marks import Mark
from mitigauge.present.charts.looks import position_of
from mitigauge.present.charts.model import Grid
from mitigauge.present.charts.style import CHARACTER_PIXELS, FIXED_AXIS, GRID
from mitigauge.present.charts.text import escape, wrap

Axis = dict[str, Any]
# The axis reaches at least this share, or a tiny difference would fill the chart.
_LEAST_REACH = 0.05
_PADDING = 0.06
# An inconclusive interval is cut where it allows a larger gain than this, or it would flatten all bars.
_FURTHEST_GAIN = -0.1
# If points differ by more than this factor, the axis is logarithmic.
_WIDEST_LINEAR = 100
_MOST_TICKS, _TICK_CHARACTERS = 9, 22


def cost_axis(marks: Sequence[Mark]) -> Axis:
    """Makes the axis for ratios. It speaks of cost only if the protected side of each is known."""
    values = [0, _LEAST_REACH]
    for mark in marks:
        value, *ends = position_of(mark)
        least = _FURTHEST_GAIN if mark.outcome == "inconclusive" else -math.inf
        values += [value, *(max(end, least) for end in ends if end is not None)]
    start, end = _padded(min(values), max(values))
    is_cost = all(each.relation == "cost" or each.is_noise for each in marks) and any(
        not each.is_noise for each in marks
    )
    title = f"{'cost' if is_cost else 'slowdown'}: performance lost"
    return {**_linear(title, start if min(values) < 0 else 0, end), "tickformat": ".4~%"}


def absolute_axis(marks: Sequence[Mark], *, from_zero: bool) -> Axis:
    values = [value for each in marks for value in position_of(each) if value is not None]
    low, high, first = min(values), max(values), marks[0]
    measured = f"{first.metric} ({first.unit})" if first.unit else first.metric
    title = f"{escape(measured)}, {first.better} is better"
    if from_zero:
        return _linear(title, min(0, *(each.value for each in marks)), high * (1 + _PADDING) if high > 0 else 1)
    if low > 0 and high > _WIDEST_LINEAR * low:
        return _logarithmic(f"{title}<br>(log scale)", math.log10(low), math.log10(high))
    middle = (low + high) / 2
    reach = abs(middle) * _LEAST_REACH / 2 or 1
    start, end = _padded(min(low, middle - reach), max(high, middle + reach))
    return _linear(f"{title}<br>(axis cut)" if start > 0 else title, start, end)


def column_axis(grid: Grid, characters: int = _TICK_CHARACTERS) -> Axis:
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


def _linear(title: str, start: float, end: float) -> Axis:
    look = {**FIXED_AXIS, "gridcolor": GRID, "ticklabelstandoff": 4, "exponentformat": "SI", "minexponent": 5}
    return {
        **look,
        "title": {"text": title, "font": {"size": 12}, "standoff": 8},
        "type": "linear",
        "range": [start, end],
    }


def _logarithmic(title: str, low: float, high: float) -> Axis:
    """Makes an axis between two powers of ten. It has its own ticks, since Plotly would label both 0.2 and 20 as 2."""
    decades = range(math.floor(low), math.floor(high) + 1)
    if 3 * (high - low) <= _MOST_TICKS:
        ticks = [float(f"{digit}e{decade}") for decade in decades for digit in (1, 2, 5)]
    else:
        stride = math.ceil(len(decades) / _MOST_TICKS)
        ticks = [float(f"1e{decade}") for decade in decades if decade % stride == 0]
    axis = _linear(title, *_padded(low, high))
    return {**axis, "type": "log", "tickvals": ticks, "ticktext": [escape(spell_value(tick)) for tick in ticks]}


def _padded(low: float, high: float) -> tuple[float, float]:
    padding = _PADDING * (high - low)
    return low - padding, high + padding
