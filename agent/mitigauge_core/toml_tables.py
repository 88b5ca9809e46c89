"""Reads TOML. It refuses deep nesting and huge numbers, which Python could not even print in an error message."""

from __future__ import annotations

from typing import Any

import tomli

_DEEPEST = 20
_TOO_DEEP = "it is nested too deeply"
_TOO_LARGE = "a whole number in it has more than 64 bits"


def parse_toml(text: str) -> dict[str, Any]:
    """Parses TOML text, or raises ValueError."""
    try:
        table = tomli.loads(text)
    except tomli.TOMLDecodeError:
        raise
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except ValueError:
        raise ValueError(_TOO_LARGE) from None
    _check(table, 0)
    return table


def _check(value: object, depth: int) -> None:
    if depth > _DEEPEST:
        raise ValueError(_TOO_DEEP)
    if isinstance(value, int) and value.bit_length() > 64:
        raise ValueError(_TOO_LARGE)
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            _check(item, depth + 1)
