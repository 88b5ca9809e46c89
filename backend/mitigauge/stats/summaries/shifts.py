"""Finds lasting shifts in a history. It uses medians throughout, so that spikes neither raise one nor hide one."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, median

from mitigauge.stats.model import Options

# The latest WINDOW points are held against at least FEWEST_BEFORE earlier ones.
FEWEST_BEFORE, WINDOW = 6, 5
_MOST_BEFORE = 60
# So many points of the window must agree on the new level.
_AGREEING = 4
# In deviations: each of the agreeing points lies beyond the first, and their mean beyond the second.
_EACH_BEYOND, _MEAN_BEYOND = 1.2, 2.2
# With about so few points behind the deviation, a step must be twice as large.
_FEW = 5
# A shift stays on record while the levels on its two sides differ by this many deviations.
_LASTS_BEYOND = 1.7
# A shift is clear if its step exceeds this many standard errors.
_CLEAR_BEYOND = 6.5
_SMALLEST = math.log1p(Options.margin)
# A point counts for no more than this many deviations, wherever it lies.
_CLIP = 3.0
# How much worse, in squared deviations, a split may fit if something is known to have changed there.
_FAVOUR = 6.0
_MAD_TO_DEVIATION = 1.4826


@dataclass(frozen=True)
class Shift:
    # The position of the first point at the new level.
    index: int
    before: float
    after: float
    # Whether it would stand out even among a fleet's thousands of histories. More runs make a true one clear.
    is_clear: bool


def find_shifts(values: Sequence[float], changes: Collection[int] = ()) -> list[Shift]:
    """Finds the shifts in `values`, which are positive and in order of time.

    `changes` holds the positions of the points whose circumstances are new. A shift is placed at one of those if it
    fits about as well there.
    """
    logs = [math.log(value) for value in values]
    bounds = [0, *alarms(logs), len(logs)]
    for place in range(1, len(bounds) - 1):
        bounds[place] = _best_split(logs, bounds[place - 1], bounds[place], bounds[place + 1], changes)
    while len(bounds) > 2:
        stretches = [logs[start:end] for start, end in pairwise(bounds)]
        strengths = [_strength(*pair) for pair in pairwise(stretches)]
        if min(strengths) >= 1:
            return [_shift(start, *pair) for start, pair in zip(bounds[1:-1], pairwise(stretches), strict=True)]
        del bounds[1 + strengths.index(min(strengths))]
    return []


def alarms(logs: Sequence[float]) -> Iterator[int]:
    """Yields roughly where each new level starts. An alarm depends on no point after the one that raised it."""
    start = 0
    # The scatter around earlier levels, which still tells the noise while a new level has few points.
    residuals: list[float] = []
    for end in range(FEWEST_BEFORE + WINDOW, len(logs) + 1):
        split = end - WINDOW
        earlier, latest = logs[max(start, split - _MOST_BEFORE) : max(start, split)], logs[split:end]
        if len(earlier) < (WINDOW if residuals else FEWEST_BEFORE):
            continue
        old, new = median(earlier), median(latest)
        if abs(new - old) <= _SMALLEST:
            continue
        scatter = [*residuals, *(each - old for each in earlier)][-_MOST_BEFORE:]
        # Few points tell the level and the deviation poorly, so they need a larger step.
        unit = _deviation(scatter) * (1 + 0.5 / len(earlier) + (_FEW / len(scatter)) ** 2)
        away = [math.copysign(1, new - old) * (each - old) / unit for each in latest]
        step = median(away)
        # A spike on top of a small step does not count. On a large step, points may scatter in proportion.
        agreeing = [each for each in away if _EACH_BEYOND < each < step + max(_CLIP, step / 2)]
        if len(agreeing) >= _AGREEING and fmean(agreeing) > _MEAN_BEYOND:
            start, residuals = end - _AGREEING, scatter
            yield start


def _deviation(residuals: Sequence[float]) -> float:
    """Estimates the standard deviation without the spikes.

    The median absolute deviation (MAD) picks out the ordinary points, and their own scatter is the steadier estimate.
    """
    rough = _MAD_TO_DEVIATION * median(map(abs, residuals))
    ordinary = [each**2 for each in residuals if abs(each) <= (_CLIP + 1) * rough]
    return max(math.sqrt(fmean(ordinary)), _SMALLEST / 100)


def _best_split(logs: Sequence[float], first: int, rough: int, end: int, changes: Collection[int]) -> int:
    """Returns the position near `rough` at which the new level starts with the best fit."""
    old, new, deviation = _levels(logs[first:rough], logs[rough:end])
    limit = max(_CLIP, abs(new - old) / deviation)
    near = range(max(first + 1, rough - 2 * WINDOW), min(end - _AGREEING, rough + WINDOW) + 1)

    def misfit(split: int) -> float:
        errors = (logs[index] - (new if index >= split else old) for index in near)
        squares = sum(min(abs(each) / deviation, limit) ** 2 for each in errors)
        return squares - _FAVOUR if split in changes else squares

    return min(near, key=misfit)


def _shift(index: int, before: Sequence[float], after: Sequence[float]) -> Shift:
    old, new, deviation = _levels(before, after)
    error = deviation * math.sqrt(1 / len(before) + 1 / len(after))
    return Shift(index, math.exp(old), math.exp(new), is_clear=abs(new - old) > _CLEAR_BEYOND * error)


def _strength(before: Sequence[float], after: Sequence[float]) -> float:
    """Measures a step against the least that stays on record. Below 1, later points have not borne the alarm out."""
    old, new, deviation = _levels(before, after)
    return abs(new - old) / max(_LASTS_BEYOND * deviation, _SMALLEST)


def _levels(before: Sequence[float], after: Sequence[float]) -> tuple[float, float, float]:
    """Returns the median of each stretch, and the deviation around those medians."""
    old, new = median(before), median(after)
    return old, new, _deviation([*(each - old for each in before), *(each - new for each in after)])
