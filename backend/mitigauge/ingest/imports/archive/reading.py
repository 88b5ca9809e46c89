"""Reads an archive one record at a time, and trusts none of it. Nothing is unpacked to disk."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from mitigauge import __version__
from mitigauge.base.errors import UserError, first_line
from mitigauge.base.validation import cause_of
from mitigauge.ingest.imports import limits
from mitigauge.ingest.imports.archive import records
from mitigauge.ingest.imports.archive.recognising import HEADER_MEMBER, header_name

Kind = TypeVar("Kind", bound=records.Record)
Parsed = TypeVar("Parsed", bound=records.Part)

_DAMAGE = (zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError, OSError, RuntimeError, ValueError)
_LARGEST_HEADER = 2**16
_AGAIN = "Copy it again, or export the run again."


class Archive:
    def __init__(self, packed: zipfile.ZipFile, shown: str, size: int) -> None:
        self.shown = shown
        self._packed = packed
        self._check_size(size)
        self._folder = (header_name(packed.namelist()) or "").removesuffix(HEADER_MEMBER)
        self.header = self._read_header()
        runs = list(self.each(records.Run)) if self.count(records.Run) == 1 else []
        if not runs:
            raise self.damaged("it does not hold exactly one run")
        self.run = runs[0]

    def count(self, kind: type[records.Record]) -> int:
        if kind.member not in self.header.lines:
            raise self.damaged(f"{HEADER_MEMBER} does not list {kind.member}")
        count = self.header.lines[kind.member]
        if count > limits.MAX_RESULTS:
            raise UserError(f"{self.shown}: {kind.member} has more than {limits.MAX_RESULTS:,} lines, the limit.")
        return count

    def each(self, kind: type[Kind]) -> Iterator[Kind]:
        expected, number = self.count(kind), 0
        for number, line in enumerate(self._lines(kind.member, limits.MAX_FILE_BYTES), 1):
            if number > expected:
                raise self.damaged(f"{kind.member} has more than the {expected:,} lines that it was written with")
            yield self._parse(kind, line, f"{kind.member}, line {number}")
        if number < expected:
            raise self.damaged(f"{kind.member} has {number:,} of the {expected:,} lines that it was written with")

    def damaged(self, cause: str) -> UserError:
        return UserError(f"{self.shown}: the archive is damaged: {cause}. {_AGAIN}")

    def _check_size(self, size: int) -> None:
        """Refuses a zip that could unpack to too much. It goes by the declared sizes, as `zipfile` reads no further."""
        members = self._packed.infolist()
        most = min(max(limits.HARMLESS_UNPACKED_BYTES, limits.MAX_EXPANSION * size), limits.MAX_UNPACKED_BYTES)
        if len(members) > limits.MAX_FILES:
            raise UserError(f"{self.shown}: more than {limits.MAX_FILES:,} files.")
        if sum(each.file_size for each in members) > most:
            raise UserError(
                f"{self.shown}: unpacks to more than {most // 2**20:,} MiB, the limit for an archive of its size."
            )
        if any(each.flag_bits & 1 for each in members):
            raise UserError(f"{self.shown}: is encrypted. Import the archive as it was exported.")
        # The other methods unpack a whole block at once, however large it turns out.
        if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members):
            raise UserError(f"{self.shown}: is not packed with deflate. Import the archive as it was exported.")

    def _read_header(self) -> records.Header:
        name = HEADER_MEMBER
        text = b""
        for line in self._lines(name, _LARGEST_HEADER):
            text += line
            if len(text) > _LARGEST_HEADER:
                raise self.damaged(f"{name} is too long")
        version = self._parse(records.Version, text, name).version
        if version > records.VERSION:
            raise UserError(
                f"{self.shown}: is an archive of version {version}, from a newer mitigauge. "
                f"This one ({__version__}) reads up to version {records.VERSION}: upgrade it."
            )
        return self._parse(records.Header, text, name)

    def _lines(self, name: str, longest: int) -> Iterator[bytes]:
        try:
            with self._packed.open(self._folder + name) as member:
                for line in iter(partial(member.readline, longest + 1), b""):
                    if len(line) > longest:
                        raise UserError(f"{self.shown}: {name} has a line of more than {longest:,} bytes, the limit.")
                    yield line
        except KeyError:
            raise self.damaged(f"{name} is missing") from None
        except _DAMAGE as error:
            raise self.damaged(f"{name} cannot be unpacked ({first_line(error) or 'it ends early'})") from None

    def _parse(self, kind: type[Parsed], text: bytes, where: str) -> Parsed:
        try:
            return kind.model_validate_json(text)
        except ValidationError as error:
            fault = error.errors(include_input=False, include_url=False)[0]
            field = ".".join(map(str, fault["loc"]))[:100]
            raise self.damaged(": ".join(filter(None, (where, field, cause_of(fault))))) from None


@contextmanager
def open_archive(path: Path, shown: str) -> Iterator[Archive]:
    try:
        packed = zipfile.ZipFile(path)
    except _DAMAGE:
        raise UserError(f"{shown}: the archive is cut short, or its end is damaged. {_AGAIN}") from None
    with packed:
        yield Archive(packed, shown, path.stat().st_size)
