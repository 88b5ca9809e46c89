"""Times queries with psql, each in a session of its own."""

from __future__ import annotations

import contextlib
import hashlib
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from mitigauge_agent.host.children import Child
from mitigauge_agent.host.freezer import Freezer
from mitigauge_agent.workloads.bench import Bench, describe_failure
from mitigauge_agent.workloads.postgres.datasets import WORKING_COPY
from mitigauge_agent.workloads.postgres.server import Server, serves_a_client
from mitigauge_agent.workloads.slices import Pause, Slices
from mitigauge_core.formats.tools.psql import RESOLUTION_MS, parse_timings
from mitigauge_core.protocol import Measurement, Parameter, Params, Scalar

_LIMIT_HELP = "Seconds after which a query is given up."
TIMING_PARAMETERS = (
    Parameter(
        "samples",
        "integer",
        "Timed executions, after one to warm up.",
        3,
        1,
        100,
        identifies=False,
        shortest=1,
        when_sliced=2,
    ),
    Parameter("timeout", "number", _LIMIT_HELP, 1800, 0.001, 7 * 86_400, identifies=False, advanced=True),
)
_ANSWER, _SAMPLE = "== answer", "== sample"
_PROMPT = "== next?"
_WAIT_FOR_TURN = rf"\prompt '{_PROMPT}' mitigauge_turn"
# A query is held still only if its first execution took this many slices, with the start of its session.
_SHORTEST_HELD = 6
_MOST_TIMEOUT_MS = 2**31 - 1
# Where the first execution's rows go. Only what psql prints leaves the machine.
_OUTLETS = {"shown": "", "digest": "| sort | cksum", "ignored": "/dev/null"}


@dataclass(frozen=True)
class Query:
    name: Scalar
    # One statement or more, whose times add up.
    text: str
    explain: bool = True
    answer: Literal["shown", "digest", "ignored"] = "shown"
    variables: Params = field(default_factory=dict)
    # Whether it only computes. A wait for a lock or a timer would pass while the query is held still.
    never_waits: bool = False


def time_queries(bench: Bench, server: Server, queries: Iterable[Query], params: Params) -> Slices[list[Measurement]]:
    measurements = []
    for query in queries:
        measurements.append((yield from _time_query(bench, server, query, params)))
        yield Pause.MEET
    return measurements


def _time_query(bench: Bench, server: Server, query: Query, params: Params) -> Slices[Measurement]:
    count, timeout = int(params["samples"]), float(params["timeout"])
    is_held = bench.place.sliced and query.never_waits
    # A query that is held still lives through the other trials' slices too.
    patience = timeout * (bench.place.trials if is_held else 1)
    limit = (count + 1) * patience * query.text.count(";") + 60
    script = [
        *([f"EXPLAIN (COSTS OFF) {query.text}"] if query.explain else []),
        f"SET statement_timeout = {round(timeout * 1000)};",
        *(rf"\echo {_ANSWER}", rf"\o {_OUTLETS[query.answer]}", query.text, r"\o /dev/null"),
        *(f"SET statement_timeout = {min(round(patience * 1000), _MOST_TIMEOUT_MS)};", r"\timing on"),
    ]
    for _ in range(count):
        script += [*([_WAIT_FOR_TURN] if bench.place.sliced else []), rf"\echo {_SAMPLE}", query.text]
    bench.monitor.doing(f"query {query.name}")
    held_times: list[float] = []
    with bench.monitor.timed():
        if bench.place.sliced:
            psql, held_times = yield from _take_turns(bench, server, query, script, count, limit)
        else:
            psql = bench.start(server.psql(query.variables), measured=True, stdin="\n".join(script))
        output = bench.wait(psql, limit).replace(_PROMPT, "")
    psql.close()

    result = Measurement("time", "ms", "lower", [], {"query": query.name}, resolution=RESOLUTION_MS)
    plan, _, rest = output.partition(_ANSWER)
    rows, *times = rest.split(_SAMPLE)
    if held_times:  # psql's clock ran on while the query was held still
        times = [f"\nTime: {1000 * seconds:.3f} ms" for seconds in held_times[: len(times)]]
    samples = [round(sum(parse_timings(each)), 3) for each in times]
    if psql.popen.returncode == 0 and len(samples) == count:
        # Sorted, since rows that tie in a query's order may come in any.
        answer = sorted(rows.strip("\n").splitlines())
        example = f", such as {answer[0]}" if answer else ""
        shown = f"{len(answer)} rows{example}" if query.answer == "shown" else ""
        bench.keep(f"Query {query.name}:\n{plan}{shown}{''.join(each.rstrip() for each in times)}")
        digest = None if query.answer == "ignored" else _digest("\n".join(answer))
        return replace(result, samples=samples, answer=digest, plan=_digest(plan) if query.explain else None)
    bench.keep(f"Query {query.name}:\n{output}")
    server.wait_until_ready()  # a backend that was killed, as for lack of memory, restarts the server
    if "due to statement timeout" in output:
        return replace(result, status="timed-out", problem=f"Query {query.name} timed out after {timeout:g} s.")
    return replace(result, status="failed", problem=f"Query {query.name} failed: {describe_failure(psql, output)}")


def _take_turns(
    bench: Bench, server: Server, query: Query, script: list[str], count: int, limit: float
) -> Slices[tuple[Child, list[float]]]:
    """Runs the script, whose samples start together with the other trials'.

    A query that never waits, and fills several slices, is held still between them. Each sample's seconds are then
    returned, and otherwise none, since psql's own times are right.
    """
    place, prompt, file = bench.place, _PROMPT.encode(), f"{bench.place.own(WORKING_COPY)}/query.sql"
    bench.write(file, "\n".join([*script, _WAIT_FOR_TURN, ""]))
    freezer, started = Freezer(server.postmaster), time.monotonic()
    psql = bench.start([*server.psql(query.variables), "-f", file], measured=True, stdin=None, piped=True)
    bench.listen(psql, prompt, limit)
    is_long = place.agree(f"query {query.name}", time.monotonic() - started) > _SHORTEST_HELD * place.slice_seconds
    if query.never_waits:
        _pin_backend(bench, freezer)
    times = []
    for _ in range(count):
        yield Pause.MEET
        psql.answer()
        if query.never_waits and is_long:
            times.append((yield from _in_slices(bench, psql, freezer, limit)))
        else:
            bench.listen(psql, prompt, limit)
    yield Pause.MEET
    psql.answer()
    bench.listen(psql, prompt, limit)
    return psql, times


def _in_slices(bench: Bench, psql: Child, freezer: Freezer, limit: float) -> Slices[float]:
    """Lets a query that has just begun run to its end, and returns the seconds for which it ran."""
    before = freezer.seconds_run
    try:
        while freezer.seconds_run - before < limit:
            with freezer.running():
                has_ended = psql.listen(_PROMPT.encode(), bench.place.slice_seconds)
            if has_ended:
                return freezer.seconds_run - before
            yield Pause.SLICE
    finally:
        freezer.thaw()
    bench.give_up(psql, limit)


def _pin_backend(bench: Bench, freezer: Freezer) -> None:
    """Pins the session's own process. Its parallel workers come from the server, and so may use any CPU."""
    if cpus := bench.place.pin_alone():
        for pid in filter(serves_a_client, freezer.serving()):
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(pid, cpus)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
