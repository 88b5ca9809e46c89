"""Turns the bytes of a user's file into text. Every file of an import is decoded here."""

from typing import Literal

import webencodings


def decode(data: bytes, errors: Literal["strict", "replace"]) -> str:
    """Reads UTF-8, or UTF-16 if a byte-order mark says so. Nothing is guessed, since a guess could change a name."""
    text: str = webencodings.decode(data, webencodings.UTF8, errors)[0]
    return text
