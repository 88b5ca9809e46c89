"""Reads LEBench's CSV, which has two rows for each test and one column for each run, headed by the kernel's name."""

import re
from collections.abc import Iterator

from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsed import FailedRun, ParsedFile, ParsedResult
from mitigauge_core.formats.parsing.figures import Figure, measured, parsed_log
from mitigauge_core.formats.parsing.log_blocks import NUMBER, is_script_or_document, tidy_lines

_HEADER = re.compile(r'^"?Test Name:"?([,;\t])', re.MULTILINE)
_TITLE = "OS Benchmark experiment"
_LABEL = re.compile(r"(?P<case>\w.{0,80}?) (?P<metric>kbest|average):")
_VALUE = re.compile(rf"{NUMBER}(?:[eE][-+]?[0-9]{{1,2}})?")
_NANOSECONDS = 10**9
# The cost of reading the clock, which every other figure includes.
_REFERENCE = "ref"


def recognises(excerpt: str) -> bool:
    if is_script_or_document(excerpt) or not _HEADER.search(excerpt):
        return False
    return "kbest:" in excerpt or any(line.strip('",;') == _TITLE for _, line in tidy_lines(excerpt))


def parse(text: str) -> ParsedFile:
    header = _HEADER.search(text)
    if header is None:
        raise FormatError("line 1: no row that begins with 'Test Name:' follows.")
    rows = list(_rows(text, header[1]))
    several_kernels = len({cell for _, cells in rows if cells[0] == "Test Name:" for cell in cells[1:] if cell}) > 1
    results, failed_runs = [], []
    kernels: list[str] = []
    width = 0
    for line, cells in rows:
        if cells[0] == "Test Name:":
            kernels, width = cells[1:], len(cells)
        elif width and (label := _LABEL.fullmatch(cells[0])):
            case = label["case"].replace("siwtch", "switch")
            # The tool ends each cell with a separator, so the last cell of a shorter row may have lost digits.
            whole = cells[1:] if len(cells) >= width else cells[1:-1]
            if any(whole[len(kernels) :]):
                raise FormatError(f"line {line}: has more cells than there are runs. Is a decimal comma unquoted?")
            if len(cells) < width:
                failed_runs.append(FailedRun(line, f"The row of {case} is cut short."))
            for kernel, cell in zip(kernels, whole):
                if kernel and cell:
                    run = ParsedResult(line, "", kernel if several_kernels else "", None, "lebench", {"case": case})
                    primary = label["metric"] == "kbest" and case != _REFERENCE
                    results.append(measured(run, label["metric"], "ns", _time(line, cell), primary))
    if not results and not failed_runs:
        failed_runs.append(FailedRun(text.count("\n", 0, header.start()) + 1, "LEBench started, but finished no test."))
    return parsed_log("LEBench", results, failed_runs)


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(text.split("\n"), 1):
        yield number, [" ".join(cell.replace('"', "").split()) for cell in line.split(separator)]


def _time(line: int, cell: str) -> Figure:
    if not _VALUE.fullmatch(cell):
        raise FormatError(f"line {line}: {cell[:40]!r} is not a time in seconds.")
    return Figure.read(cell, _NANOSECONDS)
