"""Prints a dot plot and a table as FreeBSD's ministat does."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mitigauge.stats.model import Ministat

SYMBOLS = "x+*%#@O"
WIDTH = 74
# The most rows of dots. ministat has no such limit, and would print thousands of lines for a large sample.
TALLEST = 60
_HEADER = "    N           Min           Max        Median           Avg        Stddev"

Column = Callable[[float], int]


@dataclass(frozen=True)
class DataSet:
    name: str
    n: int
    mean: float
    stddev: float
    # It is empty where only the three figures above are known.
    samples: Sequence[float] = ()
    # The test against the first set. It is None for the first set, and where either has too few samples.
    test: Ministat | None = None


def render(sets: Sequence[DataSet], width: int = WIDTH) -> str:
    """Prints the sets, with the first as baseline. If the symbols run out, another plot has it with the next sets."""
    baseline, *others = sets
    room = len(SYMBOLS) - 1
    pages = [[baseline, *others[start : start + room]] for start in range(0, len(others) or 1, room)]
    return "\n".join("".join(f"{line}\n" for line in _page(page, width)) for page in pages)


def _page(sets: Sequence[DataSet], width: int) -> list[str]:
    lines = [f"{symbol} {each.name}" for symbol, each in zip(SYMBOLS, sets, strict=False)]
    if all(each.samples for each in sets):
        lines += _plot(sets, width)
    lines += [_HEADER, _vitals(SYMBOLS[0], sets[0])]
    for symbol, each in zip(SYMBOLS[1:], sets[1:], strict=False):
        lines += [_vitals(symbol, each), *_verdict(each.test)]
    return lines


def _plot(sets: Sequence[DataSet], width: int) -> list[str]:
    low = min(min(min(each.samples), each.mean - each.stddev) for each in sets)
    high = max(max(max(each.samples), each.mean + each.stddev) for each in sets)
    if low == high:
        return ["[no plot, span is zero width]"]
    step = (high - low) / (width - 1)

    def column(value: float) -> int:
        return min(max(int((value - (low - step / 2)) / step), 0), width - 1)

    stacks = [Counter(map(column, each.samples)) for each in sets]
    per_dot = math.ceil(max(max(each.values()) for each in stacks) / TALLEST)
    rows = [*_dots(stacks, per_dot, width), _bars(sets, column, width)]
    border = f"+{'-' * width}+"
    note = [f"[each symbol stands for up to {per_dot} samples]"] if per_dot > 1 else []
    return [border, *(f"|{row}|" for row in rows), border, *note]


def _dots(stacks: Sequence[Counter[int]], per_dot: int, width: int) -> list[str]:
    """Draws the stacks of dots. Where sets meet, the bits of their numbers combine, so that x and + give *."""
    rows: list[list[int]] = []
    for number, stack in enumerate(stacks, 1):
        for column, count in stack.items():
            height = math.ceil(count / per_dot)
            rows += [[0] * width for _ in range(height - len(rows))]
            for row in rows[:height]:
                row[column] |= number
    return ["".join(f" {SYMBOLS}"[cell] for cell in row) for row in reversed(rows)]


def _bars(sets: Sequence[DataSet], column: Column, width: int) -> str:
    """Draws each set's bar, one deviation to each side of its average. A later set covers an earlier one."""
    row = [" "] * width
    for each in sets:
        left, right = column(each.mean - each.stddev), column(each.mean + each.stddev)
        row[left:right] = ["_" if cell == " " else cell for cell in row[left:right]]
        row[left] = row[right] = "|"
        row[column(statistics.median(each.samples))] = "M"
        row[column(each.mean)] = "A"
    return "".join(row)


def _vitals(symbol: str, data: DataSet) -> str:
    """Spells a set's row of the table: n, minimum, maximum, median, average and deviation."""
    samples = data.samples
    spread = (min(samples), max(samples), statistics.median(samples)) if samples else (None, None, None)
    figures = (*spread, data.mean, data.stddev if data.n > 1 else None)
    return f"{symbol} {data.n:3d}" + "".join(f" {'-':>13}" if each is None else f" {each:13.8g}" for each in figures)


def _verdict(test: Ministat | None) -> list[str]:
    if test is None:
        return ["No test: each data set must contain at least 3 data points"]
    if abs(test.difference) <= test.difference_margin:
        return ["No difference proven at 95.0% confidence"]
    return [
        "Difference at 95.0% confidence",
        f"\t{test.difference:g} +/- {test.difference_margin:g}",
        f"\t{test.percent:g}% +/- {test.percent_margin:g}%",
        f"\t(Student's t, pooled s = {test.pooled_s:g})",
    ]
