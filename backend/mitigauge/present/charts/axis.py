"""Builds the value axis. It spans every value and interval, and 100% for ratios. Its title says if it is cut."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from mitigauge.base.spelling import spell_value
from mitigauge.insight.answers.marks import Mark
from mitigauge.present.charts.style import FIXED_AXIS, GRID
from mitigauge.present.charts.text import escape

Axis = dict[str, Any]
# The axis reaches at least this share to each side, or a tiny difference would fill the chart.
_LEAST_REACH = 0.02
_PADDING = 0.08
# With a ratio above this the axis is logarithmic, since a linear one would flatten everything below 1.
_HIGHEST_LINEAR = 3
# It is also logarithmic if values differ by more than this factor, since the shortest bar would vanish.
_WIDEST_LINEAR = 100
_MOST_TICKS = 9


def ratio_axis(marks: Sequence[Mark]) -> Axis:
    low, high = _extent(marks, 1 - _LEAST_REACH, 1 + _LEAST_REACH)
    title = "← slower · faster →{}"
    if high > _HIGHEST_LINEAR:
        return _logarithmic(title.format("  (log scale)"), low, high, lambda tick: f"{100 * tick:g}%")
    start, end = _padded(low, high)
    return {**_linear(title.format("  (axis cut)" if start > 0 else ""), start, end), "tickformat": ".4~%"}


def absolute_axis(marks: Sequence[Mark], *, from_zero: bool) -> Axis:
    low, high = _extent(marks)
    first = marks[0]
    measured = f"{first.metric} ({first.unit})" if first.unit else first.metric
    title = f"{escape(measured)}<br>{first.better} is better"
    if low > 0 and high > _WIDEST_LINEAR * low:
        return _logarithmic(f"{title} (log scale)", low, high, spell_value)
    if from_zero:
        return _linear(title, 0, high * (1 + _PADDING))
    middle = (low + high) / 2
    reach = abs(middle) * _LEAST_REACH or 1
    start, end = _padded(min(low, middle - reach), max(high, middle + reach))
    return _linear(f"{title} (axis cut)" if start > 0 else title, start, end)


def _extent(marks: Sequence[Mark], *also: float) -> tuple[float, float]:
    values = [*also, *(value for each in marks for value in (each.value, each.low, each.high) if value is not None)]
    return min(values), max(values)


def _linear(title: str, start: float, end: float) -> Axis:
    look = {**FIXED_AXIS, "gridcolor": GRID, "ticklabelstandoff": 4, "exponentformat": "SI", "minexponent": 5}
    return {
        **look,
        "title": {"text": title, "font": {"size": 12}, "standoff": 10},
        "type": "linear",
        "range": [start, end],
    }


def _logarithmic(title: str, low: float, high: float, spell: Callable[[float], str]) -> Axis:
    ticks = _logarithmic_ticks(math.log10(low), math.log10(high))
    axis = _linear(title, *_padded(math.log10(low), math.log10(high)))
    return {**axis, "type": "log", "tickvals": ticks, "ticktext": [escape(spell(tick)) for tick in ticks]}


def _padded(low: float, high: float) -> tuple[float, float]:
    padding = _PADDING * (high - low)
    return low - padding, high + padding


def _logarithmic_ticks(low: float, high: float) -> list[float]:
    """Chooses the ticks between two powers of ten. Plotly's own would label both 0.2 and 20 as 2."""
    decades = range(math.floor(low), math.floor(high) + 1)
    if 3 * (high - low) <= _MOST_TICKS:
        return [float(f"{digit}e{decade}") for decade in decades for digit in (1, 2, 5)]
    stride = math.ceil(len(decades) / _MOST_TICKS)
    return [float(f"1e{decade}") for decade in decades if decade % stride == 0]
