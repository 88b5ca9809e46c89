"""Tells what each column of a plain CSV file means, by its heading."""

import re
from dataclasses import dataclass, field

from mitigauge.ingest.readers.delimited import Table
from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsing.names import as_it_looks, check_name

_KNOWN = ("machine", "setting", "round", "workload", "metric", "unit", "better", "value", "n", "stddev", "date")
_DETAILS = ("primary", "timer_step", "last_digit")
_FACTOR = "factor."
_PARAMETER = "param."
# With any apostrophes before it, so that text which has one of its own comes back with it.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[-=+@])")
_VALUE_WITH_UNIT = re.compile(r"value ?[(\[](?P<unit>[^()\[\]]+)[)\]]", re.IGNORECASE)


@dataclass
class Columns:
    """The position of each column, by its kind and name."""

    known: dict[str, int] = field(default_factory=dict)
    factors: dict[str, int] = field(default_factory=dict)
    params: dict[str, int] = field(default_factory=dict)
    unnamed: list[int] = field(default_factory=list)
    # From a heading such as "value (ms)".
    unit: str = ""


def header_score(cells: list[str]) -> int:
    """Rates a row as the header. A title may hold the word "value" too, so each other known name adds a point."""
    names = {_column_name(cell) for cell in cells}
    return len(names.intersection(_KNOWN)) if "value" in names else 0


def read_columns(table: Table) -> Columns:
    columns = Columns()
    for position, heading in enumerate(table.header):
        try:
            spelled = cell_text(heading)
        except ValueError as error:
            raise FormatError(f"line {table.header_line}: the heading of column {position + 1} {error}") from None
        name = _column_name(spelled)
        if not name:
            columns.unnamed.append(position)
            continue
        if with_unit := _VALUE_WITH_UNIT.fullmatch(as_it_looks(heading)):
            columns.unit = with_unit["unit"].strip()
        if name.startswith(_PARAMETER):
            kind, key = columns.params, spelled[len(_PARAMETER) :]
        elif name.startswith(_FACTOR):
            kind, key = columns.factors, name.removeprefix(_FACTOR)
        else:
            kind, key = columns.known if name in _KNOWN + _DETAILS else columns.params, name
        if kind.setdefault(key, position) != position:
            raise FormatError(f"line {table.header_line}: two columns are named {name!r}. Rename or remove one.")
    return columns


def factor_heading(name: str) -> str:
    return _FACTOR + name


def parameter_heading(name: str) -> str:
    """Gives a parameter's heading: its bare name, or `param.NAME` if the bare name would be read otherwise."""
    is_taken = not name or name in _KNOWN + _DETAILS or name.startswith((_FACTOR, _PARAMETER))
    return _PARAMETER + name if is_taken or _column_name(name) != name else name


def as_text(cell: str) -> str:
    """Puts an apostrophe before a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def cell_text(cell: str) -> str:
    """Reads the name in a cell, without the apostrophe that `as_text` added. Raises as `check_name` does."""
    if not (cell.startswith("'") and _FORMULA.match(cell)):
        return check_name(cell)
    check_name(cell[1:])
    # By now every kind of line end is a line feed.
    return re.sub("^\n", "\r", cell[1:])


def _column_name(heading: str) -> str:
    name = as_it_looks(heading).casefold()
    return "value" if _VALUE_WITH_UNIT.fullmatch(name) else name
