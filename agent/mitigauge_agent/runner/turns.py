"""Lets the trials of a round take turns in short slices, in a random order, so that all meet the same noise."""

from __future__ import annotations

import random
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from mitigauge_agent.state.conditions import usage_of, used_by_children
from mitigauge_agent.switches.base import Launch
from mitigauge_agent.workloads.base import Measured, Sliced, Workload
from mitigauge_agent.workloads.bench import Bench, Monitor
from mitigauge_agent.workloads.slices import SLICE_SECONDS, Pause, Slices
from mitigauge_core.errors import Cancelled, StateMismatch, WorkloadError
from mitigauge_core.formats.base import FormatError
from mitigauge_core.protocol import Usage

# Under STIBP each change of turn empties the branch predictors. Longer slices keep that from passing for a cost.
_SLICE_SECONDS_WITH_FLUSHES = 0.02
# Pinning must leave at least this share of the context switches, for each second of CPU time.
_SWITCHES_KEPT = 2 / 3


class Contender:
    """One trial's execution of a workload, which runs only when it is given a turn. A fault ends it alone."""

    def __init__(self, workload: Workload, bench: Bench) -> None:
        self.workload = workload
        self.bench = bench
        self.measured: Measured | None = None
        self.fault: Exception | None = None
        # Where it has paused, or None if it has ended.
        self.pause: Pause | None = Pause.SLICE
        # These two count only its own turns.
        self.seconds = 0.0
        self._used: Sequence[float] = [0.0 for _ in used_by_children()]
        self._slices = self._measure()

    @property
    def usage(self) -> Usage:
        return usage_of(self._used)

    @contextmanager
    def timed(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.seconds += time.monotonic() - started

    def set_up(self) -> None:
        self._attempt(lambda: self.workload.set_up(self.bench))

    def take_turn(self) -> None:
        def go_on() -> None:
            self.pause = next(self._slices, None)

        before = used_by_children()
        self._attempt(go_on)
        self._used = [so_far + now - then for so_far, now, then in zip(self._used, used_by_children(), before)]

    def give_up(self) -> None:
        """Unwinds the workload wherever it has paused. It does nothing to one that has ended."""
        self._slices.close()

    def _attempt(self, step: Callable[[], None]) -> None:
        with self.timed():
            self.fault = fault_of(self.bench, step)
            if self.fault:
                self.pause = None
                self.bench.end_own_children()

    def _measure(self) -> Slices[None]:
        if isinstance(self.workload, Sliced) and self.bench.place.sliced:
            self.measured = yield from self.workload.slices(self.bench)
        else:
            self.measured = self.workload.measure(self.bench)
        self.bench.evidence.require_complete()


def take_turns(contenders: Sequence[Contender], monitor: Monitor) -> None:
    """Gives each contender a turn, in a new random order each time, until all have ended."""
    while alive := [each for each in contenders if each.pause]:
        ready = [each for each in alive if each.pause is Pause.SLICE]
        if not ready:
            for each in alive:
                each.pause = Pause.SLICE
            continue
        monitor.pulse()
        for each in random.sample(ready, len(ready)):
            each.take_turn()


def slice_seconds(launches: Iterable[Launch]) -> float:
    return _SLICE_SECONDS_WITH_FLUSHES if any(each.flushes_predictors for each in launches) else SLICE_SECONDS


def keeps_switches(free: Usage, pinned: Usage) -> bool:
    """Says whether pinning leaves a workload its context switches, which are what several mitigations tax."""

    def rate(usage: Usage) -> float:
        switches = usage.voluntary_switches + usage.involuntary_switches
        return switches / max(usage.user_seconds + usage.system_seconds, 1e-3)

    return rate(pinned) >= _SWITCHES_KEPT * rate(free)


def fault_of(bench: Bench, step: Callable[[], None]) -> Exception | None:
    """Runs a step of a workload, and returns its fault if it had one."""
    try:
        step()
    except Cancelled:
        raise
    except (WorkloadError, FormatError, StateMismatch) as fault:
        return fault
    except Exception as fault:
        bench.keep(traceback.format_exc())
        return WorkloadError(f"The agent met an error of its own: {fault!r}")
    return None
