"""Gives each parameter value one spelling, so that the same case always lands in the same series."""

import math
import re
from collections.abc import Mapping

from mitigauge_core.protocol import Params, Scalar

# Past this, JavaScript would show another number than the one stored.
_LARGEST_EXACT = 2**53
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,15})(\.0+)?")
_TRUTH = {"true": True, "false": False}


def canonical_value(value: Scalar) -> Scalar:
    """Turns 1, 1.0 and "1" all into 1. Text that a number would spell differently, such as "007", stays text."""
    if isinstance(value, bool):
        return value
    if isinstance(value, str):
        return _from_text(value.strip())
    if isinstance(value, float) and not value.is_integer():
        return value if math.isfinite(value) else str(value)
    whole = int(value)
    return whole if abs(whole) <= _LARGEST_EXACT else str(whole)


def canonical_params(params: Mapping[str, Scalar]) -> Params:
    return {name: canonical_value(params[name]) for name in sorted(params)}


def _from_text(text: str) -> Scalar:
    if text.lower() in _TRUTH:
        return _TRUTH[text.lower()]
    whole = _WHOLE.fullmatch(text)
    if whole:
        return canonical_value(int(whole[1]))
    try:
        number = float(text)
    except ValueError:
        return text
    # Python writes 0.00001 as 1e-05; people write it either way.
    spellings = (repr(number), f"{number:.15f}".rstrip("0"))
    return canonical_value(number) if text in spellings and not text.endswith(".") else text
