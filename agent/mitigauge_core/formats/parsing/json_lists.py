"""Reads the items of a named JSON list one by one, so that text around it or a cut-off end loses nothing else."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Optional

from mitigauge_core.formats.parsing.figures import Figure

# Numbers stay decimal, to keep their last digit.
_DECODER = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal, strict=False)
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
# More digits than this come from arithmetic and not from a measurement.
_MOST_DIGITS = 12
_WIDEST_EXPONENT = 30

Item = dict[str, Any]


@dataclass
class JsonList:
    # The text since the list before: the document's other members, and whatever else was printed.
    before: str
    items: list[tuple[int, Item]] = field(default_factory=list)
    broken_at_line: Optional[int] = None


def has_list(text: str, key: str) -> bool:
    return _opening(key).search(text) is not None


def lists_named(text: str, key: str) -> Iterator[JsonList]:
    """Yields each list whose name matches `key`, which is a regular expression."""
    openings = list(_opening(key).finditer(text))
    line, done = 1, 0
    for opening, end in zip(openings, [*(each.start() for each in openings[1:]), len(text)]):
        found = JsonList(text[done : opening.start()])
        line += text.count("\n", done, opening.end())
        # A slice, since the decoder counts all lines before an error.
        done = opening.end() + _read_items(text[opening.end() : end], line, found)
        line += text.count("\n", opening.end(), done)
        yield found


def member(text: str, key: str) -> Any:
    """Returns the value of the last member named `key`, or None."""
    _, found, rest = text.rpartition(f'"{key}"')
    return decoded(rest.lstrip().removeprefix(":").lstrip()) if found else None


def decoded(text: str) -> Any:
    """Returns the JSON value at the start of the text, or None."""
    try:
        return _DECODER.raw_decode(text)[0]
    except (ValueError, ArithmeticError, RecursionError):
        return None


def as_item(value: Any) -> Item:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    # JSON can spell half a character, which no encoding can.
    return str(value).encode(errors="replace").decode().replace("\0", "") if isinstance(value, (str, Decimal)) else ""


def as_figure(value: Any) -> Optional[Figure]:
    """Makes a figure of a JSON value, or returns None if it is not a number that a measurement can be."""
    if not isinstance(value, Decimal) or not value.is_finite() or value < 0 or abs(value.adjusted()) > _WIDEST_EXPONENT:
        return None
    _, digits, exponent = value.as_tuple()
    return Figure(value, Decimal(1).scaleb(int(exponent)) if len(digits) <= _MOST_DIGITS else None)


def as_count(value: Any) -> Optional[int]:
    figure = as_figure(value)
    return int(figure.value) if figure else None


def _opening(key: str) -> "re.Pattern[str]":
    return re.compile(rf'"(?:{key})"\s{{0,20}}:\s{{0,200}}\[')


def _read_items(text: str, line: int, found: JsonList) -> int:
    """Adds the list's items to `found`, and returns the position at which it stopped reading."""
    start = end = 0
    while True:
        gap = _BETWEEN_ITEMS.match(text, end)
        following = gap.end() if gap else end
        line += text.count("\n", start, following)
        start = following
        if text.startswith("]", start):
            return start
        try:
            item, end = _DECODER.raw_decode(text, start)
        except (ValueError, ArithmeticError, RecursionError):
            found.broken_at_line = line
            return start
        found.items.append((line, as_item(item)))
