"""Reads bare numbers as ministat does: one sample a line, in one or more columns, with # comments."""

import re
from collections.abc import Iterator
from itertools import islice

from mitigauge.ingest.readers.delimited import MAX_COLUMNS, MAX_LINES
from mitigauge.ingest.readers.number_columns import ColumnReader, counts_rows, is_number_or_gap, mostly
from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsed import ParsedFile, ParsedResult
from mitigauge_core.formats.parsing.numerals import Numerals, is_numeral
from mitigauge_core.protocol import Caution

_ROWS_TO_RECOGNISE = 200
_SEPARATOR = re.compile(r"[ \t;]+")
_GROUPED = re.compile(r"[0-9]{1,3}(?: [0-9]{3})*,[0-9]+")
_WHOLE_NUMBERS_OR_DECIMAL = re.compile(r"[0-9]+,([0-9]+)")


def recognises(excerpt: str) -> bool:
    rows = [cells for _, cells in islice(_rows(excerpt), _ROWS_TO_RECOGNISE)]
    # A lone whole number is more likely a process id or a switch.
    if not rows or not all(map(is_numeral, rows[0])) or (len(rows) == len(rows[0]) == 1 and rows[0][0].isdigit()):
        return False
    return mostly([all(map(is_number_or_gap, cells)) for cells in rows])


def parse(text: str) -> ParsedFile:
    if text.count("\n") > MAX_LINES:
        raise FormatError(f"line {MAX_LINES + 1}: is past the limit of {MAX_LINES:,} lines. Split the file.")
    rows = _ungrouped(list(_rows(text)))
    if not rows:
        raise FormatError("line 1: no numbers follow.")
    first_line, width = rows[0][0], len(rows[0][1])
    if width > MAX_COLUMNS:
        raise FormatError(f"line {first_line}: has {width} columns; the limit is {MAX_COLUMNS}.")
    for line, cells in rows:
        if len(cells) != width:
            raise FormatError(
                f"line {line}: has {len(cells)} columns, but line {first_line} has {width}. "
                "Put # before a line that is a comment."
            )
    numbered = width > 1 and counts_rows([cells[0] for _, cells in rows])
    positions = range(1 if numbered else 0, width)
    reader = ColumnReader(Numerals(lambda: (cell for _, cells in rows for cell in cells), ";" not in text))
    results = []
    for position in positions:
        # Counted as ministat's -C counts them.
        result = ParsedResult(first_line, params={"column": position + 1} if len(positions) > 1 else {})
        for line, cells in rows:
            reader.add(result, line, cells[position], f"column {position + 1}")
        if result.samples:
            results.append(result)
    reader.check_ending(text, results)
    return ParsedFile(results, list(_cautions(rows)), reader.failed_runs)


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(text.split("\n"), 1):
        cells = [cell.strip('",') for cell in _SEPARATOR.split(line.partition("#")[0].strip())]
        if len(cells) == 1 and not is_numeral(cells[0]):
            cells = [cell.strip('"') for cell in cells[0].split(",")]
        if any(cells):
            yield number, [cell for cell in cells if cell]


def _ungrouped(rows: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    """Joins cells such as "1" and "234,5" into one number, unless the first column counts the rows."""
    joined = [(line, [" ".join(cells)]) for line, cells in rows]
    is_grouped = all(_GROUPED.fullmatch(cells[0]) for _, cells in joined)
    return joined if is_grouped and not counts_rows([cells[0] for _, cells in rows]) else rows


def _cautions(rows: list[tuple[int, list[str]]]) -> Iterator[Caution]:
    """Warns of commas that may separate columns.

    A program writes a fixed count of decimals, so 12,5 above 13,250 may be two columns.
    """
    matches = [_WHOLE_NUMBERS_OR_DECIMAL.fullmatch(" ".join(cells)) for _, cells in rows]
    if all(matches) and len({len(match[1]) for match in matches if match}) > 1:
        message = f"The comma in {rows[0][1][0]!r} and below is read as a decimal mark."
        yield Caution("doubtful_comma", message, "If it separates two columns, add a header that names them.")
