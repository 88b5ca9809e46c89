"""Times queries with psql, each in a session of its own."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Literal

from mitigauge_agent.workloads.bench import Bench, describe_failure
from mitigauge_agent.workloads.postgres.server import Server
from mitigauge_agent.workloads.postgres.turns import PROMPT, TurnTaker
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
        f"SET statement_timeout = {min(round(patience * 1000), _MOST_TIMEOUT_MS)};",
        *(rf"\echo {_ANSWER}", rf"\o {_OUTLETS[query.answer]}", query.text, r"\o /dev/null"),
        r"\timing on",
    ]
    bench.monitor.doing(f"query {query.name}")
    with bench.monitor.timed():
        execution = (rf"\echo {_SAMPLE}", query.text)
        if bench.place.sliced:
            session = TurnTaker(bench, server, query.never_waits, limit)
            psql = yield from session.run(str(query.name), server.psql(query.variables), script, execution, count)
            repeats, held_times = session.repeats, session.held_seconds
        else:
            psql = bench.start(
                server.psql(query.variables), measured=True, stdin="\n".join([*script, *count * execution])
            )
            repeats, held_times = 1, []
        output = bench.wait(psql, limit).replace(PROMPT, "")
    psql.close()

    result = Measurement("time", "ms", "lower", [], {"query": query.name}, resolution=RESOLUTION_MS)
    plan, _, rest = output.partition(_ANSWER)
    rows, *times = rest.split(_SAMPLE)
    if held_times:  # psql's clock ran on while the query was held still
        times = [f"\nTime: {1000 * seconds:.3f} ms" for seconds in held_times[: len(times)]]
    executions = [sum(parse_timings(each)) for each in times]
    samples = [round(fmean(executions[at : at + repeats]), 3) for at in range(0, len(executions), repeats)]
    if psql.popen.returncode == 0 and len(executions) == count * repeats:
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


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
