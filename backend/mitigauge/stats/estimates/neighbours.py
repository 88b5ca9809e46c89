"""Estimates how much a setting changes a load's CPU time, from the calibrated loads that are most like it.

Each of those gives a price for an entry into the kernel. Prices differ several times over, because the time to fill the
TLB again depends on a working set that no counter shows. So the estimate runs from the lowest price to the highest.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mitigauge.stats.estimates.load import Load

# One more load of their kind lies between the lowest and the highest of nine in 8 cases of 10.
NEIGHBOURS = 9
# A rate may lie this many times beyond the calibrated ones, since two counts of one load differ too.
_SLACK = 1.25
_LEAST_GROWTH = 0.25
# An event that makes up less than this part of the entries needs no calibration.
_MINOR_SHARE = 0.05
Outside = Literal["too-often", "too-seldom", "context-switches", "page-faults", "vm-exits"]
_SHARES: tuple[Outside, ...] = ("context-switches", "page-faults", "vm-exits")


@dataclass(frozen=True)
class Span:
    low: float
    high: float

    def times(self, factor: float) -> "Span":
        return Span(self.low * factor, self.high * factor)

    def __add__(self, other: "Span") -> "Span":
        return Span(self.low + other.low, self.high + other.high)


@dataclass(frozen=True)
class Calibrated:
    """A measured load, and the CPU time that the protected side takes more, as a part of the time at these rates."""

    load: Load
    extra: float
    interval: Span


def estimate_extras(
    calibrated: Sequence[Calibrated], loads: Sequence[Load], doubts: Sequence[float] = (0,)
) -> list[Span | Outside]:
    """Gives each load's extra time, or says how it lies outside the calibration, which needs `NEIGHBOURS` loads.

    `doubts` has the share by which each load's rate of entries may be off.
    """
    known, asked = (np.array([astuple(each) for each in own]) for own in ([each.load for each in calibrated], loads))
    distances = np.linalg.norm(_place(asked)[:, None] - _place(known)[None], axis=2)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :NEIGHBOURS]
    measured = np.array([(each.extra, each.interval.low, each.interval.high) for each in calibrated])
    growth = _growth(known[:, 0], measured)
    scales = (asked[:, :1] / known[nearest, 0]) ** growth
    extras, lows, highs = (figure[nearest] * scales for figure in measured.T)
    # The scatter shows each load's own noise, but not what one boot does to all of them. The intervals do.
    low = np.minimum(extras.min(axis=1), np.median(lows, axis=1))
    high = np.maximum(extras.max(axis=1), np.median(highs, axis=1))
    # The errors of the price and of the rate are independent, so they add up as squares.
    middle = np.median(extras, axis=1)
    low, high = (
        middle + sign * np.hypot(end - middle, growth * middle * doubts) for sign, end in ((-1, low), (1, high))
    )
    # No load loses more than one that does nothing but enter the kernel.
    ends = np.clip([low, high], 0, max(measured[:, 2].max(), 0)).T.tolist()
    return [outside or Span(*span) for outside, span in zip(_outside(known, asked), ends, strict=True)]


def _growth(entries: NDArray[np.float64], measured: NDArray[np.float64]) -> float:
    """Gives the power of the rate with which costs grow, as the median slope between those that are proven.

    It is 1 for a fixed price. It is less if the TLB is emptied, since frequent entries leave less to fill again.
    """
    is_proven = measured[:, 1] > 0
    rates, extras = (np.subtract.outer(*[np.log(each[is_proven])] * 2) for each in (entries, measured[:, 0]))
    apart = rates > 0
    if is_proven.sum() < NEIGHBOURS or not apart.any():
        return 1.0
    return float(np.clip(np.median(extras[apart] / rates[apart]), _LEAST_GROWTH, 1))


def _place(loads: NDArray[np.float64]) -> NDArray[np.float64]:
    """Places loads so that alike ones lie close. A doubled rate counts as much as 0.7 of a share."""
    return np.column_stack([np.log(loads[:, 0]), 2 * loads[:, 1], loads[:, 2:]])


def _outside(known: NDArray[np.float64], asked: NDArray[np.float64]) -> list[Outside | None]:
    most_shares = np.maximum(known[:, 1:4].max(axis=0) * _SLACK, _MINOR_SHARE)
    checks: list[tuple[Outside, NDArray[np.bool_]]] = [
        *zip(_SHARES, (asked[:, 1:4] > most_shares).T, strict=True),
        ("too-often", asked[:, 0] > known[:, 0].max() * _SLACK),
        ("too-seldom", asked[:, 0] < known[:, 0].min() / _SLACK),
    ]
    return [next((name for name, fails in checks if fails[index]), None) for index in range(len(asked))]
