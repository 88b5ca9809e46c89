"""Refuses a file that holds both UTF-16 and UTF-8, as when two shells have appended to one log.

A file is decoded in one encoding. A part in the other would become noise, which a log's parser skips without a word.
"""

import codecs
import re
from collections.abc import Iterator

from mitigauge.ingest.imports.decoding import decode
from mitigauge_core.formats.base import FormatError

UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

# UTF-16 gives each ASCII character a NUL, so a stretch without one is either UTF-8 or in another script.
_STRETCH = re.compile(rb"[\t\r\n -~]{12,}")
_WORD = re.compile(rb"[a-z]{3}|[A-Z]{3}")
# Japanese and Chinese can give such a stretch too, but then every other byte is that of kana (0) or of Han (N to ~).
_KANA_OR_HAN = re.compile(rb"[0N-~]*")
_ELLIPSIS = re.compile(rb"& | &")  # the two bytes of …, in either order
# In little-endian UTF-16, which PowerShell writes, whole lines of UTF-8 can be told apart however short they are.
_WHOLE_LINES = re.compile(
    rb"""(?<=\n\0)
    (?! .. .\n .\n )  # not a word in Gurmukhi, each of whose letters ends in the byte of a line feed
    (?:
        [\t -~]{2} [\t\r\n -~]* \n \Z  # at the end of the file
        | (?: [\t -~]{2} (?:[\t\r\n -~]{2})* [\t\r\n -~] | \r ) \n [\t-~]\0  # or with more UTF-16 after them
    )""",
    re.VERBOSE,
)
# An odd number of bytes puts the UTF-16 after them out of step. Its line feeds then read as this unassigned character.
_LINE_FEED_OUT_OF_STEP = "\u0a00"
# ASCII in UTF-16 survives being read as UTF-8, since NULs are dropped. A byte-order mark or a µ before it does not.
_DAMAGED_UTF_16 = re.compile(rb"[\x80-\xff]\0{0,2}[\t-~]\0[\t-~](?:\0|\Z)")


def refuse_mixed_encodings(data: bytes) -> None:
    """Raises a FormatError that names the first line that is not in the encoding in which the file is read."""
    if data.startswith(UTF_16_MARKS):
        line = min(_lines_not_in_utf_16(data), default=None)
        if line is not None:
            raise FormatError(
                f"line {line}: is not in UTF-16, as the lines before it are. Was UTF-8 appended to the file? "
                "Split it there, or convert each part to UTF-8."
            )
    elif b"\0" in data and (damaged := _DAMAGED_UTF_16.search(data)):
        raise FormatError(
            f"line {_line_at(data, damaged.start())}: is in UTF-16, but the file does not start as UTF-16 does. "
            "Was this part appended to the file? Convert it to UTF-8."
        )


def _lines_not_in_utf_16(data: bytes) -> Iterator[int]:
    """Yields, for each sign of another encoding, the first line that shows it."""
    if stretch := next(filter(_is_utf_8_text, _STRETCH.finditer(data)), None):
        # In big-endian UTF-16, the stretch starts with the last byte of the line feed before it.
        yield _line_at(data, stretch.start() + 1)
    if data.startswith(codecs.BOM_UTF16_LE) and (lines := _WHOLE_LINES.search(data)):
        yield _line_at(data, lines.start())
    before, found, _ = decode(data, "replace").partition(_LINE_FEED_OUT_OF_STEP)
    if found:
        yield before.count("\n") + 1


def _is_utf_8_text(stretch: re.Match[bytes]) -> bool:
    """Says whether a stretch has a word, and cannot be Japanese or Chinese."""
    inside = _ELLIPSIS.sub(b"", stretch[0])[1:-1]  # either end may be half of a neighbouring character
    may_be_kana_or_han = _KANA_OR_HAN.fullmatch(inside[::2]) or _KANA_OR_HAN.fullmatch(inside[1::2])
    return _WORD.search(inside) is not None and not may_be_kana_or_han


def _line_at(data: bytes, offset: int) -> int:
    return decode(data[:offset], "replace").count("\n") + 1
