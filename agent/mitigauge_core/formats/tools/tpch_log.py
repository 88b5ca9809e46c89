"""Reads logs with one line for each execution of a TPC-H query, as several harnesses write them."""

import re
from datetime import datetime, timezone
from decimal import Decimal
from typing import Optional

from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsed import FailedRun, ParsedFile, ParsedResult
from mitigauge_core.formats.parsing.figures import Figure, measured, parsed_log
from mitigauge_core.formats.parsing.log_blocks import NUMBER, Fields, LinePatterns, is_script_or_document, tidy_lines

_QUERIES = 22
_QUERY = r"(?P<query>[0-9]{1,3})"
_LINES = LinePatterns(
    # 1518854662.6 : QUERY 1 RUN 1 TIME 83.04 : SUCCESS
    rf"(?:(?P<epoch>[0-9]{{10}})(?:[.,][0-9]*)? : |[\w :.+/\[\]-]{{0,40}} : )?QUERY {_QUERY} RUN (?P<run>[0-9]+)"
    rf"(?: TIME (?P<s>{NUMBER}))?(?: : (?P<status>.+))?",
    # tpch LABEL SCALE WORKERS QUERY RUN cached PLAN-DIGEST MILLISECONDS
    rf"tpch (?P<label>\S{{1,100}}) (?P<scale>{NUMBER}) (?P<workers>[0-9]{{1,6}}) {_QUERY} [0-9]+ "
    rf"(?P<cache>(?:un)?cached)(?: [0-9a-f]{{32}} (?P<ms>{NUMBER})$)?",
    # Q1: 12.3 s, or Query 1 iteration 0 took 123.4 ms
    rf"(?i:q|query ?){_QUERY}(?:\.sql)?,?(?: (?i:run|iteration) [0-9]+)?(?: ?[:=])?(?: (?i:took|time:?|finished in))? "
    rf"(?:(?P<ms>{NUMBER}) ?(?:ms|msecs?|milliseconds)|(?P<s>{NUMBER}) ?(?:s|secs?|seconds))\b",
    rf"(?i:q|query ?){_QUERY} ?[:=] (?P<unread>[0-9][0-9.,:hm ]{{0,30}}(?:ms|s|secs?|seconds|min))$",
    # 1 = 12.34, from pg_tpch, which has GNU time write these lines and the next kind.
    rf"{_QUERY} = (?P<s>[0-9]{{1,9}}[.,][0-9]{{2}})(?P<bare>)$",
    r"(?P<exit>Command (?:exited with non-zero status|terminated by signal) [0-9]{1,3})",
)
_MILLISECONDS = {"ms": 1, "s": 1000}
_SIX_DECIMALS = re.compile(r"[.,][0-9]{6}")
_NAMED = re.compile(r"tpc-?h", re.IGNORECASE)


def recognises(excerpt: str) -> bool:
    if is_script_or_document(excerpt):
        return False
    found = [fields for _, fields in _LINES.scan(excerpt)]
    queries = {int(fields["query"]) for fields in found if "query" in fields}
    if not queries or not queries <= set(range(1, _QUERIES + 1)):
        return False
    if any("cache" in fields or ("run" in fields and ("s" in fields or "status" in fields)) for fields in found):
        return True
    if any("bare" in fields for fields in found):
        return len(queries) > 2 and len(found) == sum(1 for _ in tidy_lines(excerpt))
    # Other suites number their queries too.
    timed = any("s" in fields or "ms" in fields for fields in found)
    return timed and (max(queries) == _QUERIES or _NAMED.search(excerpt) is not None)


def parse(text: str) -> ParsedFile:
    found = list(_LINES.scan(text))
    several_labels = len({fields["label"] for _, fields in found if "label" in fields}) > 1
    # A harness that gives verdicts may announce a query on a line of its own.
    concluded = {(fields["query"], fields["run"]) for _, fields in found if "run" in fields and "status" in fields}
    unended_line = text.count("\n") + 1
    results, failed_runs = [], []
    bad_exit = None
    for line, fields in found:
        if "exit" in fields:
            bad_exit = fields["exit"]
            continue
        if "unread" in fields:
            raise FormatError(f"line {line}: write the time {fields['unread']!r} as one plain number of s or ms.")
        if not fields.keys() & {"s", "status"} and (fields["query"], fields.get("run")) in concluded:
            continue
        run = _run(line, fields, several_labels)
        printed = [
            measured(run, "time", "ms", Figure.read(fields[unit], factor))
            for unit, factor in _MILLISECONDS.items()
            if unit in fields
        ]
        problem = bad_exit or _problem(fields, printed, gives_verdicts=bool(concluded))
        if line == unended_line and "cache" in fields and not _SIX_DECIMALS.search(fields.get("ms", "")):
            problem = "its line is cut short"
        bad_exit = None
        if problem:
            failed_runs.append(FailedRun(line, f"Query {int(fields['query'])} did not finish: {problem}.", printed))
        else:
            results += printed
    return parsed_log("a TPC-H query", results, failed_runs)


def _run(line: int, fields: Fields, several_labels: bool) -> ParsedResult:
    run = ParsedResult(line, workload="tpch", params={"query": int(fields["query"])})
    if "label" in fields:
        scale = float(Decimal(fields["scale"].replace(",", ".")))
        run.params.update(scale=scale, workers=int(fields["workers"]), cache=fields["cache"])
        run.setting = fields["label"] if several_labels else ""
    if "epoch" in fields:
        run.date = datetime.fromtimestamp(int(fields["epoch"]), timezone.utc)
    return run


def _problem(fields: Fields, printed: list[ParsedResult], gives_verdicts: bool) -> Optional[str]:
    if fields.get("status", "OK").upper() not in ("SUCCESS", "OK"):
        return f"its status is {fields['status'][:100].rstrip('.')}"
    if not printed or not printed[0].samples[0]:
        return "its line gives no time"
    if "run" in fields and "status" not in fields and (gives_verdicts or "epoch" in fields):
        return "its line is cut short"
    return None
