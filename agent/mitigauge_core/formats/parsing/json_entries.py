"""Reads a JSON document, and finds the line on which each entry of its list of results begins."""

import json
import re
from collections.abc import Iterator
from typing import Any

from mitigauge_core.formats.base import FormatError

_BETWEEN_VALUES = re.compile(r"[ \t\r\n,:]*")
_DECODER = json.JSONDecoder()


def read_document(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        problem = "the JSON is cut short" if error.pos >= len(text.rstrip()) else f"is not JSON ({error.msg})"
        raise FormatError(f"line {error.lineno}: {problem}.") from None
    except (RecursionError, ValueError):
        raise FormatError("line 1: the JSON is nested too deeply, or holds a number that is too long.") from None


def entry_lines(text: str, key: str) -> Iterator[int]:
    """Yields the line of each entry. The text must be a valid list, or an object with a list under `key`."""
    start = _next_value(text, 0)
    if text[start] == "{":
        members = list(_value_starts(text, start))
        # Of a repeated key the last counts, as in json.loads.
        start = {_DECODER.raw_decode(text, name)[0]: value for name, value in zip(members[::2], members[1::2])}[key]
    line, counted = 1, 0
    for position in _value_starts(text, start):
        line, counted = line + text.count("\n", counted, position), position
        yield line


def _value_starts(text: str, opening: int) -> Iterator[int]:
    position = _next_value(text, opening + 1)
    while text[position] not in "]}":
        yield position
        try:
            position = _next_value(text, _DECODER.raw_decode(text, position)[1])
        except RecursionError:
            raise FormatError("line 1: the JSON is nested too deeply.") from None


def _next_value(text: str, position: int) -> int:
    between = _BETWEEN_VALUES.match(text, position)
    return between.end() if between else position
