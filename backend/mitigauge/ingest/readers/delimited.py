"""Finds the table in a delimited file: its separator, its header and its rows."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from mitigauge_core.formats.base import FormatError

MAX_LINES = 1_000_000
MAX_COLUMNS = 100
HEADER_WITHIN_LINES = 50
_LONGEST_HEADER = 100_000
# Tab comes first, so that a lone column is not split at a decimal comma.
_SEPARATORS = "\t,;| "
# A lone surrogate, which no decoded text holds.
_END = "\udc00"
_RULE = re.compile(r"[-=:+|`\s]*")

# How well some cells would do as the header; 0 for not at all.
HeaderScore = Callable[[list[str]], int]


@dataclass(frozen=True)
class Table:
    text: str
    separator: str
    header_line: int
    header: list[str]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yields each row with its line, except empty rows, comments, rules and repeats of the header."""
        header = [cell.casefold() for cell in self.header]
        for line, cells in self._records():
            if _RULE.fullmatch("".join(cells)):
                continue
            if cells[-1].casefold() != header[-1] or [cell.lstrip("\ufeff").casefold() for cell in cells] != header:
                yield line, cells

    def rows_above_header(self) -> Iterator[tuple[int, list[str]]]:
        for number, line in enumerate(islice(_lines(self.text), self.header_line - 1), 1):
            if not self._is_comment(line):
                yield number, _split(line, self.separator)

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        lines = islice(_lines(self.text), self.header_line, None)
        # Blanked before they are split, since a comment's quotes need not balance.
        content = ("" if self._is_comment(line) else line for line in lines)
        # Strict mode would refuse a space after a closing quote, so a last line shows whether a quote stayed open.
        reader = csv.reader(chain(content, [_END]), delimiter=self.separator, skipinitialspace=True)
        line = self.header_line + 1
        try:
            for cells in reader:
                if cells == [_END]:
                    return
                if cells and cells[-1].endswith(_END):
                    raise FormatError(f"line {line}: a quote is opened and never closed.")
                yield line, _tidy(cells)
                line = self.header_line + reader.line_num + 1
        except csv.Error as error:
            raise FormatError(f"line {line}: cannot be split into cells ({error}). Is a quote left open?") from None

    def _is_comment(self, line: str) -> bool:
        """Says whether a line is a comment.

        A row may start with a name such as #1, so it takes a space or too few cells to make a comment.
        """
        return line.startswith("#") and (line[1:2] in " #" or line.count(self.separator) < len(self.header) - 1)


def find_table(text: str, score: HeaderScore) -> Table | None:
    """Finds the header by trying each of the first lines with each separator. The first with the best score wins."""
    best, best_rank = None, (False, 0)
    for number, line in enumerate(islice(_lines(text), HEADER_WITHIN_LINES), 1):
        for separator in _SEPARATORS:
            cells = _split(line.removeprefix("#"), separator)
            points = score(cells)
            # A title has spaces too, so they separate only a header that leaves no doubt and has no rival.
            rank = (separator != " " and points > 1, points)
            if rank > best_rank and points > (1 if separator == " " else 0):
                best, best_rank = Table(text, separator, number, cells), rank
    return best


def check_size(table: Table) -> None:
    if max(table.text.count("\n"), table.text.count("\r")) > MAX_LINES:
        raise FormatError(f"has more than {MAX_LINES:,} lines. Split it, or give summary rows (n and stddev).")
    if len(table.header) > MAX_COLUMNS:
        raise FormatError(f"line {table.header_line}: has {len(table.header)} columns; the limit is {MAX_COLUMNS}.")


def _lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline=None)


def _split(line: str, separator: str) -> list[str]:
    try:
        return _tidy(next(csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True), []))
    except csv.Error:
        return []


def _tidy(cells: list[str]) -> list[str]:
    """Strips the cells' padding, and drops the empty cells at the end."""
    tidied = [cell.strip() for cell in cells]
    while tidied and not tidied[-1]:
        tidied.pop()
    return tidied
