"""Cleans and checks a name that a table gives to a setting, a metric or the like."""

from __future__ import annotations

import unicodedata

LONGEST_NAME = 200
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\u00ad"))


def check_name(text: str) -> str:
    """The name as it looks. Raises ValueError with the rest of a sentence that begins with it."""
    name = as_it_looks(text)
    if len(name) > LONGEST_NAME:
        raise ValueError(f"is longer than {LONGEST_NAME} characters. Is a quote left open?")
    if any(unicodedata.category(each) == "Cc" for each in name):
        raise ValueError("holds a control character. Remove it.")
    return name


def as_it_looks(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())
