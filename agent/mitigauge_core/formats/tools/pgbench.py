"""Reads pgbench's report, from version 9.0 on, with its standard error mixed in."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsed import FailedRun, ParsedFile, ParsedResult
from mitigauge_core.formats.parsing.figures import Figure, measured, parsed_log, shortened
from mitigauge_core.formats.parsing.log_blocks import COUNT, NUMBER, Block, Fields, LinePatterns, as_cause
from mitigauge_core.protocol import Caution, Params

_LINES = LinePatterns(
    r"pgbench \((?P<banner>[0-9][\w.]*)",
    r"pgbench \(PostgreSQL\) (?P<version>[0-9][\w.]*)",
    # Up to version 11 an aborted run exits with 0, and in every version it can print a plausible tps.
    r"(?P<aborted>.*[Cc]lient [0-9]+ (?:script [0-9]+ )?aborted.*)",
    r"(?P<incomplete>.*Run was aborted.*)",
    r"(?P<vacuum>starting vacuum\.\.\.)",
    rf"(?P<progress>progress: {NUMBER} s, {NUMBER} tps)",
    r'(?P<refused>(?:pgbench: error: )?[Cc]onnection to database ".*" failed.*)',
    r"(?P<error>pgbench: (?:error|fatal): .*)",
    r"transaction type: (?P<type>.+)",
    rf"scaling factor: (?P<scale>{COUNT})$",
    r"partition method: (?P<partition_method>\w+)",
    rf"partitions: (?P<partitions>{COUNT})$",
    r"query mode: (?P<protocol>\w+)",
    rf"number of clients: (?P<clients>{COUNT})$",
    rf"number of threads: (?P<threads>{COUNT})$",
    rf"maximum number of tries: (?P<max_tries>{COUNT})$",
    rf"number of transactions per client: (?P<transactions>{COUNT})$",
    rf"duration: (?P<seconds>{COUNT}) s$",
    rf"number of transactions actually processed: (?P<processed>{COUNT})(?:/(?P<planned>{COUNT}))?$",
    rf"number of failed transactions: (?P<failed>{COUNT})",
    rf"number of transactions skipped: (?P<skipped>{COUNT})",
    rf"number of transactions above the (?P<latency_limit>{NUMBER}) ms",
    rf"latency average(?::| =) (?P<latency>{NUMBER}) ms",
    r"(?P<rate_limited>rate limit schedule lag)",
    rf"tps = (?P<tps_including>{NUMBER}) \(including connections",
    rf"tps = (?P<tps>{NUMBER}) \((?:excluding|without|(?P<reconnect>including reconnection))",
    rf"SQL script {COUNT}(?:, weight (?P<weight>{COUNT}))?: (?P<script>.+)",
    rf"- weight(?::| =) (?P<weight>{COUNT})",
)
_PROGRESS = r"progress: [0-9]{1,9}\.[0-9] s, [0-9]{1,9}\.[0-9] tps, lat [0-9.]+ ms stddev [0-9.]+(?:, [0-9]+ failed)?\n"
_MORE_PROGRESS = re.compile(rf"(\n{_PROGRESS})((?:{_PROGRESS}){{1,1000}})")
# A run prints these in this order, so an earlier kind of line begins another run.
_STAGES = {"version": 0, "banner": 1, "vacuum": 2, "progress": 3, "aborted": 3, "error": 3, "refused": 3, "type": 4}
_REPORT, _RUNNING = 5, 3
_BUILT_IN = re.compile(r"<builtin: (.+)>")
_MODES = {
    "select only": "read-only",
    "simple update": "read-write",
    "update only pgbench_accounts": "read-write",
    "tpc-b (sort of)": "tpcb-like",
}
_AS_PRINTED = ("scale", "clients", "threads", "seconds", "transactions", "protocol", "partitions", "partition_method")
_RATE_LIMITED = Caution(
    "rate_limited",
    "pgbench ran with --rate, so its tps is the cap that was set, and latency is judged instead.",
    "pgbench does not print that rate. Check that it was the same in every run.",
)


@dataclass(frozen=True)
class PgbenchRun:
    clients: int
    tps: float
    transactions: int

    @property
    def latency_ms(self) -> float:
        """Computes pgbench's average latency for a run at full speed, without its rounding to a microsecond."""
        return 1000 * self.clients / self.tps


@dataclass
class _Run(Block):
    stage: int = -1
    version: str | None = None
    scripts: list[str] = field(default_factory=list)


def recognises(excerpt: str) -> bool:
    found = _LINES.names_in(excerpt)
    alone = {"tps", "tps_including", "processed", "banner", "progress", "aborted", "error"}
    return bool(found & alone) or {"type", "scale"} <= found


def parse(text: str) -> ParsedFile:
    results, failed_runs, cautions = [], [], []
    for run in _runs(text):
        figures = list(_figures(run))
        if failure := _failure(run):
            failed_runs.append(replace(failure, printed=figures))
        else:
            results += figures
            if "rate_limited" in run:
                cautions.append(_RATE_LIMITED)
    return parsed_log("pgbench", results, failed_runs, cautions)


def parse_pgbench(text: str) -> list[PgbenchRun]:
    """Reads the runs that the agent's own workload made. Raises FormatError unless every run is whole."""
    runs = _runs(text)
    for run in runs:
        if failure := _failure(run):
            raise FormatError(failure.cause)
    if not runs or not all("clients" in run for run in runs):
        raise FormatError("pgbench printed no report.")
    return [
        PgbenchRun(run.count("clients"), float(Figure.read(run["tps"]).value), run.count("processed")) for run in runs
    ]


def parse_progress(text: str) -> list[float]:
    """Returns the throughput of each progress line."""
    return [float(tps) for tps in re.findall(r"^progress: [0-9.]+ s, ([0-9]+\.[0-9]) tps", text, re.MULTILINE)]


def _runs(text: str) -> list[_Run]:
    runs: list[_Run] = []
    version = None
    for line, fields in _LINES.scan(_without_more_progress(text)):
        version = fields.get("banner") or fields.get("version") or version
        if "script" in fields or "weight" in fields:
            if runs:
                _note_script(runs[-1], fields)
            continue
        # It follows its report, or precedes it where standard output was buffered.
        stage = runs[-1].stage if runs and "incomplete" in fields else _STAGES.get(next(iter(fields)), _REPORT)
        if not runs or ("incomplete" not in fields and _begins_run(runs[-1], stage, fields)):
            runs.append(_Run(line, version=version))
        runs[-1].add(line, fields)
        runs[-1].stage, runs[-1].version = stage, version
    return _with_stray_errors([run for run in runs if set(run.fields) != {"version"}])


def _without_more_progress(text: str) -> str:
    """Blanks progress lines that follow another, which are most of a long log. Lines keep their numbers."""
    return _MORE_PROGRESS.sub(lambda found: found[1] + "\n" * found[2].count("\n"), text)


def _begins_run(run: _Run, stage: int, fields: Fields) -> bool:
    return stage < run.stage or (stage != _RUNNING and run.has(fields))


def _with_stray_errors(runs: list[_Run]) -> list[_Run]:
    """Attaches an abort that has no report to the run below it if that one was aborted, or else to the run above.

    pgbench reports even after losing clients, so such an error was saved apart from its own report.
    """
    kept: list[_Run] = []
    for index, run in enumerate(runs):
        is_stray = "aborted" in run and not run.has(("banner", "type", "tps"))
        below = runs[index + 1] if index + 1 < len(runs) else Block(0)
        # A log may also start with all of standard error.
        is_early = "incomplete" in below or ("incomplete" in run and not kept)
        if is_stray and is_early and "type" in below and "aborted" not in below:
            below.add(run.lines["aborted"], {"aborted": run["aborted"]})
        elif is_stray and kept and "type" in kept[-1]:
            kept[-1].add(run.lines["aborted"], {"aborted": run["aborted"]})
        else:
            kept.append(run)
    return kept


def _note_script(run: _Run, fields: Fields) -> None:
    if "script" in fields:
        run.scripts.append(_script_name(fields["script"]))
    if "weight" in fields and run.scripts:
        run.scripts.append(f"{run.scripts.pop().partition('@')[0]}@{fields['weight']}")


def _script_name(printed: str) -> str:
    """Names a built-in script by its mode, and any other by its file's name without the folder."""
    built_in = _BUILT_IN.fullmatch(printed)
    name = built_in[1] if built_in else printed
    return _MODES.get(name.lower()) or re.split(r"[/\\]", name)[-1]


def _failure(run: _Run) -> FailedRun | None:
    for name in ("aborted", "incomplete"):
        if name in run:
            return FailedRun(run.lines[name], as_cause("pgbench was aborted, so its figures are incomplete", run[name]))
    # Up to version 13, the threads that did connect go on and report.
    if "refused" in run and "tps" in run:
        return FailedRun(run.lines["refused"], as_cause("Some of pgbench's clients never ran", run["refused"]))
    if run.count("failed"):
        return FailedRun(run.lines["failed"], f"{run['failed']} of pgbench's transactions failed.")
    if run.count("processed") + run.count("skipped") < run.count("planned"):
        return FailedRun(
            run.lines["processed"], f"pgbench did only {run['processed']} of {run['planned']} transactions."
        )
    if "tps" in run and Figure.read(run["tps"]).value:
        return None
    if run.stage > _RUNNING:
        return FailedRun(run.line, "pgbench's report gives no throughput.")
    # Errors that a report follows are harmless, such as a vacuum of tables that a custom script does without.
    for name in ("error", "refused"):
        if name in run:
            return FailedRun(run.lines[name], as_cause("pgbench printed no report", run[name]))
    return FailedRun(run.line, "pgbench started, but printed no report.")


def _figures(run: _Run) -> Iterator[ParsedResult]:
    result = ParsedResult(run.lines.get("type", run.line), workload="pgbench", tool_version=run.version)
    result.params = _params(run)
    # 9.4 and 9.5 print an average of 0 for a run with -t.
    has_latency = "latency" in run and Figure.read(run["latency"]).value > 0
    judged_by_latency = has_latency and "rate_limited" in run
    if "tps" in run:
        yield measured(result, "tps", "1/s", Figure.read(run["tps"]), primary=not judged_by_latency)
    if "tps_including" in run:
        yield measured(result, "tps_including_connections", "1/s", Figure.read(run["tps_including"]), primary=False)
    if has_latency:
        yield measured(result, "latency", "ms", Figure.read(run["latency"]), primary=judged_by_latency)


def _params(run: _Run) -> Params:
    params: Params = {name: run[name] for name in _AS_PRINTED if name in run}
    params.update({name: True for name in ("reconnect", "rate_limited") if name in run})
    if "type" in run:
        script = "+".join(run.scripts) if len(run.scripts) > 1 else _script_name(run["type"])
        params["mode" if script in _MODES.values() else "script"] = shortened(script)
    if run.count("max_tries") > 1:
        params["max_tries"] = run["max_tries"]
    if "latency_limit" in run:
        params["latency_limit_ms"] = float(Figure.read(run["latency_limit"]).value)
    return params
