"""Reads the output of FreeBSD's syscall_timing, which has one row for each loop of each test."""

from mitigauge_core.formats.parsed import FailedRun, ParsedFile, ParsedResult
from mitigauge_core.formats.parsing.figures import Figure, measured, parsed_log
from mitigauge_core.formats.parsing.log_blocks import COUNT, LinePatterns, as_cause

_SECONDS = r"[0-9]{1,10}[.,][0-9]{9}"
_LOOP = rf"(?P<case>[A-Za-z]\w{{0,80}}) {COUNT} "
_LINES = LinePatterns(
    r"(?P<header>test loop (?:time|total) iterations periteration)$",
    # It writes "0." before the nanoseconds, however many digits they have.
    rf"{_LOOP}{_SECONDS} {COUNT} 0[.,](?P<nanoseconds>[0-9]{{9,20}})$",
    rf"{_LOOP}[0-9]+[.,][0-9]*(?: [0-9]+(?: 0[.,]?[0-9]*)?)?$",
    r"(?P<error>syscall_timing: .+|Assertion failed: .+)",
)


def recognises(excerpt: str) -> bool:
    return bool(_LINES.names_in(excerpt) & {"header", "nanoseconds"})


def parse(text: str) -> ParsedFile:
    results, failed_runs = [], []
    found = list(_LINES.scan(text))
    for (line, fields), (_, following) in zip(found, [*found[1:], (0, {"header": ""})]):
        if "nanoseconds" in fields:
            run = ParsedResult(line, workload="syscall-timing", params={"case": fields["case"]})
            results.append(measured(run, "time", "ns", Figure.read(fields["nanoseconds"])))
        elif "case" in fields:
            failed_runs.append(FailedRun(line, f"A loop of {fields['case']} is cut short."))
        elif "error" in fields:
            failed_runs.append(FailedRun(line, as_cause("syscall_timing failed", fields["error"])))
        elif "header" in fields and "header" in following:
            failed_runs.append(FailedRun(line, "syscall_timing started, but finished no loop."))
    return parsed_log("syscall_timing", results, failed_runs)
