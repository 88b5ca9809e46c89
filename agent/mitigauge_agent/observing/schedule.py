"""Decides when an observation's windows are open, so that they cost the workload less than 1%.

Time is cut into stretches, and each has one window, which stands for it. While counting is cheap, a window fills its
stretch. Otherwise it is short and lies at a random place, and the stretch is long enough to pay for it.
"""

from __future__ import annotations

import random
from typing import NamedTuple

# The share of its time that a workload may lose. The savings at the start add a fifth at most.
BUDGET = 0.005
# Most timers have a period that divides this. A window then holds as many of their bursts wherever it lies.
WINDOW_SECONDS = 0.1
# An open window is read in steps that double, so that it is closed soon if it costs too much.
FIRST_STEP_SECONDS, _LONGEST_STEP_SECONDS = 0.002, 0.05
# Windows cannot follow each other more closely, since each takes some 50 ms to close.
_SHORTEST_STRETCH_SECONDS = 0.2
# After this, the groups are chosen afresh.
_LONGEST_WINDOW_SECONDS = 5.0
_MOST_SAVED_SECONDS = 10.0
# A debt is paid off over this time, so that the windows stay evenly spread.
_REPAYING_SECONDS = 60.0
# The usual slowdown is a running mean of about so many windows.
_REMEMBERED_WINDOWS = 20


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
        self._savings = self._most_savings = BUDGET * min(seconds / 5, _MOST_SAVED_SECONDS)
        # What the present window may spend before the time around it has paid.
        self._advance = 0.0
        self._last_slowdown = self._overhead = 0.0
        # These two leave out the windows that were cut short.
        self._usual_slowdown, self._windows = 0.0, 0

    def next_stretch(self, seconds_left: float) -> Stretch:
        is_cheap = max(self._last_slowdown, self._usual_slowdown) + self._overhead / _LONGEST_WINDOW_SECONDS < BUDGET
        if is_cheap and self._savings > self._most_savings / 2:
            self._advance = 0.0
            length = seconds_left if seconds_left < 1.2 * _LONGEST_WINDOW_SECONDS else _LONGEST_WINDOW_SECONDS
            return Stretch(length, 0, length)
        cost = (self._usual_slowdown if self._windows else self._last_slowdown) * WINDOW_SECONDS + self._overhead
        income = max(BUDGET + min(self._savings, 0) / min(seconds_left, _REPAYING_SECONDS), BUDGET / 100)
        length = max(cost / income, _SHORTEST_STRETCH_SECONDS)
        if seconds_left < 2.5 * length:
            length = seconds_left
        # Cutting a window short for a burst overstates the rate. So it may spend all that the rest of the time earns.
        self._advance = BUDGET * seconds_left - self._overhead
        window = min(WINDOW_SECONDS, length)
        return Stretch(length, self._chance.uniform(0, length - window), window)

    def next_step(self, lost_seconds: float, seconds: float) -> float | None:
        """Pays for a step of the open window. Returns the length of the next, or None if the window must close."""
        self._pay(lost_seconds, seconds)
        affordable = (self._savings + self._advance) * seconds / max(lost_seconds, 1e-9)
        step = min(2 * max(seconds, FIRST_STEP_SECONDS), _LONGEST_STEP_SECONDS, affordable)
        return step if step >= FIRST_STEP_SECONDS else None

    def settle(self, slowdown: float, window_seconds: float, overhead: float, seconds: float) -> None:
        """Ends a stretch of `seconds`, whose window has cost `overhead` to open and to close."""
        self._pay(overhead, seconds - window_seconds)
        self._last_slowdown, self._overhead = slowdown, overhead
        # A window that a burst has cut short says little of the usual cost.
        if window_seconds >= 0.9 * WINDOW_SECONDS:
            self._windows += 1
            self._usual_slowdown += (slowdown - self._usual_slowdown) / min(self._windows, _REMEMBERED_WINDOWS)

    def _pay(self, lost_seconds: float, seconds: float) -> None:
        self._savings = min(self._savings + BUDGET * seconds - lost_seconds, self._most_savings)
