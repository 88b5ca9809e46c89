"""Reads ministat's table. Each data set becomes a setting, with its summary."""

import math
from collections import Counter

from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsed import FailedRun, ParsedFile, ParsedResult, ParsedSummary
from mitigauge_core.formats.parsing.figures import Figure
from mitigauge_core.formats.parsing.log_blocks import NUMBER, Fields, LinePatterns

_FIGURE = rf"-?{NUMBER}(?:e[-+][0-9]{{2}})?"
_MARK = r"(?P<mark>[x+*%#@O])"
_LINES = LinePatterns(
    r"(?P<header>N Min Max Median Avg Stddev)$",
    rf"{_MARK} ?(?P<n>[0-9]{{1,9}})(?: {_FIGURE}){{3}} (?P<mean>{_FIGURE}) (?P<stddev>{_FIGURE}|-?nan)$",
    rf"{_MARK} (?P<cut>[0-9]+(?: [-+0-9.,e]+)+)$",
    rf"{_MARK} (?P<name>.+)",
)
_LONGEST_NAME = 180


def recognises(excerpt: str) -> bool:
    return "Stddev" in excerpt and "header" in _LINES.names_in(excerpt)


def parse(text: str) -> ParsedFile:
    tables: list[list[ParsedResult]] = []
    failed_runs = []
    legend: dict[str, str] = {}
    names: dict[str, str] = {}
    for line, fields in _LINES.scan(text):
        if "header" in fields:
            tables.append([])
            names, legend = _distinct(legend), {}
        elif "name" in fields:
            legend[fields["mark"]] = fields["name"][-_LONGEST_NAME:]
        elif tables and "n" in fields:
            tables[-1].append(_data_set(line, names.get(fields["mark"], fields["mark"]), fields))
        elif tables:
            failed_runs.append(FailedRun(line, f"The row of data set {fields['mark']} is cut short."))
    tables = [table for table in tables if table]
    if not tables and not failed_runs:
        raise FormatError("line 1: no table of ministat with a row in it follows.")
    for number, table in enumerate(tables, 1):
        for result in table:
            result.params = {"table": number} if len(tables) > 1 else {}
    return ParsedFile([result for table in tables for result in table], [], failed_runs, derived="ministat's output")


def _distinct(legend: dict[str, str]) -> dict[str, str]:
    uses = Counter(legend.values())
    return {mark: name if uses[name] == 1 else f"{name} ({mark})" for mark, name in legend.items()}


def _data_set(line: int, name: str, fields: Fields) -> ParsedResult:
    n, mean = int(fields["n"]), float(Figure.read(fields["mean"]).value)
    stddev = float(fields["stddev"].replace(",", "."))
    if n == 1:
        return ParsedResult(line, setting=name, samples=[mean])
    if n == 0 or not 0 <= stddev < math.inf:
        raise FormatError(f"line {line}: a summary needs N of 1 or more and a Stddev of 0 or more.")
    return ParsedResult(line, setting=name, summary=ParsedSummary(n, mean, stddev))
