"""Cleans and checks a name that a table gives to a setting, a metric or the like."""

from __future__ import annotations

import unicodedata

LONGEST_NAME = 200
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\u00ad"))


def check_name(text: str) -> str:
    """Returns the name as it looks, or raises ValueError with a message that continues "The name 'x' …"."""
    name = as_it_looks(text)
    if len(name) > LONGEST_NAME:
        raise ValueError(f"is longer than {LONGEST_NAME} characters. Is a quote left open?")
    if any(unicodedata.category(each) == "Cc" for each in name):
        raise ValueError("holds a control character. Remove it.")
    return name


def as_it_looks(text: str) -> str:
    """Drops invisible characters, and gives spaces and accents one spelling."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())
