"""Reads the rows of a Google Benchmark report, from its JSON, its CSV or its console table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Optional

from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsing.figures import Figure
from mitigauge_core.formats.parsing.json_lists import Item, as_count, as_figure, as_text, lists_named, member
from mitigauge_core.formats.parsing.log_blocks import COUNT, as_cause, tidy_lines
from mitigauge_core.formats.parsing.readings import CUT_OFF, scaled
from mitigauge_core.formats.parsing.tool_tables import CellFigures, number_like, rows_under

CSV_COLUMNS = ("name", "iterations", "real_time", "cpu_time")
CONSOLE_HEADER = re.compile(r"Benchmark Time(?:\((?P<unit>[mun]?s)\))? CPU(?:\([mun]?s\))? Iterations\b")
TIMES = ("real_time", "cpu_time")
RATES = ("bytes_per_second", "items_per_second")

_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
_NUMBER = r"[0-9]{1,20}(?:\.[0-9]{1,20})?(?:e[-+][0-9]{1,2})?"
_CONSOLE_FIGURES = re.compile(rf" ({_NUMBER}) ([mun]?s) ({_NUMBER}) ([mun]?s) ({COUNT})(?: |$)")
_BARE_CONSOLE_FIGURES = re.compile(rf" ({COUNT})() ({COUNT})() ({COUNT})(?: |$)")
_CONSOLE_ERROR = re.compile(r" (?:ERROR OCCURRED|SKIPPED): '")
_CONSOLE_RATE = re.compile(rf"\b(bytes_per_second|items_per_second)=({_NUMBER})([kKMGT]?)(i?)/s")


@dataclass(frozen=True)
class Row:
    line: int
    name: str
    # Times in nanoseconds.
    figures: dict[str, Figure] = field(default_factory=dict)
    iterations: Optional[int] = None
    failure: Optional[str] = None
    # Only newer JSON says these. The statistic is empty for a repetition.
    statistic: Optional[str] = None
    repetitions: Optional[int] = None
    version: Optional[str] = None


def json_rows(text: str) -> Iterator[Row]:
    for report in lists_named(text, "benchmarks"):
        version = as_text(member(report.before, "library_version")) or None
        for line, item in report.items:
            yield _json_row(line, item, version)
        if report.broken_at_line:
            yield Row(report.broken_at_line, "", failure=CUT_OFF)


def csv_rows(text: str, separator: str) -> Iterator[Row]:
    rows = list(rows_under(text, CSV_COLUMNS))
    numbers = CellFigures((row.cells.get(name, "") for row in rows for name in (*TIMES, *RATES)), separator)
    for row in rows:
        name, iterations = row.cells.get("name", ""), row.cells.get("iterations", "")
        # A spreadsheet writes the truth in its own language.
        if row.cells.get("error_message") or row.cells.get("error_occurred", "").casefold() == "true":
            yield _failed(row.line, name, row.cells.get("error_message", ""))
        elif not number_like(iterations) or not row.cells.get("cpu_time"):
            continue
        elif row.cut_off:
            yield Row(row.line, name, failure=CUT_OFF)
        else:
            figures = {each: numbers.read(row.line, row.cells.get(each, "")) for each in (*TIMES, *RATES)}
            count = int(iterations) if re.fullmatch(COUNT, iterations) else None
            yield Row(row.line, name, _converted(row.line, figures, row.cells.get("time_unit") or "ns"), count)


def console_rows(text: str) -> Iterator[Row]:
    header = None
    for line, content in tidy_lines(text):
        if next_header := CONSOLE_HEADER.match(content):
            header = next_header
        elif header and (error := _CONSOLE_ERROR.search(content)):
            yield _failed(line, content[: error.start()], content[error.end() :].removesuffix("'"))
        elif header and (found := (_BARE_CONSOLE_FIGURES if header["unit"] else _CONSOLE_FIGURES).search(content)):
            real, real_unit, cpu, cpu_unit, iterations = found.groups()
            figures = {
                "real_time": Figure.read(real, _NANOSECONDS[real_unit or header["unit"]]),
                "cpu_time": Figure.read(cpu, _NANOSECONDS[cpu_unit or header["unit"]]),
            }
            for rate, number, prefix, binary in _CONSOLE_RATE.findall(content, found.end()):
                # Bytes are counted in 1024s, also by the versions that do not write Ki.
                base = 1024 if binary or rate == "bytes_per_second" else 1000
                figures[rate] = Figure.read(number, Decimal(base) ** " KMGT".index(prefix.upper() or " "))
            yield Row(line, content[: found.start()].removeprefix("DEBUG: "), figures, int(iterations))


def _json_row(line: int, item: Item, version: Optional[str]) -> Row:
    name = as_text(item.get("name"))
    if item.get("error_occurred") or item.get("skipped"):
        return _failed(line, name, as_text(item.get("error_message") or item.get("skip_message")))
    figures = {each: as_figure(item.get(each)) for each in (*TIMES, *RATES)}
    return Row(
        line,
        name,
        _converted(line, figures, as_text(item.get("time_unit")) or "ns"),
        as_count(item.get("iterations")),
        statistic="" if item.get("run_type") == "iteration" else as_text(item.get("aggregate_name")) or None,
        repetitions=as_count(item.get("repetitions")),
        version=version,
    )


def _converted(line: int, figures: dict[str, Optional[Figure]], unit: str) -> dict[str, Figure]:
    if unit not in _NANOSECONDS:
        raise FormatError(f"line {line}: the time unit {unit[:20]!r} is not ns, us, ms or s.")
    return {name: scaled(each, _NANOSECONDS[unit]) if name in TIMES else each for name, each in figures.items() if each}


def _failed(line: int, name: str, message: str) -> Row:
    return Row(line, name, failure=as_cause(f"{name[:200]} did not run", message or "no cause was given"))
