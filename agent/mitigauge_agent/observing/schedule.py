"""Decides when an observation's windows are open, so that they cost the workload less than 1%.

Time is cut into stretches, and each has one window, which stands for it. While counting is cheap, a window fills its
stretch. Otherwise it is short and lies at a random place, and the stretch is long enough to pay for it.
"""

from __future__ import annotations

import random
from typing import NamedTuple

# The share of its time that a workload may lose. The savings at the start add a third at most.
BUDGET = 0.005
# Most timers have a period that divides this. A window then holds as many of their bursts wherever it lies.
WINDOW_SECONDS = 0.1
_SHORTEST_WINDOW_SECONDS = 0.002
# Windows cannot follow each other more closely, since each takes some 50 ms to close.
_SHORTEST_STRETCH_SECONDS = 0.2
# After this, the groups are chosen afresh.
_LONGEST_WINDOW_SECONDS = 5.0
_MOST_SAVED_SECONDS = 10.0
# The weight of the newest stretch in the expected slowdown.
_NEWEST = 0.3


class Stretch(NamedTuple):
    seconds: float
    # When its window opens, from the start of the stretch, and how long it stays open.
    offset: float
    window: float

    @property
    def is_filled(self) -> bool:
        return self.window == self.seconds


class Schedule:
    """Keeps the account of what windows have cost, in seconds that the workload lost."""

    def __init__(self, seconds: float, chance: random.Random | None = None) -> None:
        self._chance = chance or random.Random()
        self._savings = self._most_savings = BUDGET * min(seconds / 3, _MOST_SAVED_SECONDS)
        self._slowdown: float | None = None
        self._overhead = 0.0

    def next_stretch(self, seconds_left: float) -> Stretch:
        slowdown = self._slowdown or 0.0
        if slowdown + self._overhead / _LONGEST_WINDOW_SECONDS < BUDGET and self._savings > self._most_savings / 2:
            length = seconds_left if seconds_left < 1.2 * _LONGEST_WINDOW_SECONDS else _LONGEST_WINDOW_SECONDS
            return Stretch(length, 0, length)
        debt = max(-self._savings, 0)
        length = max((slowdown * WINDOW_SECONDS + self._overhead + debt) / BUDGET, _SHORTEST_STRETCH_SECONDS)
        if seconds_left < 2 * length:
            length = seconds_left
        affordable = (self._savings + BUDGET * length - self._overhead) / max(slowdown, BUDGET / 100)
        window = min(max(affordable, _SHORTEST_WINDOW_SECONDS), WINDOW_SECONDS, length)
        return Stretch(length, self._chance.uniform(0, length - window), window)

    def can_go_on(self, lost_seconds: float, seconds: float) -> bool:
        """Says whether a window that fills its stretch may stay open, after a step that cost so much."""
        self._pay(lost_seconds, seconds)
        return self._savings > 0

    def settle(self, slowdown: float, window_seconds: float, overhead: float, seconds: float) -> None:
        """Pays for a stretch of `seconds`, but for the steps that are paid. `overhead` is for opening and closing."""
        self._pay(slowdown * window_seconds + overhead, seconds)
        earlier = slowdown if self._slowdown is None else self._slowdown
        # One quiet window between bursts must not make counting look cheap.
        self._slowdown = max(slowdown, _NEWEST * slowdown + (1 - _NEWEST) * earlier)
        self._overhead = overhead

    def _pay(self, lost_seconds: float, seconds: float) -> None:
        self._savings = min(self._savings + BUDGET * seconds - lost_seconds, self._most_savings)
