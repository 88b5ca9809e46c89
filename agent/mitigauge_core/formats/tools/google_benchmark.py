"""Reads Google Benchmark's reports."""

from collections import Counter
from collections.abc import Iterator
from typing import Optional

from mitigauge_core.formats.parsed import ParsedFile, ParsedResult
from mitigauge_core.formats.parsing.figures import measured
from mitigauge_core.formats.parsing.json_lists import has_list
from mitigauge_core.formats.parsing.log_blocks import is_script_or_document, tidy_lines
from mitigauge_core.formats.parsing.readings import CUT_OFF, Readings, summarised
from mitigauge_core.formats.parsing.tool_tables import separator_of
from mitigauge_core.formats.tools.google_benchmark_rows import (
    CONSOLE_HEADER,
    CSV_COLUMNS,
    Row,
    console_rows,
    csv_rows,
    json_rows,
)

_UNITS = {"real_time": "ns", "cpu_time": "ns", "bytes_per_second": "B/s", "items_per_second": "1/s"}
_STATISTICS = ("mean", "median", "stddev", "cv")
_COMPLEXITY = ("_BigO", "_RMS")


def recognises(excerpt: str) -> bool:
    if is_script_or_document(excerpt):
        return False
    return _is_json(excerpt) or _has_console_header(excerpt) or separator_of(excerpt, CSV_COLUMNS) is not None


def parse(text: str) -> ParsedFile:
    readings = Readings("Google Benchmark")
    rows = [row for row in _rows(text) if not row.name.endswith(_COMPLEXITY)]
    if not rows and recognises(text):
        readings.fail(1, CUT_OFF)
    classified = list(_with_statistics(rows))
    repeated = {name for _, name, statistic in classified if not statistic}
    deviations = _deviations(classified)
    for index, (row, name, statistic) in enumerate(classified):
        if row.failure:
            readings.fail(row.line, row.failure)
        elif not statistic or (statistic == "mean" and name not in repeated):
            readings.add(row.line, list(_results(row, name, deviations.get(index))))
    return readings.parsed()


def _is_json(text: str) -> bool:
    return has_list(text, "benchmarks") and ('"cpu_time"' in text or '"mhz_per_cpu"' in text)


def _has_console_header(text: str) -> bool:
    return "Iterations" in text and any(CONSOLE_HEADER.match(line) for _, line in tidy_lines(text))


def _rows(text: str) -> Iterator[Row]:
    """Reads the report's rows. If a log shows one report in two forms, the more exact is read."""
    if _is_json(text):
        return json_rows(text)
    separator = separator_of(text, CSV_COLUMNS)
    return csv_rows(text, separator) if separator else console_rows(text)


def _with_statistics(rows: list[Row]) -> Iterator[tuple[Row, str, str]]:
    """Yields each row with its benchmark's name and its statistic, if any.

    The name's ending alone does not decide, since a benchmark's own name may end in _mean too.
    """
    counts = Counter(row.name for row in rows)
    iterations = {row.name: row.iterations for row in rows}
    for row in rows:
        stem, _, suffix = row.name.rpartition("_")
        if row.statistic is not None:
            yield row, row.name.removesuffix(f"_{row.statistic}") if row.statistic else row.name, row.statistic
            continue
        has_statistics = f"{stem}_mean" in counts and f"{stem}_stddev" in counts
        standard = suffix in _STATISTICS and (has_statistics or counts[stem] > 1)
        custom = has_statistics and row.iterations == iterations[f"{stem}_mean"] and f"{row.name}_mean" not in counts
        yield (row, stem, suffix) if standard or custom else (row, row.name, "")


def _deviations(classified: list[tuple[Row, str, str]]) -> dict[int, Row]:
    """Finds the rows that hold deviations, keyed by the index of their mean's row."""
    means: dict[str, int] = {}
    deviations = {}
    for index, (row, name, statistic) in enumerate(classified):
        if statistic == "mean":
            means[name] = index
        elif statistic == "stddev" and name in means:
            deviations[means[name]] = row
    return deviations


def _results(row: Row, name: str, deviation: Optional[Row]) -> Iterator[ParsedResult]:
    run = ParsedResult(row.line, workload="google-benchmark", params={"benchmark": name}, tool_version=row.version)
    for metric, figure in row.figures.items():
        result = measured(run, metric, _UNITS[metric], figure, primary=metric == "real_time")
        if deviation and metric in deviation.figures:
            result = summarised(result, _repetitions(row, deviation), float(deviation.figures[metric].value))
        yield result


def _repetitions(mean: Row, deviation: Row) -> Optional[int]:
    """Finds how many repetitions a mean was taken over.

    The column of iterations gives that, except in old versions, where it counts true iterations.
    """
    if mean.repetitions:
        return mean.repetitions
    plausible = mean.iterations == deviation.iterations and (mean.iterations or 0) <= 1000
    return mean.iterations if plausible else None
