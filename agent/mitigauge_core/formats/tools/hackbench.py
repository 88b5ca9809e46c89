"""Reads the output of hackbench, classic or from rt-tests, and of its relatives in `perf bench`."""

from dataclasses import replace
from typing import Optional

from mitigauge_core.formats.parsed import FailedRun, ParsedFile, ParsedResult
from mitigauge_core.formats.parsing.figures import Figure, measured, parsed_log, told_apart
from mitigauge_core.formats.parsing.log_blocks import COUNT, NUMBER, Block, Fields, LinePatterns, as_cause, tidy_lines
from mitigauge_core.protocol import Params

_SECONDS = r"[0-9]{1,10}[.,][0-9]{3}"
_LINES = LinePatterns(
    rf"Running in (?P<mode>process|thread)(?:ed)? mode with (?P<groups>{COUNT}) groups using (?P<fds>{COUNT}) file",
    rf"Running with (?P<groups>{COUNT})\*(?P<fds>{COUNT}) \(== ",
    rf"Each sender will pass (?P<loops>{COUNT}) messages of (?P<bytes>{COUNT}) bytes",
    rf"Time: (?P<time>{_SECONDS})$",
    # rt-tests still prints a time after these.
    r"(?P<error>(?:\^C)?Signal [0-9]+ caught.*|[0-9]+ children started\. Expected.*|No measurements available"
    r"|[\w:() \[\]']{1,60} \(error: .*\))",
    r"# Running '?(?P<benchmark>\w{1,40}/[\w-]{1,40})'? benchmark",
    rf"# (?P<senders>{COUNT}) sender and receiver (?P<perf_mode>process|thread)",
    rf"# (?P<perf_groups>{COUNT}) groups == ",
    rf"# Executed (?P<operations>{COUNT}) pipe operations between two (?P<perf_mode>process|thread)",
    r"# Executed (?P<operations>[0-9][0-9,.]{0,20}) \w+\(\) calls",
    rf"Total time: ?(?P<total>{_SECONDS}) (?:\[sec\]|sec)",
    rf"(?P<latency>{NUMBER}) usecs/op",
    rf"(?P<rate>{COUNT}) ops/sec",
    r"(?:.{0,200}?[ /])?(?:hackbench|perf bench sched messaging)(?P<arguments>(?: -[-\w=]+| [0-9]+| process| thread)*)"
    r"(?: ?[|>;].*)?$",
)
_PARAMETERS = {
    **{name: name for name in ("mode", "groups", "fds", "loops", "bytes", "senders")},
    **{"perf_mode": "mode", "perf_groups": "groups"},
}
_PERF_BENCHMARKS = ("sched/messaging", "sched/pipe", "syscall/")


def recognises(excerpt: str) -> bool:
    found = _LINES.names_in(excerpt)
    if found == {"time"}:
        # Other programs print such a line too, but not only that.
        return all("time" in _LINES.fields(line) for _, line in tidy_lines(excerpt))
    return (
        bool(found & {"groups", "senders"})
        or {"arguments", "time"} <= found
        or ("benchmark" in found and bool(_runs(excerpt)))
    )


def parse(text: str) -> ParsedFile:
    labelled: list[tuple[ParsedResult, Optional[str]]] = []
    failed_runs = []
    for run in _runs(text):
        figures = _figures(run)
        if failure := _failure(run):
            failed_runs.append(replace(failure, printed=figures))
        else:
            labelled += [(figure, run.get("arguments")) for figure in figures]
    # Neither tool prints whether it used pipes or sockets.
    return parsed_log("hackbench", told_apart(labelled, "arguments"), failed_runs)


def _runs(text: str) -> list[Block]:
    runs: list[Block] = []
    typed: Fields = {}
    for line, fields in _LINES.scan(text):
        if "arguments" in fields:
            typed = {"arguments": fields["arguments"].strip() or "none"}
            continue
        if not runs or _begins_run(runs[-1], fields):
            runs.append(Block(line))
            runs[-1].add(line, typed)
        runs[-1].add(line, fields)
    runs = [run for run in runs if run.has(("benchmark", "groups", "senders", "time"))]
    # Beside runs with a heading, a lone time is another program's.
    headed = [run for run in runs if run.has(("benchmark", "groups", "senders"))]
    return [run for run in headed or runs if run.fields.get("benchmark", "syscall/").startswith(_PERF_BENCHMARKS)]


def _begins_run(run: Block, fields: Fields) -> bool:
    if "error" in fields:
        return run.has(("time", "total"))
    return "benchmark" in fields or "groups" in fields or run.has(fields)


def _failure(run: Block) -> Optional[FailedRun]:
    if "error" in run:
        return FailedRun(run.lines["error"], as_cause("The run was interrupted or failed", run["error"]))
    if not run.has(("time", "total")):
        return FailedRun(run.line, "The run started, but printed no time.")
    return None


def _figures(run: Block) -> list[ParsedResult]:
    benchmark = run.get("benchmark") or ("sched/messaging" if "senders" in run else None)
    params: Params = {name: run[printed] for printed, name in _PARAMETERS.items() if printed in run}
    if "operations" in run:
        params["operations"] = int("".join(filter(str.isdigit, run["operations"])))
    workload = f"perf-bench-{benchmark.replace('/', '-')}" if benchmark else "hackbench"
    result = ParsedResult(run.line, workload=workload, params=params)
    # Where it is printed, the time for one operation has more digits than the total.
    metrics = {
        "latency": ("latency", "us"),
        "time": ("time", "s"),
        "total": ("time", "s"),
        "rate": ("operations", "1/s"),
    }
    printed = [name for name in metrics if name in run]
    return [measured(result, *metrics[name], Figure.read(run[name]), name == printed[0]) for name in printed]
