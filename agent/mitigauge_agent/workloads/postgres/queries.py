"""Times one query with psql, in a session of its own."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field, replace
from typing import Literal

from mitigauge_agent.workloads.bench import Bench, describe_failure
from mitigauge_agent.workloads.postgres.server import Server
from mitigauge_core.formats.tools.psql import RESOLUTION_MS, parse_timings
from mitigauge_core.protocol import Measurement, Parameter, Params, Scalar

_LIMIT_HELP = "Seconds after which a query is given up."
TIMING_PARAMETERS = (
    Parameter("samples", "integer", "Timed executions, after one to warm up.", 3, 1, 100, identifies=False, shortest=1),
    Parameter("timeout", "number", _LIMIT_HELP, 1800, 0.001, 7 * 86_400, identifies=False, advanced=True),
)
_ANSWER, _SAMPLE = "== answer", "== sample"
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


def time_query(bench: Bench, server: Server, query: Query, params: Params) -> Measurement:
    count, timeout = int(params["samples"]), float(params["timeout"])
    script = [
        *([f"EXPLAIN (COSTS OFF) {query.text}"] if query.explain else []),
        f"SET statement_timeout = {round(timeout * 1000)};",
        *(rf"\echo {_ANSWER}", rf"\o {_OUTLETS[query.answer]}", query.text, r"\o /dev/null", r"\timing on"),
    ]
    for _ in range(count):
        script += [rf"\echo {_SAMPLE}", query.text]
    bench.monitor.doing(f"query {query.name}")
    with bench.monitor.timed():
        psql = bench.start(server.psql(query.variables), measured=True, stdin="\n".join(script))
        output = bench.wait(psql, (count + 1) * timeout * query.text.count(";") + 60)

    result = Measurement("time", "ms", "lower", [], {"query": query.name}, resolution=RESOLUTION_MS)
    plan, _, rest = output.partition(_ANSWER)
    rows, *times = rest.split(_SAMPLE)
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


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
