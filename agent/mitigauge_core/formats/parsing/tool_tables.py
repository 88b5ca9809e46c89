"""Reads a tool's own CSV, even after a spreadsheet has saved it again."""

import csv
import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Optional

from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsing.figures import Figure
from mitigauge_core.formats.parsing.numerals import Numerals, last_digit

SEPARATORS = ",;\t|"
_LONGEST_ROW = 20_000
_LARGEST = 1e30


@dataclass(frozen=True)
class Row:
    line: int
    # By the header's names in lower case. Empty cells at the end are absent.
    cells: dict[str, str]
    # The text ends inside this row, or its quotes do not close.
    cut_off: bool


class CellFigures:
    """Reads a table's cells as figures, with the decimal mark that the whole table shows."""

    def __init__(self, all_numerals: Iterable[str], separator: str = ",") -> None:
        numerals = list(all_numerals)
        self._numerals = Numerals(lambda: numerals, point_by_default=separator != ";")

    def respelled(self, text: str) -> str:
        """Gives a parameter Python's spelling, if it is a number that has only one reading."""
        try:
            return self._numerals.respelled(text)
        except ValueError:
            return text

    def read(self, line: int, text: str) -> Optional[Figure]:
        """Reads a cell's figure. Returns None if the cell holds no measurement."""
        try:
            number = self._numerals.number(text)
        except ValueError as error:
            raise FormatError(f"line {line}: {text[:40]!r} {str(error).partition(' Give digits')[0]}") from None
        if not (number == 0 or 1 / _LARGEST < number < _LARGEST) or math.isnan(number):
            return None
        place = last_digit(text, number)
        return Figure(Decimal(repr(number)), Decimal(repr(place)) if place else None)


def cells_of(line: str, separator: str) -> list[str]:
    """Splits a line into cells, without their padding and without the empty ones at the end."""
    try:
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:
        return []
    while cells and not cells[-1]:
        cells.pop()
    return cells


def header_in(line: str, required: Collection[str]) -> Optional[tuple[str, list[str]]]:
    """Returns the separator and the column names, if the line is a header with the required columns."""
    folded = line[:_LONGEST_ROW].casefold()
    if all(name in folded for name in required):
        for separator in SEPARATORS:
            names = cells_of(folded, separator)
            if set(required) <= set(names):
                return separator, names
    return None


def separator_of(text: str, required: Collection[str]) -> Optional[str]:
    """Finds the separator of the first header with the required columns, or None if there is no such header."""
    folded = text.casefold()
    if not all(name in folded for name in required):
        return None
    return next((header[0] for line in text.split("\n") if (header := header_in(line, required))), None)


def rows_under(text: str, required: Collection[str]) -> Iterator[Row]:
    """Yields the rows below each header with the required columns. Appended runs each bring their own header."""
    separator, names = "", list[str]()
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if header := header_in(line, required):
            separator, names = header
        elif names and not line.startswith("# "):
            cells = cells_of(line, separator)
            ends_early = number == len(lines) and bool(cells) and line.count(separator) < len(names) - 1
            if len(cells) > len(names) and number_like(cells[1]):
                raise FormatError(f"line {number}: has {len(cells)} cells, but the header has {len(names)}.")
            if len(cells) > 1:
                yield Row(number, dict(zip(names, cells)), ends_early or line.count('"') % 2 == 1)


def number_like(cell: str) -> bool:
    return cell[:1].isdigit()
