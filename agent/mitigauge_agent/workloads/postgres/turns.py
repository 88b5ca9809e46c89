"""Lets the executions of one query take turns with those of the round's other trials."""

from __future__ import annotations

import contextlib
import math
import os
import time

from mitigauge_agent.host.children import Child
from mitigauge_agent.host.freezer import Freezer
from mitigauge_agent.workloads.bench import Bench, Command
from mitigauge_agent.workloads.postgres.datasets import WORKING_COPY
from mitigauge_agent.workloads.postgres.server import Server, serves_a_client
from mitigauge_agent.workloads.slices import Pause, Slices

PROMPT = "== next?"
_WAIT_FOR_TURN = rf"\prompt '{PROMPT}' mitigauge_turn"
# A query is held still between slices only if its first execution filled this many.
_SHORTEST_HELD = 4
# One execution of a short query says little, so it is repeated until a sample has about this many seconds.
_SAMPLE_SECONDS, _MOST_REPEATS = 0.1, 20
# A query too short to be held would always start on another server's caches and predictors, which hides a tenth of a
# cost. So its turn has one untimed execution, and then this many.
_TIMED_IN_A_SHORT_TURN = 2


class TurnTaker:
    """One trial's session of psql, whose executions start together with the other trials'."""

    def __init__(self, bench: Bench, server: Server, never_waits: bool, limit: float) -> None:
        self._bench, self._never_waits, self._limit = bench, never_waits, limit
        self._freezer = Freezer(server.postmaster)
        # The executions that make one sample.
        self.repeats = 1
        # The time of each execution if they were held still. Otherwise psql's own times are right.
        self.held_seconds: list[float] = []

    def run(
        self, name: str, command: Command, warm_up: list[str], execution: tuple[str, str], samples: int
    ) -> Slices[Child]:
        """Runs the warm-up and the executions. The warm-up takes turns too, or the last would leave warmer caches."""
        marker, query = execution
        bench, place = self._bench, self._bench.place
        first, rest = (f"{place.own(WORKING_COPY)}/{file}.sql" for file in ("warm-up", "executions"))
        bench.write(first, "\n".join([_WAIT_FOR_TURN, *warm_up, _WAIT_FOR_TURN, ""]))
        psql = bench.start([*command, "-f", first, "-f", rest], measured=True, stdin=None, piped=True)
        bench.listen(psql, PROMPT.encode(), self._limit)
        if self._never_waits:
            self._pin_backend()
        seconds = yield from self._execute(psql, held=self._never_waits)
        if psql.output().endswith(PROMPT):  # one that has failed says nothing of how long the query takes
            place.agree(f"query {name}", seconds)
        yield Pause.MEET
        seconds = place.agreed.get(f"query {name}", _SAMPLE_SECONDS)
        is_short = seconds <= _SHORTEST_HELD * place.slice_seconds
        is_held = self._never_waits and not is_short
        untimed, timed = (1, _TIMED_IN_A_SHORT_TURN) if is_short else (0, 1)
        turns = math.ceil(min(_SAMPLE_SECONDS / seconds, _MOST_REPEATS) / (untimed + timed))
        self.repeats = turns * timed
        turn = [*untimed * [r"\timing off", query, r"\timing on"], *timed * [marker, query], _WAIT_FOR_TURN, ""]
        bench.write(rest, samples * turns * "\n".join(turn))
        for _ in range(samples * turns):
            seconds = yield from self._execute(psql, is_held)
            if is_held:
                self.held_seconds.append(seconds)
        yield Pause.MEET
        psql.answer()
        bench.listen(psql, PROMPT.encode(), self._limit)
        return psql

    def _execute(self, psql: Child, held: bool) -> Slices[float]:
        """Lets psql go on to its next prompt, and returns the seconds for which it ran."""
        freezer, before = self._freezer, self._freezer.seconds_run
        yield Pause.MEET
        if not held:
            started = time.perf_counter()
            psql.answer()
            self._bench.listen(psql, PROMPT.encode(), self._limit)
            return time.perf_counter() - started
        try:
            freezer.freeze()  # or it could get ahead before the clock starts
            psql.answer()
            while freezer.seconds_run - before < self._limit:
                with freezer.running():
                    has_ended = psql.listen(PROMPT.encode(), self._bench.place.slice_seconds)
                if has_ended:
                    return freezer.seconds_run - before
                yield Pause.SLICE
        finally:
            freezer.thaw()
        self._bench.give_up(psql, self._limit)

    def _pin_backend(self) -> None:
        """Pins the session's own process. Its parallel workers come from the server, and so may use any of its CPUs."""
        if cpus := self._bench.place.pin_alone():
            for pid in filter(serves_a_client, self._freezer.serving()):
                with contextlib.suppress(ProcessLookupError):
                    os.sched_setaffinity(pid, cpus)
