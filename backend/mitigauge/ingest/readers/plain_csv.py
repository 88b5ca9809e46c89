"""Reads plain CSV, which has one sample or one summary in each row."""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from typing import TypeVar

from mitigauge.ingest.readers.csv_columns import Columns, cell_text, header_score, read_columns
from mitigauge.ingest.readers.dates import date_reader
from mitigauge.ingest.readers.delimited import HEADER_WITHIN_LINES, Table, check_size, find_table
from mitigauge.ingest.readers.truncation import refuse_if_cut
from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsed import ParsedFile, ParsedResult, ParsedSummary, day_of
from mitigauge_core.formats.parsing.names import check_name
from mitigauge_core.formats.parsing.numerals import Numerals, is_numeral, last_digit
from mitigauge_core.formats.units import direction_of
from mitigauge_core.formats.values import canonical_params
from mitigauge_core.protocol import Better, Caution

T = TypeVar("T")

_NAMES = ("machine", "setting", "workload", "metric")
_PER_ROW = ("value", "n", "stddev", "date", "timer_step", "last_digit")
DIRECTIONS: dict[str, Better] = {
    **dict.fromkeys(("higher", "high", "more", "larger", "bigger", "up", "hib"), "higher"),
    **dict.fromkeys(("lower", "low", "less", "smaller", "down", "lib"), "lower"),
}
LEVELS = {
    **dict.fromkeys(("on", "yes", "y", "true", "1", "enabled"), "on"),
    **dict.fromkeys(("off", "no", "n", "false", "0", "disabled"), "off"),
}
_COUNTERS = ("sample", "run", "trial", "iteration", "repeat", "rep", "repetition", "id", "index", "#")
_REMARKS = ("note", "notes", "comment", "comments", "remark", "remarks", "timestamp")
_TOTALS = ("total", "sum", "average", "mean")
_LONGEST_QUOTED = 40


def recognises(text: str) -> bool:
    return find_table(text, header_score) is not None


def parse(text: str) -> ParsedFile:
    """Pools the rows of one series and round into one result. Results come in the order of their first rows."""
    table = find_table(text, header_score)
    if table is None:
        raise FormatError(_why_no_header(text))
    check_size(table)
    return _Reader(table).read()


def _why_no_header(text: str) -> str:
    if not text.strip():
        return "is empty."
    first_line = text.lstrip()[:1000].splitlines()[0]
    return (
        f"none of the first {HEADER_WITHIN_LINES} lines is a header with a column named 'value'; the file begins "
        f"with {_quoted(first_line)}. Start it with a line such as: setting,round,unit,value"
    )


class _Reader:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._columns = read_columns(table)
        # Semicolons are what a spreadsheet saves where 1.234 is over a thousand.
        self._numerals = Numerals(lambda: self._cells_of("value", "stddev"), point_by_default=table.separator != ";")
        self._read_date = date_reader(self._cells_of("date"))
        per_row = {self._columns.known.get(name) for name in _PER_ROW}.union(self._columns.unnamed)
        self._naming_positions = [position for position in range(len(table.header)) if position not in per_row]
        # Most rows repeat another's names, which are then not read again.
        self._by_spelling: dict[Hashable, ParsedResult] = {}
        self._by_identity: dict[Hashable, ParsedResult] = {}
        self._factors: dict[tuple[str, str], dict[str, str]] = {}
        self._summaries: list[ParsedResult] = []
        self._line = 0
        self._cells: list[str] = []

    def read(self) -> ParsedFile:
        self._check_above_header()
        for line, cells in self._table.rows():
            self._line = line
            self._cells = self._fitted(cells)
            last = self._add_row()
        results = [result for result in self._by_identity.values() if result.samples] + self._summaries
        if not results:
            raise FormatError(f"line {self._table.header_line}: has no rows below this header.")
        if not any(self._cells[(position := self._columns.known["value"]) + 1 :]):
            refuse_if_cut(self._table.text, self._line, self._cells[position], last, results)
        return ParsedFile(sorted(results, key=lambda result: result.line), list(_cautions(self._columns, results)))

    def _check_above_header(self) -> None:
        position = self._columns.known["value"]
        for line, cells in self._table.rows_above_header():
            self._line = line
            if len(cells) == len(self._table.header) and is_numeral(cells[position]):
                raise self._fault(f"looks like a row, but the header is on line {self._table.header_line}. Move it up.")

    def _fitted(self, cells: list[str]) -> list[str]:
        """Checks a row against the header, and pads it to the same width."""
        width = len(self._table.header)
        if len(cells) > width:
            hint = " A number or name with a comma in it needs quotes." if self._table.separator == "," else ""
            raise self._fault(f"has {len(cells)} cells, but the header has {width}.{hint}")
        for position in self._columns.unnamed:
            # R and pandas number the rows in a first column with no heading.
            if position < len(cells) and cells[position] and not (position == 0 and cells[0].isdigit()):
                raise self._fault(f"column {position + 1} holds {_quoted(cells[position])} but has no heading.")
        return cells + [""] * (width - len(cells))

    def _add_row(self) -> ParsedResult:
        """Adds the current row, and returns the result that it went into."""
        date = self._optional("date", self._read_date)
        spelling = (day_of(date), *(self._cells[position] for position in self._naming_positions))
        if spelling not in self._by_spelling:
            self._by_spelling[spelling] = self._find_result(spelling[0])
        result = self._by_spelling[spelling]
        value = self._read("value", self._numerals.number)
        digit = self._step(value)
        summary = self._summary(value)
        if summary:
            self._summaries.append(
                replace(result, line=self._line, samples=[], summary=summary, last_digit=digit, date=date)
            )
            return self._summaries[-1]
        result.samples.append(value)
        if digit and (result.last_digit is None or digit < result.last_digit):
            result.last_digit = digit
        if date and (result.date is None or date < result.date):
            result.date = date
        return result

    def _step(self, value: float) -> float | None:
        """Finds the finest step that the value can show.

        A column for it wins over the value's own digits, since a spreadsheet drops trailing zeros.
        """
        known = self._columns.known
        if "timer_step" not in known and "last_digit" not in known:
            return last_digit(self._cells[known["value"]], value)
        return self._optional("timer_step", self._positive) or self._optional("last_digit", self._positive)

    def _positive(self, text: str) -> float:
        number = self._numerals.number(text)
        if not 0 <= number < math.inf:
            raise ValueError("is not a step, such as 0.01.")
        return number

    def _find_result(self, day: Hashable) -> ParsedResult:
        machine, setting, workload, metric = map(self._name, _NAMES)
        unit = self._optional("unit", cell_text) or self._columns.unit
        better = self._optional("better", _direction) or direction_of(unit)
        number = self._optional("round", self._numerals.count)
        given = self._read_each(self._columns.params, lambda text: self._numerals.respelled(cell_text(text)))
        params = canonical_params(given)
        factors = self._merged_factors(machine, setting)
        # By repr, since Python holds True and 1 to be equal.
        identity = (machine, setting, number, workload, repr(params), metric, unit, better, day)
        result = ParsedResult(self._line, machine, setting, number, workload, params, metric, unit, better)
        primary = self._optional("primary", _is_primary) is not False
        result = self._by_identity.setdefault(identity, replace(result, factors=factors, primary=primary))
        if result.primary != primary:
            raise self._fault(f"differs in primary from line {result.line}, which is of the same metric.")
        return result

    def _name(self, column: str) -> str:
        name = self._optional(column, cell_text)
        if not name and column in self._columns.known:
            raise self._fault(f"the {column} is empty. Fill it in on every row, or remove a row that is not a sample.")
        return name or ""

    def _merged_factors(self, machine: str, setting: str) -> dict[str, str]:
        """Adds the row's factor levels to its setting's.

        All results of a setting share one dictionary, so a level given on any row holds for all.
        """
        factors = self._factors.setdefault((machine, setting), {})
        for name, level in self._read_each(self._columns.factors, _level, "factor.").items():
            if factors.setdefault(name, level) != level:
                raise self._fault(
                    f"factor.{name} is {level}, but an earlier row of the same setting has it {factors[name]}. "
                    "Give each combination of levels its own name in the setting column."
                )
        return factors

    def _summary(self, mean: float) -> ParsedSummary | None:
        n = self._optional("n", self._numerals.count)
        stddev = self._optional("stddev", self._numerals.number)
        if stddev is not None and math.isnan(stddev):
            stddev = None
        if n in (None, 1) and not stddev:
            return None
        if n is None or stddev is None:
            raise self._fault(
                f"has no {'n' if n is None else 'stddev'}. A summary needs both n, its number of samples, and stddev. "
                "If one of those columns is a parameter, rename it."
            )
        if n < 2 or not 0 <= stddev < math.inf:
            raise self._fault(f"a summary needs n of 2 or more and a stddev of 0 or more, not {n} and {stddev:g}.")
        if not math.isfinite(mean):
            raise self._fault(f"a summary needs a finite value, not {mean:g}. Remove the row if the run failed.")
        return ParsedSummary(n, mean, stddev)

    def _cells_of(self, *columns: str) -> Iterator[str]:
        positions = [self._columns.known[name] for name in columns if name in self._columns.known]
        return (cells[position] for _, cells in self._table.rows() for position in positions if position < len(cells))

    def _optional(self, column: str, convert: Callable[[str], T]) -> T | None:
        position = self._columns.known.get(column)
        return None if position is None or not self._cells[position] else self._read(column, convert)

    def _read(self, column: str, convert: Callable[[str], T]) -> T:
        return self._convert(column, self._cells[self._columns.known[column]], convert)

    def _read_each(self, positions: dict[str, int], convert: Callable[[str], T], prefix: str = "") -> dict[str, T]:
        cells = {name: self._cells[position] for name, position in positions.items()}
        return {name: self._convert(prefix + name, cell, convert) for name, cell in cells.items() if cell}

    def _convert(self, column: str, cell: str, convert: Callable[[str], T]) -> T:
        try:
            return convert(cell)
        except FormatError:
            # From a later line, met while looking for the file's conventions.
            raise
        except ValueError as error:
            raise self._fault(f"the {column} {_quoted(cell)} {error}") from None

    def _fault(self, problem: str) -> FormatError:
        return FormatError(f"line {self._line}: {problem}")


def _cautions(columns: Columns, results: list[ParsedResult]) -> Iterator[Caution]:
    """Warns of what is read as the format says, but was probably meant otherwise."""
    for name in columns.params:
        if name in _COUNTERS + _REMARKS and len({result.params.get(name) for result in results}) > 1:
            advice = "If it counts visits to each setting, name it round. " if name in _COUNTERS else ""
            yield Caution(
                "doubtful_parameter",
                f"The column {name!r} is read as a parameter, so each of its values is compared on its own.",
                f"{advice}If it does not tell cases apart, remove it.",
            )
    last = max(results, key=lambda result: result.line)
    if last.setting.casefold() in _TOTALS and len(last.samples) == 1:
        message = f"Line {last.line} is read as a setting named {last.setting!r}."
        yield Caution("doubtful_row", message, "If it sums up the other rows, remove it.")


def _direction(text: str) -> Better:
    word = check_name(text).casefold().removesuffix(" is better")
    if word not in DIRECTIONS:
        raise ValueError("is neither higher nor lower.")
    return DIRECTIONS[word]


def _level(text: str) -> str:
    word = check_name(text).casefold()
    if word not in LEVELS:
        raise ValueError("is neither on nor off, as a factor's level must be.")
    return LEVELS[word]


def _is_primary(text: str) -> bool:
    word = check_name(text).casefold()
    if word not in LEVELS:
        raise ValueError("is neither true nor false. If the column is a parameter, name it param.primary.")
    return LEVELS[word] == "on"


def _quoted(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_QUOTED else text[:_LONGEST_QUOTED] + "…")
