"""Turns what a terminal was sent into what it showed."""

import re

_ESCAPES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])|[\x00\x07\x0e\x0f\ufeff]"
)
_LINE_END = re.compile(r"(?<!\r)\r+(?=\n|\Z)")
_OVERWRITTEN = re.compile(r"^[^\n]*\r", re.MULTILINE)


def as_shown(text: str) -> str:
    """Removes colours, CRLF and the progress lines that a carriage return overwrote. Lines keep their numbers."""
    text = _ESCAPES.sub("", text)
    if "\r" not in text:
        return text
    if "\n" not in text:
        return text.replace("\r", "\n")
    return _OVERWRITTEN.sub("", _LINE_END.sub("", text))
