"""Finds the header of a wide CSV file, and what each of its columns means."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice

from mitigauge.ingest.readers.delimited import HEADER_WITHIN_LINES, MAX_COLUMNS, Table
from mitigauge.ingest.readers.number_columns import is_number_or_gap
from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsing.names import check_name
from mitigauge_core.formats.parsing.numerals import is_numeral
from mitigauge_core.formats.units import direction_of

_SEPARATORS = "\t;,|"
_MOST_TITLE_ROWS = 10
_LONGEST_LINE = 30_000
_NAMING = ("machine", "setting", "round")
_LABELS = {"", "#", "i", "id", "idx", "index", "no", "no.", "nr", "row", "sample", "run", "trial", "rep", "iter"}
_LABELS |= {"iteration", "repeat", "repetition", "loop", "unnamed: 0", "date", "timestamp"}
_LABELS |= {"note", "notes", "comment", "comments", "remark", "remarks"}
_ONLY_IN_PLAIN_CSV = {"value", "workload", "metric", "unit", "better", "n", "stddev"}
_WITH_UNIT = re.compile(r"(?P<name>.*[^ ]) ?[(\[](?P<unit>[^()\[\]]+)[)\]]")


@dataclass(frozen=True)
class CaseColumn:
    position: int
    name: str
    unit: str


@dataclass
class WideColumns:
    naming: dict[str, int] = field(default_factory=dict)
    # Such as an index, a date or a remark.
    labels: list[int] = field(default_factory=list)
    cases: list[CaseColumn] = field(default_factory=list)


def find_wide_table(text: str) -> Table | None:
    """Finds the header, which is a row with a name in it right above a row of numbers. The widest wins."""
    start = "\n".join(line[:_LONGEST_LINE] for line in text.split("\n", HEADER_WITHIN_LINES)[:HEADER_WITHIN_LINES])
    found = [table for separator in _SEPARATORS if (table := _first_table(text, start, separator))]
    return max(found, key=lambda table: len(table.header), default=None)


def fits(header: list[str], cells: list[str]) -> bool:
    """Says whether a row suits the header, with numbers or gaps in the cases' columns."""
    numbers = [cell for heading, cell in zip(header, cells, strict=False) if _is_case(heading)]
    # Under "read write", "47 133" is no number with a thousands separator.
    spaced = len(header) == 1 and " " in header[0] and " " in cells[0]
    return (
        len(cells) <= len(header)
        and not spaced
        and all(map(is_number_or_gap, numbers))
        and any(map(is_numeral, numbers))
    )


def read_wide_columns(table: Table) -> WideColumns:
    _refuse_row_of_units(table)
    columns = WideColumns()
    seen = set()
    for position, heading in enumerate(table.header):
        try:
            name = check_name(heading)
        except ValueError as error:
            raise FormatError(f"line {table.header_line}: the heading of column {position + 1} {error}") from None
        case = _case(position, name)
        if case.name and case.name in seen:
            raise FormatError(f"line {table.header_line}: two columns are named {case.name!r}. Rename or remove one.")
        seen.add(case.name)
        if name.casefold() in _NAMING:
            columns.naming[name.casefold()] = position
        elif name.casefold() in _LABELS:
            columns.labels.append(position)
        else:
            columns.cases.append(case)
    return columns


def why_meant_as_plain_csv(header: list[str]) -> str | None:
    names = [_case(0, heading).name.casefold() for heading in header]
    # Beside a column of plain CSV, a fainter likeness is enough.
    alike = get_close_matches("value", names, cutoff=0.7 if set(names) & set(_NAMING) else 0.8)
    if len(alike) == 1 and alike != ["value"]:
        return f"the heading {alike[0]!r} looks like a misspelt 'value'. Correct it, or give the case another name."
    for name in names:
        if name in _ONLY_IN_PLAIN_CSV or name.startswith("factor."):
            return f"the heading {name!r} belongs to plain CSV, which has its numbers in one column named 'value'."
    return None


def _refuse_row_of_units(table: Table) -> None:
    headings = [each for each in table.header if _is_case(each) and each != "-"]
    above = [cells for _, cells in table.rows_above_header() if cells]
    if above and len(above[-1]) == len(table.header) > 1 and all(direction_of(each.strip("()[]")) for each in headings):
        raise FormatError(f"line {table.header_line}: is a row of units. Put each in its heading, as in: read (ms)")


def _first_table(text: str, start: str, separator: str) -> Table | None:
    rows = list(islice(_leading_rows(start, separator), _MOST_TITLE_ROWS + 2))
    for below, (line, header) in enumerate(rows[:-1], 1):
        if len(header) > 10 * MAX_COLUMNS or all(map(is_number_or_gap, header)):
            return None
        if fits(header, rows[below][1]) or _heads_a_faulty_row(header, [cells for _, cells in rows[below : below + 2]]):
            return Table(text, separator, line, header)
    return None


def _heads_a_faulty_row(header: list[str], rows: list[list[str]]) -> bool:
    """Says whether the header's first row is faulty but its second fits.

    Without this check, a first row such as "#DIV/0!,52" would be taken for the header, and the header for a title.
    """
    return not any(map(is_numeral, header)) and any(map(is_numeral, rows[0])) and fits(header, rows[-1])


def _leading_rows(start: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    try:
        # As if below a header that no row repeats.
        yield from Table(start, separator, 0, ["\n", "\n"]).rows()
    except FormatError:
        return


def _is_case(heading: str) -> bool:
    return heading.casefold() not in _LABELS and heading.casefold() not in _NAMING


def _case(position: int, heading: str) -> CaseColumn:
    """Splits a heading into a name and a unit.

    In "read (ms)" the brackets hold a unit; in "read (cached)" they are part of the name.
    """
    heading = unicodedata.normalize("NFKC", heading)
    match = _WITH_UNIT.fullmatch(heading[:300])
    if match and direction_of(match["unit"]):
        return CaseColumn(position, match["name"].casefold(), match["unit"].strip())
    return CaseColumn(position, heading.casefold(), "")
