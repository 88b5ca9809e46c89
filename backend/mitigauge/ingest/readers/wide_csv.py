"""Reads wide CSV, which has a header of case names over rows of numbers, with one case in each column."""

from collections.abc import Iterator
from itertools import islice, pairwise

from mitigauge.ingest.readers.delimited import Table, check_size
from mitigauge.ingest.readers.number_columns import ColumnReader, counts_rows, mostly
from mitigauge.ingest.readers.wide_columns import (
    CaseColumn,
    WideColumns,
    find_wide_table,
    fits,
    read_wide_columns,
    why_meant_as_plain_csv,
)
from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsed import ParsedFile, ParsedResult
from mitigauge_core.formats.parsing.log_blocks import is_script_or_document
from mitigauge_core.formats.parsing.names import check_name
from mitigauge_core.formats.parsing.numerals import Numerals
from mitigauge_core.formats.units import direction_of
from mitigauge_core.formats.values import canonical_params
from mitigauge_core.protocol import Caution

_ROWS_TO_RECOGNISE = 100
_FEWEST_RISING = 4
_TOTALS = {"total", "sum", "average", "avg", "mean", "median", "stddev", "stdev"}
_EXTREMES = {"min", "max"}

_Rows = list[tuple[int, list[str]]]


def recognises(excerpt: str) -> bool:
    table = None if is_script_or_document(excerpt) else find_wide_table(excerpt)
    if table is None or why_meant_as_plain_csv(table.header):
        return False
    try:
        fitting = [fits(table.header, cells) for _, cells in islice(table.rows(), _ROWS_TO_RECOGNISE)]
    except FormatError:
        return len(table.header) > 1
    # Any command and its one-number answer look like a column.
    return mostly(fitting) and (len(table.header) > 1 or len(fitting) > 1)


def has_header(excerpt: str) -> bool:
    """Says whether the text has a header of wide CSV, whatever faults its rows have."""
    table = find_wide_table(excerpt)
    return table is not None and len(table.header) > 1 and not why_meant_as_plain_csv(table.header)


def parse(text: str) -> ParsedFile:
    table = find_wide_table(text)
    if table is None:
        raise FormatError("line 1: no header of case names over a row of numbers follows.")
    if problem := why_meant_as_plain_csv(table.header):
        raise FormatError(f"line {table.header_line}: {problem}")
    check_size(table)
    columns = read_wide_columns(table)
    rows = list(_filled_rows(table, columns))
    totals = {line for line, cells in rows if _sums_up(cells, columns)} | _past_the_count(rows, columns)
    rows = [(line, cells) for line, cells in rows if line not in totals]
    cases, cautions = _cases(columns, rows)
    if totals:
        message = f"Line {min(totals)} is read as summing up other rows, and left out, as is any like it."
        cautions.append(Caution("doubtful_row", message, "If it is a sample, give it another label."))
    # Semicolons are what a spreadsheet saves where 1.234 is over a thousand.
    numerals = Numerals(lambda: (cells[case.position] for _, cells in rows for case in cases), table.separator != ";")
    reader = ColumnReader(numerals)
    results: dict[tuple[str, str, int | None], list[ParsedResult]] = {}
    for line, cells in rows:
        trial = _trial(line, cells, columns, numerals)
        if trial not in results:
            results[trial] = [_result(line, trial, case, _is_title(table)) for case in cases]
        for case, result in zip(cases, results[trial], strict=False):
            if cells[case.position]:
                reader.add(result, line, cells[case.position], f"column {case.name!r}")
    filled = [result for each in results.values() for result in each if result.samples]
    if not filled:
        raise FormatError(f"line {table.header_line}: has no samples below this header.")
    reader.check_ending(text, filled)
    return ParsedFile(filled, cautions, reader.failed_runs)


def _filled_rows(table: Table, columns: WideColumns) -> Iterator[tuple[int, list[str]]]:
    width = len(table.header)
    for line, cells in table.rows():
        if len(cells) > width:
            hint = " A number with a comma in it needs quotes." if table.separator == "," else ""
            raise FormatError(f"line {line}: has {len(cells)} cells, but the header has {width}.{hint}")
        cells += [""] * (width - len(cells))
        for position in columns.labels:
            # R and pandas number the rows in a first column with no heading.
            if not table.header[position] and cells[position] and not (position == 0 and _is_row_label(cells[0])):
                raise FormatError(
                    f"line {line}: column {position + 1} holds {cells[position][:40]!r} but has no heading."
                )
        yield line, cells


def _is_row_label(cell: str) -> bool:
    return cell.isdigit() or cell.casefold() in _TOTALS | _EXTREMES


def _sums_up(cells: list[str], columns: WideColumns) -> bool:
    """Says whether a row is labelled as a total. Min and max count only as labels, as a setting may be named max."""
    in_names = any(cells[position].casefold() in _TOTALS for position in columns.naming.values())
    return in_names or any(cells[position].casefold() in _TOTALS | _EXTREMES for position in columns.labels)


def _past_the_count(rows: _Rows, columns: WideColumns) -> set[int]:
    """Finds the unnumbered rows below numbered ones, which are totals in whatever language they are labelled."""
    for position in (*columns.labels, *(at for name, at in columns.naming.items() if name == "round")):
        numbered = [cells[position].isdecimal() for _, cells in rows]
        count = sum(numbered)
        if count > 1 and all(numbered[:count]):
            return {line for line, _ in rows[count:]}
    return set()


def _cases(columns: WideColumns, rows: _Rows) -> tuple[list[CaseColumn], list[Caution]]:
    cases, cautions = [], []
    for case in columns.cases:
        cells = [cells[case.position] for _, cells in rows]
        leads = case is columns.cases[0] and len(columns.cases) > 1
        if leads and counts_rows(cells):
            message = f"The column {case.name!r} is read as numbering the rows, and left out."
            cautions.append(Caution("doubtful_column", message, "If it is a parameter, save the file as plain CSV."))
        elif set(cells) == {"0"}:
            cautions.append(Caution("doubtful_column", f"The column {case.name!r} holds only zeros, and is left out."))
        else:
            cases.append(case)
            if leads and _rises(cells):
                message = f"The column {case.name!r} rises with every row, but is read as samples of a case."
                cautions.append(
                    Caution("doubtful_column", message, "If it is a parameter, save the file as plain CSV.")
                )
    if "setting" in columns.naming:
        message = f"No column is named 'value', so these are read as cases: {', '.join(case.name for case in cases)}."
        cautions.append(Caution("read_as_wide", message, "If only one holds the measurements, name it value."))
    return cases, cautions


def _rises(cells: list[str]) -> bool:
    if len(cells) < _FEWEST_RISING or not all(cell.isdecimal() and len(cell) < 20 for cell in cells):
        return False
    return all(int(earlier) < int(later) for earlier, later in pairwise(cells))


def _trial(line: int, cells: list[str], columns: WideColumns, numerals: Numerals) -> tuple[str, str, int | None]:
    names, number = {"machine": "", "setting": ""}, None
    for column, position in columns.naming.items():
        cell = cells[position]
        try:
            if column == "round":
                number = numerals.count(cell) if cell else None
            elif not cell:
                raise ValueError("is empty. Fill it in on every row.")
            else:
                names[column] = check_name(cell)
        except ValueError as error:
            raise FormatError(f"line {line}: the {column} {cell[:40]!r} {error}") from None
    return names["machine"], names["setting"], number


def _is_title(table: Table) -> bool:
    """Says whether the header is a title above a lone column, such as "PTI off".

    As the name of a case, it would keep the column from being compared with another file's.
    """
    return len(table.header) == 1 and " " in table.header[0]


def _result(line: int, trial: tuple[str, str, int | None], case: CaseColumn, is_titled: bool) -> ParsedResult:
    params = {} if is_titled and not case.unit else canonical_params({"case": case.name})
    return ParsedResult(line, *trial, params=params, unit=case.unit, better=direction_of(case.unit))
