"""Reads the counters and times of perf stat."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import reduce
from statistics import median
from typing import Callable, Optional

from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsed import ParsedFile, ParsedResult
from mitigauge_core.formats.parsing.figures import Figure, measured, shortened
from mitigauge_core.formats.parsing.log_blocks import NUMBER, as_cause, is_script_or_document, tidy_lines
from mitigauge_core.formats.parsing.readings import CUT_OFF, Readings, sampled, scaled, summarised
from mitigauge_core.formats.parsing.tool_tables import CellFigures
from mitigauge_core.formats.tools.perf_counts import (
    COMMON_EVENT,
    RELATIVE_ERROR,
    Count,
    has_split_decimal,
    scripted_count,
    table_count,
)
from mitigauge_core.formats.tools.perf_reports import HEADER, NOT_STARTED, PerfReport, reports, seconds
from mitigauge_core.protocol import Params

_UNITS = {"": "count", "msec": "ms", "Joules": "J", "Bytes": "B"}
_TIMES = {"time elapsed": "elapsed", "user": "user", "sys": "sys"}
_TIME_EVENTS = {"duration_time": "elapsed", "user_time": "user", "system_time": "sys"}
# Without the elapsed time, the first of these that was counted is primary.
_PRIMARY = ("elapsed", "task-clock", "cycles", "cpu-cycles", "cpu-clock")
_ROUND_INTERVALS = [step * 10**power // 10 for power in range(1, 7) for step in (10, 15, 20, 25, 30, 40, 50, 60, 80)]
_FULL_INTERVAL = 0.9
_FIRST_LINES = 400

ReadCount = Callable[[Count], Optional[Figure]]


def recognises(excerpt: str) -> bool:
    if is_script_or_document(excerpt):
        return False
    lines = excerpt.split("\n")
    started = "# started on " in excerpt
    for line, tidy in tidy_lines(excerpt):
        if HEADER.match(tidy) or tidy.startswith(NOT_STARTED):
            return True
        if line <= _FIRST_LINES and (started or COMMON_EVENT.search(tidy)):
            timed = table_count(line, tidy)
            count = timed if timed and timed.time else scripted_count(line, lines[line - 1])
            if (count and (started or COMMON_EVENT.fullmatch(count.event))) or has_split_decimal(tidy):
                return True
    return False


def parse(text: str) -> ParsedFile:
    readings = Readings("perf stat")
    found = list(reports(text))
    headless = [count for report in found if not report.times for count in report.counts.values()]
    cells = CellFigures(
        (cell for count in headless for cell in (count.value, _decimal_time(count))), _separator(headless)
    )
    for report in found:
        run = ParsedResult(report.line, workload="perf-stat", params=_params(report.subject))
        if report.subject is not None:
            results = [*_times(run, report), *_totals(run, report, _table_reader(report))] if report.times else []
        elif any(count.time for count in report.counts.values()):
            results = list(_intervals(run, report, lambda count: cells.read(count.line, count.value)))
            readings.caution(
                "interval_counts",
                "Each interval of perf stat -I is a sample. A count per interval shows activity, not work done.",
                "Compare these only where both settings did the same work per second.",
            )
        else:
            results = list(_totals(run, report, lambda count: cells.read(count.line, count.value)))
        readings.add(report.line, _with_primary(results), _failure(report))
    return readings.parsed()


def _separator(counts: list[Count]) -> str:
    return counts[0].separator if counts else ","


def _decimal_time(count: Count) -> str:
    """Returns a count's timestamp if it hints at the decimal mark.

    perf writes its own timestamps with a point in any locale, so only a comma tells anything.
    """
    return count.time if "," in count.time else ""


def _params(subject: Optional[str]) -> Params:
    if subject is None:
        return {}
    if not subject.startswith("'"):
        return {"scope": subject.partition(" ")[0]}
    name = subject[1:].removesuffix("'")
    return {"scope" if name == "system wide" or name.startswith("CPU(s) ") else "command": shortened(name)}


def _failure(report: PerfReport) -> Optional[str]:
    if report.fatal_line:
        return as_cause("The command did not finish", report.fatal_line)
    return CUT_OFF if report.subject is not None and "time elapsed" not in report.times else None


def _times(run: ParsedResult, report: PerfReport) -> Iterator[ParsedResult]:
    for name, time in report.times.items():
        if name == "time elapsed" and len(report.single_runs) == report.runs:
            yield sampled(run, _TIMES[name], "s", [Figure.read(each) for each in report.single_runs])
            continue
        result = measured(run, _TIMES[name], "s", Figure.read(time.value))
        if time.standard_error:
            yield _mean_of_runs(result, report, float(Figure.read(time.standard_error).value))
        else:
            percent = RELATIVE_ERROR.search(time.printed)
            yield _mean_of_runs(result, report, _share_of(result, percent[1] if percent else None))


def _table_reader(report: PerfReport) -> ReadCount:
    """Makes a reader for the report's counts.

    Times never group thousands, so their mark is the decimal one, and any other mark groups thousands.
    """
    has_comma = any("," in time.value for time in report.times.values())
    grouping = str.maketrans("", "", "'’ ." if has_comma else "'’ ,")

    def read(count: Count) -> Figure:
        number = count.value.translate(grouping)
        if not re.fullmatch(NUMBER, number):
            raise FormatError(f"line {count.line}: {count.value!r} does not use the decimal mark of the elapsed time.")
        return Figure.read(number)

    return read


def _totals(run: ParsedResult, report: PerfReport, read: ReadCount) -> Iterator[ParsedResult]:
    for counts in _by_event(report).values():
        total = _sum(counts, read)
        if total and not (report.times and _event(counts[0]) in _TIME_EVENTS):
            result = _counted(run, counts[0], [total])
            yield _mean_of_runs(
                result, report, _share_of(result, counts[0].percent_error) if len(counts) == 1 else None
            )


def _intervals(run: ParsedResult, report: PerfReport, read: ReadCount) -> Iterator[ParsedResult]:
    ends = list(dict.fromkeys(count.time for count in report.counts.values()))
    lengths = {end: seconds(end) - seconds(start) for start, end in zip(["0", *ends], ends)}
    usual = median(list(lengths.values())[:-1] or lengths.values())
    run = replace(run, params={"interval_ms": min(_ROUND_INTERVALS, key=lambda each: abs(each - usual * 1000))})
    for counts in _by_event(report).values():
        by_end: dict[str, list[Count]] = {}
        for count in counts:
            # The command's exit cuts the last interval short.
            if count.time != ends[-1] or lengths[count.time] >= _FULL_INTERVAL * usual:
                by_end.setdefault(count.time, []).append(count)
        if totals := [total for each in by_end.values() if (total := _sum(each, read))]:
            yield _counted(run, counts[0], totals)


def _by_event(report: PerfReport) -> dict[str, list[Count]]:
    events: dict[str, list[Count]] = {}
    for count in report.counts.values():
        events.setdefault(count.event, []).append(count)
    return events


def _sum(counts: list[Count], read: ReadCount) -> Optional[Figure]:
    figures = [figure for count in counts if (figure := read(count))]
    return reduce(Figure.__add__, figures) if figures else None


def _event(count: Count) -> str:
    return count.event.partition(":")[0]


def _counted(run: ParsedResult, count: Count, figures: list[Figure]) -> ParsedResult:
    if _event(count) in _TIME_EVENTS and not count.time:
        return sampled(run, _TIME_EVENTS[_event(count)], "s", [scaled(each, Decimal("1e-9")) for each in figures])
    # Older versions print the clocks without a unit, or with one in their name.
    event = count.event.removesuffix("-msecs")
    is_clock = event.startswith(("task-clock", "cpu-clock"))
    if is_clock and (count.unit == "ns" or (not count.unit and _are_whole(figures))):
        figures = [scaled(each, Decimal("1e-6")) for each in figures]
    unit = "ms" if is_clock else _UNITS.get(count.unit, count.unit)
    return replace(sampled(run, event, unit, figures), better="lower")


def _are_whole(figures: list[Figure]) -> bool:
    """Says whether the figures have no decimals. A clock without a unit is then in nanoseconds, not milliseconds."""
    return all(each.last_digit is None or each.last_digit >= 1 for each in figures)


def _share_of(result: ParsedResult, percent: Optional[str]) -> Optional[float]:
    return result.samples[0] * float(Figure.read(percent).value) / 100 if percent else None


def _mean_of_runs(result: ParsedResult, report: PerfReport, standard_error: Optional[float]) -> ParsedResult:
    """Makes the result a summary of perf's repeated runs.

    What perf prints after +- is the error of the mean, not the deviation of the runs.
    """
    return summarised(result, report.runs, None if standard_error is None else standard_error * math.sqrt(report.runs))


def _with_primary(results: list[ParsedResult]) -> list[ParsedResult]:
    def rank(result: ParsedResult) -> int:
        name = result.metric.partition(":")[0]
        return _PRIMARY.index(name) if name in _PRIMARY else len(_PRIMARY)

    primary = min(results, key=rank, default=None)
    return [replace(result, primary=result is primary) for result in results]
