"""Adds up windows into rates for a whole time."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping

from mitigauge_agent.observing.totals import Counts
from mitigauge_agent.observing.windows import MACHINE

_FEWEST_FOR_AN_ERROR = 3


class Tally:
    """Lets each window stand for a stretch of time, so that quiet times weigh no more for being counted more."""

    def __init__(self) -> None:
        self._events: dict[str, Counts] = defaultdict(lambda: defaultdict(float))
        self._seconds = 0.0
        # The machine's rate of system calls in each window that did not fill its stretch, and its weight in the error.
        self._samples: list[tuple[float, float]] = []

    def add(self, rates: Mapping[str, Counts], seconds: float, unseen_seconds: float = 0) -> None:
        """Adds a window's rates by scope, for a stretch of `seconds` of which it missed `unseen_seconds`."""
        self._seconds += seconds
        for scope, each in rates.items():
            for name, rate in each.items():
                self._events[scope][name] += rate * seconds
        if unseen_seconds > 0:
            self._samples.append((rates[MACHINE]["syscalls"], seconds * unseen_seconds))

    def rates(self, scope: str = MACHINE) -> Counts:
        events = self._events.get(scope, {}) if self._seconds else {}
        return {name: count / self._seconds for name, count in events.items()}

    def error(self) -> float | None:
        """Returns the standard error of the machine's system calls as a share of them, or None with too few windows."""
        count, mean = len(self._samples), self.rates().get("syscalls")
        if not mean or 0 < count < _FEWEST_FOR_AN_ERROR:
            return None
        # The spread is pooled, since a long stretch whose one window met a usual moment is no surer for that.
        spread = sum((rate - mean) ** 2 for rate, _ in self._samples) / max(count - 1, 1)
        return math.sqrt(spread * sum(weight for _, weight in self._samples)) / (mean * self._seconds)
