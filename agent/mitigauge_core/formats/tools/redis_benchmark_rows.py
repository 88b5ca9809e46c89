"""Reads the rows that redis-benchmark prints with --csv. Only newer versions put a header above them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsing.numerals import is_numeral
from mitigauge_core.formats.parsing.tool_tables import SEPARATORS, cells_of, header_in

HEADER = ("test", "rps")
BUILT_IN_TEST = re.compile(
    r"(?:PING_(?:INLINE|M?BULK)|PING|SET|GET|INCR|[LR]PUSH|[LR]POP|SADD|HSET|SPOP|ZADD|ZPOPMIN|LRANGE_[0-9]+|M[SG]ET"
    r"|XADD|FUNCTION LOAD|FCALL)(?: \([^()]{1,40}\))?"
)
_COLUMNS = [*HEADER, *(f"{each}_latency_ms" for each in ("avg", "min", "p50", "p95", "p99", "max"))]
# How a test of one's own is told from other CSV: by the tool's quoting and decimals.
_AS_PRINTED = re.compile(r'"(?P<test>.{1,1000}?)",(?P<figures>"(?:[0-9]+\.[0-9]{2}|inf)"(?:,"[0-9]+\.[0-9]{3}"){0,6})$')
_UNFINISHED = re.compile(r'"[^"]+",(?:"[0-9.]+",)*(?:"[0-9.]*)?')


@dataclass(frozen=True)
class Row:
    line: int
    # By the header's names. Without a rate, the row was cut off.
    cells: dict[str, str]
    separator: str = ","


def rows(text: str) -> Iterator[Row]:
    separators, names, under_header = SEPARATORS, _COLUMNS, False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if header := header_in(line, HEADER):
            (separators, names), under_header = header, True
        elif names == _COLUMNS and (printed := _AS_PRINTED.match(line)):
            # The tool does not escape the quotes in a command.
            yield Row(number, dict(zip(names, [printed["test"], *cells_of(printed["figures"], ",")])))
        elif _UNFINISHED.fullmatch(line):
            yield Row(number, {})
        else:
            for separator in separators:
                cells = cells_of(line, separator) if separator in line else []
                if _is_row(number, cells, names, under_header):
                    yield Row(number, dict(zip(names, cells)), separator)
                    break


def _is_row(line: int, cells: list[str], names: list[str], under_header: bool) -> bool:
    named = dict(zip(names, cells))
    if not named.get("rps"):
        return False
    built_in = BUILT_IN_TEST.fullmatch(named.get("test", "")) is not None
    if not under_header:
        built_in = built_in and is_numeral(named["rps"])
    fits = len(cells) <= len(names) if under_header else len(cells) in (2, len(names))
    if built_in and not fits:
        raise FormatError(f"line {line}: has {len(cells)} cells, which no row of redis-benchmark has.")
    return built_in or (under_header and "test" in named and is_numeral(named["rps"]))
