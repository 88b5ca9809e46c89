"""Reads a number as a person types it, and refuses one that could be read in two ways."""

from __future__ import annotations

import math
import re

_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?")
_WITH_COMMA = re.compile(r"[+-]?[0-9.]*,[0-9.,]*")
_GROUPED_BY_POINTS = re.compile(r"[1-9][0-9]{0,2}(\.[0-9]{3})+")


class AmbiguousNumber(ValueError):
    pass


def read_number(text: str, whole: bool = False) -> float:
    """Returns the number, or NaN if the text is none. Commas may group thousands, as in 1,000."""
    if _GROUPED.fullmatch(text):
        text = text.replace(",", "")
    elif _WITH_COMMA.fullmatch(text):
        raise AmbiguousNumber(f"The comma in {text} is unclear. Write decimals with a point, as in 1.5.")
    elif whole and _GROUPED_BY_POINTS.fullmatch(text):
        raise AmbiguousNumber(f"The point in {text} is unclear. Write thousands as 1000 or 1,000.")
    try:
        return float(text)
    except ValueError:
        return math.nan
