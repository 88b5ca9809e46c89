"""Puts one ratio into words. Bounds are rounded outwards, so the words never claim more than the numbers."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Context
from functools import cache
from typing import NamedTuple, Protocol

from mitigauge.stats.model import MAX_ROUNDS, ComparisonFigures, Outcome
from mitigauge_core.formats.units import direction_of, normalise
from mitigauge_core.protocol import Better

# Below this ratio a loss rounds up to 100%, which every loss is within.
_LOWEST_BOUND = 0.01
_context = cache(Context)


class Ratio(Protocol):
    @property
    def value(self) -> float: ...
    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...
    @property
    def unit(self) -> str: ...
    @property
    def better(self) -> Better: ...
    @property
    def outcome(self) -> Outcome | None: ...


class BareRatio(NamedTuple):
    """Holds a ratio that has no interval and no verdict."""

    value: float
    unit: str
    better: Better
    low: None = None
    high: None = None
    outcome: None = None


class _Words(NamedTuple):
    verb: str
    less: str
    more: str
    times: str


_OF_DURATION = _Words("takes", "less time", "longer", "times as long")
_OF_AMOUNT = _Words("is", "lower", "higher", "times as high")
_OF_SPEED = _Words("is", "slower", "faster", "times as fast")


def takes_time(ratio: Ratio) -> bool:
    return ratio.better == "lower" and normalise(ratio.unit)[0] == "s"


def change(ratio: Ratio, with_verb: bool = False) -> str:
    """Words the change in the metric, such as "11% lower (10% to 12%)" or "takes 2.6 times as long (2 to 3.5)".

    `with_verb` puts "is" before the first form.
    """
    words = _OF_DURATION if takes_time(ratio) else _OF_AMOUNT
    amount, _, interval = _change(ratio, words)
    return f"{words.verb} {amount}{interval}" if with_verb or takes_time(ratio) else amount + interval


def difference(ratio: Ratio, subject: str, other: str) -> str:
    """Words a difference without calling it a cost, such as "after is 15% faster than before (14% to 16%)"."""
    words = _words_for_difference(ratio)
    amount, link, interval = _change(ratio, words)
    return f"{subject} {words.verb} {amount} {link} {other}{interval}"


def difference_apart(ratio: Ratio) -> tuple[str, str]:
    """Words a difference and its interval apart, such as "15% faster" and "14% to 16%"."""
    amount, _, interval = _change(ratio, _words_for_difference(ratio))
    return amount, _unbracketed(interval)


def cost(ratio: Ratio) -> str:
    """Words a ratio below 1 as a cost, such as "11% (10% to 12%)"."""
    return "".join(_loss(*_figures(ratio)))


def cost_apart(ratio: Ratio) -> tuple[str, str]:
    """Words a cost and its interval apart, such as "11%" and "10% to 12%"."""
    amount, interval = _loss(*_figures(ratio))
    return amount, _unbracketed(interval)


def signed_cost(ratio: Ratio) -> str:
    """Words a ratio as a bare cost. A gain reads as a cost below zero."""
    spelled = percent(1 - _figures(ratio)[0])
    return f"−{spelled[1:]}" if spelled.startswith("-") else spelled


def cost_shift(setting: str, against: str, before: float, after: float) -> str:
    """Words how a cost moved from one ratio to another. A gain reads as a cost below zero."""
    # Adding 0 turns a negative zero into a plain one.
    earlier, later = (f"{round(100 * (1 - ratio), 1) + 0:g}%".replace("-", "−") for ratio in (before, after))
    return f"the cost of {setting} against {against} went from {earlier} to {later}"


def most_cost(ratio: Ratio) -> str | None:
    """Words the largest loss that the interval allows. It returns None if that is nearly everything, or unknown."""
    return percent(1 - ratio.low, ROUND_CEILING) if ratio.low and ratio.low >= _LOWEST_BOUND else None


def span(ratio: Ratio, briefly: bool = False) -> str:
    """Words the interval of a ratio that has no verdict, such as "from 4.1% slower to 2% faster" or "−4.1% to +2%"."""
    if not ratio.low or not ratio.high:
        return "no bound"
    if ratio.low < _LOWEST_BOUND:
        return "no useful bound"
    ends = ((ratio.low, ROUND_FLOOR), (ratio.high, ROUND_CEILING))
    low, high = (rounded(100 * (end - 1), 2, rounding) for end, rounding in ends)
    if briefly:
        return f"{low:+g}% to {high:+g}%".replace("-", "−")
    return "from {} to {}".format(*(f"{abs(end):g}% {'slower' if end < 0 else 'faster'}" for end in (low, high)))


def cost_bound(ratio: Ratio, at_most: str = "at most") -> str:
    """Words the worst that the interval of a cost allows, such as "costs at most 4.1%"."""
    if ratio.low and ratio.high and ratio.low >= 1:
        return f"gains {at_most} {percent(ratio.high - 1, ROUND_CEILING)}"
    return f"costs {at_most} {most}" if (most := most_cost(ratio)) else span(ratio)


def next_step(comparison: ComparisonFigures) -> str:
    """Says what would settle an inconclusive comparison. It is empty for any other."""
    if comparison.outcome != "inconclusive":
        return ""
    if comparison.p_value is None:
        return "Measure it in five or more rounds."
    if comparison.timer_limited:
        return "Longer samples would settle it."
    if comparison.rounds_to_settle:
        return f"About {comparison.rounds_to_settle} rounds would settle it."
    advice = "Use longer samples, a quieter machine or a wider margin."
    return f"At this noise, even {MAX_ROUNDS} rounds would not settle it. {advice}"


def percent(fraction: float, rounding: str = ROUND_HALF_UP) -> str:
    number = 100 * fraction
    return f"{rounded(number, 2 if abs(number) < 99 else 3, rounding):g}%"


def _words_for_difference(ratio: Ratio) -> _Words:
    if takes_time(ratio):
        return _OF_DURATION
    is_speed = ratio.better == "higher" and (not ratio.unit or direction_of(ratio.unit) == "higher")
    return _OF_SPEED if is_speed else _OF_AMOUNT


def _unbracketed(interval: str) -> str:
    return interval.strip(" ()") or "no interval"


def _figures(ratio: Ratio) -> tuple[float, float | None, float | None]:
    """Returns the value to word, and its interval.

    The ratio of the median or best samples may point against the verdict. The interval's middle then takes its place.
    """
    value, low, high = ratio.value, ratio.low, ratio.high
    if low and high and ratio.outcome == ("faster" if value < 1 else "slower"):
        value = math.sqrt(low) * math.sqrt(high)
    return value, low, high


def _change(ratio: Ratio, words: _Words) -> tuple[str, str, str]:
    """Words the amount, the link to the other side, and the interval, all in terms of the metric's own values."""
    value, low, high = _figures(ratio)
    if ratio.better == "lower":
        value, low, high = 1 / value, 1 / high if high else None, 1 / low if low else None
    if value < 1:
        amount, interval = _loss(value, low, high)
        return f"{amount} {words.less}", "than", interval
    if value < 2:
        return f"{percent(value - 1)} {words.more}", "than", _between(low - 1, high - 1) if low and high else ""
    interval = f" ({rounded(low, 2, ROUND_FLOOR):g} to {rounded(high, 2, ROUND_CEILING):g})" if low and high else ""
    return f"{rounded(value, 2, ROUND_HALF_UP):g} {words.times}", "as", interval


def _loss(value: float, low: float | None, high: float | None) -> tuple[str, str]:
    """Words a ratio below 1 as a loss, and its interval."""
    if not low or not high:
        return percent(1 - value), ""
    if low < _LOWEST_BOUND and high < 1:
        return percent(1 - value), f" (at least {percent(1 - high, ROUND_FLOOR)})"
    return percent(1 - value), _between(1 - high, 1 - low)


def _between(least: float, most: float) -> str:
    upper = percent(most, ROUND_CEILING)
    return f" ({percent(least, ROUND_FLOOR)} to {upper})" if least > 0 else f" (at most {upper})"


def rounded(number: float, digits: int, rounding: str) -> float:
    # Twelve digits first, or 4.000000000000004 would round up to 4.1.
    return float(_context(digits, rounding).create_decimal(f"{number:.12g}"))
