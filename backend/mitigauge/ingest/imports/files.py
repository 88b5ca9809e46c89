"""Reads one file as results, as a state, or as neither.

The parsers of tools, logs and states take longer to load than bare numbers take to compare, so they are imported late.
"""

import hashlib
import uuid
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mitigauge.ingest.imports import limits
from mitigauge.ingest.imports.faults import NO_KNOWN_FORMAT
from mitigauge.ingest.imports.sources import Source
from mitigauge.ingest.imports.unpacking import looks_packed
from mitigauge.ingest.readers import lone_number, ministat_input
from mitigauge.ingest.readers.decoding import encoding_of
from mitigauge.ingest.readers.handmade import MINISTAT_INPUT, TABLES, WORKBOOK
from mitigauge.ingest.readers.roles import ColumnAccount, TableChoices
from mitigauge.ingest.readers.rows import KeepRows
from mitigauge.ingest.readers.tables.documents import is_about_results, read_sheets
from mitigauge.ingest.readers.tables.sheets import Sheet, sheets_of_text
from mitigauge.ingest.readers.tables.workbooks import is_workbook, sheets_of_workbook
from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.format import Format
from mitigauge_core.formats.parsed import ParsedFile
from mitigauge_core.formats.parsing.passwords import without_passwords
from mitigauge_core.formats.parsing.terminal import as_shown

_EXCERPT_BYTES = 2**16
_LARGEST_STATE_FILE = 4 * 2**20


class Unknown(FormatError):
    """The file holds neither results nor a state, as far as we can tell."""


@dataclass(frozen=True)
class ReadFile:
    format: str
    parsed: ParsedFile
    digest: uuid.UUID
    size: int
    # A table's figures went to `keep`, and `parsed.results` only names their series.
    has_rows: bool = False
    columns: Sequence[ColumnAccount] = ()


def recognise(source: Source) -> Format | None:
    """Finds a file's format from its start and its end, since a report may follow megabytes of progress lines."""
    location = _location(source)
    with _naming_faults(location):
        if is_workbook(location, source.name.name):
            return WORKBOOK
        start, left_out, end = _both_ends(location, _EXCERPT_BYTES)
        if looks_packed(start):
            raise Unknown("is an archive, or compressed. Unpack it, or give it as a path of its own.")
        excerpt = _shown_with_gap(start, "\n" if left_out else "", end, encoding_of(location))
    if lone_number.is_result(excerpt, source.below, source.named) or ministat_input.is_one_column(excerpt):
        return MINISTAT_INPUT
    from mitigauge.ingest.imports.mixtures import format_if_mended, format_under_markup, is_read_as_notes
    from mitigauge.ingest.readers.registry import format_of

    quoted = format_under_markup(excerpt)
    if quoted and not source.named and not is_read_as_notes(excerpt, source.name.stem):
        raise Unknown(
            f"is a Markdown page that quotes a report of {quoted.name}. To read that, give the page by its name."
        )
    found = quoted or format_of(excerpt, source.name.suffix) or format_if_mended(excerpt)
    if found in TABLES and not source.named and is_about_results(excerpt, source.name.stem):
        raise Unknown("is a Markdown page with a table. To read that, give the page by its name.")
    return found


def stream_results(source: Source, found: Format, tables: TableChoices, keep: KeepRows) -> ReadFile:
    """Reads a file, and hands a table's figures to `keep` in batches. It may still fail after some were handed on."""
    location = _location(source)
    with _naming_faults(location):
        size = location.stat().st_size
        if size > limits.MAX_FILE_BYTES:
            raise FormatError(f"is larger than {limits.MAX_FILE_BYTES // 2**20} MiB. Split it.")
        with location.open("rb") as file:
            digest = uuid.UUID(bytes=hashlib.file_digest(file, "sha256").digest()[:16])
        if found not in TABLES:
            return ReadFile(found.name, _read_text(source, found), digest, size)
        with _sheets(location, found) as sheets:
            if found is WORKBOOK:
                from mitigauge.ingest.readers.tool_sheets import read_tool_sheets

                if of_tools := read_tool_sheets(sheets, tables):
                    return ReadFile(found.name, of_tools, digest, size)
            parsed, columns = read_sheets(sheets, tables, keep)
    return ReadFile(found.name, parsed, digest, size, has_rows=True, columns=columns)


def _sheets(location: Path, found: Format) -> AbstractContextManager[list[Sheet]]:
    if found is WORKBOOK:
        return sheets_of_workbook(location)
    return nullcontext(sheets_of_text(partial(open, location, encoding=encoding_of(location))))


def _read_text(source: Source, found: Format) -> ParsedFile:
    # A stray byte in a prompt harms no log, but in a table it is part of a name.
    text = as_shown(_text(_location(source), "strict" if found.is_table else "replace"))
    if found is MINISTAT_INPUT:
        parsed = found.parse(text)
        lone_number.take_unit_from_name(parsed, source.name.name)
        return parsed
    from mitigauge.ingest.imports.mixtures import is_log, read_log

    # A command or a URL may become a parameter, or be quoted in a warning.
    text = without_passwords(text)
    return read_log(found, text) if is_log(found) else found.parse(text)


def read_state(source: Source) -> ReadFile:
    from mitigauge_core.state.saved import format_name, read_saved

    location = _location(source)
    with _naming_faults(location):
        size, text = location.stat().st_size, as_shown(_text(location, "replace", _LARGEST_STATE_FILE))
    parsed = read_saved(text) if size <= _LARGEST_STATE_FILE else None
    if parsed is None:
        known = ": it is not a benchmark tool's report, a table of figures or a saved state" if source.named else ""
        raise Unknown(f"{NO_KNOWN_FORMAT}{known}." if text.strip() else "is empty.")
    return ReadFile(format_name(text), parsed, uuid.UUID(int=0), size)


def state_text(source: Source) -> str:
    """Returns the whole text of a file that is meant to hold the states of any number of machines."""
    location = _location(source)
    with _naming_faults(location):
        if location.stat().st_size > limits.MAX_FILE_BYTES:
            raise FormatError(f"is larger than {limits.MAX_FILE_BYTES // 2**20} MiB. Split it.")
        return as_shown(_text(location, "replace"))


def raw_text(location: Path, most_bytes: int) -> str:
    """Returns a file's text, without its middle if the file is longer than `most_bytes`."""
    start, left_out, end = _both_ends(location, most_bytes // 2)
    gap = f"\n[{left_out:,} bytes are left out]\n" if left_out else ""
    return _shown_with_gap(start, gap, end, encoding_of(location))


def _both_ends(location: Path, most_each: int) -> tuple[bytes, int, bytes]:
    """Returns a file's first bytes, the number of bytes skipped after them, and its last bytes."""
    with location.open("rb") as file:
        # Both counts are even, since a character of UTF-16 takes two bytes.
        start = file.read(most_each - most_each % 2)
        left_out = max(location.stat().st_size - len(start) - most_each, 0)
        left_out += left_out % 2
        file.seek(left_out, 1)
        return start, left_out, file.read(most_each)


def _shown_with_gap(start: bytes, gap: str, end: bytes, encoding: str) -> str:
    # They are decoded together, since only the start has the byte-order mark.
    text, cut = (start + end).decode(encoding, "replace"), len(start.decode(encoding, "replace"))
    return as_shown(text[:cut] + gap + text[cut:])


def _text(location: Path, errors: str, most: int = -1) -> str:
    with location.open(encoding=encoding_of(location), errors=errors, newline="") as file:
        return file.read(most)


@contextmanager
def _naming_faults(location: Path) -> Iterator[None]:
    """Turns a failure to read or decode the file into a fault of that file."""
    try:
        yield
    except OSError as error:
        raise FormatError(f"{error.strerror}.") from None
    except UnicodeError:
        line = _text(location, "replace").partition("\N{REPLACEMENT CHARACTER}")[0].count("\n") + 1
        raise FormatError(
            f"line {line}: is in another encoding than the lines above, or is cut. Save it in UTF-8."
        ) from None


def _location(source: Source) -> Path:
    if source.location is None:
        raise Unknown(f"{source.why_skipped}.")
    return source.location
