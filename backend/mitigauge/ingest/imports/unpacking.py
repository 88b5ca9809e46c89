"""Unpacks tar and zip. Members are written under numbers, so no name in an archive ever becomes a path on disk."""

import lzma
import os
import shutil
import stat
import tarfile
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

from mitigauge.base.errors import UserError
from mitigauge.ingest.imports import limits
from mitigauge_core.host.tar_headers import CheckedMember

_OFFICE_MEMBERS = ("[Content_Types].xml", "mimetype")
_DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    OSError,
    RuntimeError,
    ValueError,
)
_MAGIC = (b"PK\x03\x04", b"PK\x05\x06", b"\x1f\x8b", b"BZh9", b"\xfd7zXZ")
_ZIP_ENCRYPTED = 1
_TAR_MAGIC = slice(257, 262)
_LATEST = 2**33
LINK = "is a link or a device"


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    location: Path | None = None
    why_skipped: str | None = None


@dataclass(frozen=True)
class _Entry:
    name: str
    size: int
    # None for a link or a device.
    open: Callable[[], IO[bytes]] | None
    modified: float


def looks_packed(start: bytes) -> bool:
    return start.startswith(_MAGIC) or start[_TAR_MAGIC] == b"ustar"


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def unpack(archive: Path, shown: str, scratch: Path) -> list[Member]:
    try:
        entries = _zip_entries(archive, shown) if zipfile.is_zipfile(archive) else _tar_entries(archive)
        return _write_out(entries, _Allowance(archive, shown), Path(tempfile.mkdtemp(dir=scratch)))
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise UserError(f"{shown}: cannot be unpacked as tar or zip: {cause}.") from None


class _Allowance:
    """Counts an archive's files and unpacked bytes, and refuses it once they pass the limits."""

    def __init__(self, archive: Path, shown: str) -> None:
        expansion = max(limits.HARMLESS_UNPACKED_BYTES, limits.MAX_EXPANSION * archive.stat().st_size)
        self._most_bytes = min(expansion, limits.MAX_UNPACKED_BYTES)
        self._shown = shown
        self._bytes = self._files = 0

    def spend(self, size: int) -> None:
        self._bytes += size
        self._files += 1
        if self._files > limits.MAX_FILES:
            raise UserError(f"{self._shown}: more than {limits.MAX_FILES:,} files. Pack only the results.")
        if self._bytes > self._most_bytes:
            raise UserError(
                f"{self._shown}: unpacks to more than {self._most_bytes // 2**20:,} MiB, "
                "the limit for an archive of its size. Split it, or import the unpacked folder."
            )


def _write_out(entries: Iterator[_Entry], allowance: _Allowance, folder: Path) -> list[Member]:
    members: dict[str, Member] = {}
    for number, entry in enumerate(entries):
        allowance.spend(entry.size)
        path = PurePosixPath(entry.name.encode(errors="replace").decode().replace("\\", "/").replace("\0", "?"))
        hidden = next((depth for depth, part in enumerate(path.parts, 1) if is_hidden(part)), None)
        if path.is_absolute() or ".." in path.parts or not path.parts:
            member = Member(str(path), why_skipped="its path leads out of the archive")
        elif hidden:
            member = Member("/".join(path.parts[:hidden]), why_skipped="is hidden")
        elif entry.open is None:
            member = Member(str(path), why_skipped=LINK)
        else:
            member = Member(str(path), folder / str(number))
            with entry.open() as packed, (folder / str(number)).open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
            # A state file is as old as its date says.
            os.utime(folder / str(number), (0, entry.modified if 0 <= entry.modified <= _LATEST else 0))
        members[member.name] = member  # as with tar itself, the last of a name stands
    return sorted(members.values(), key=lambda member: member.name.split("/"))


def _zip_entries(archive: Path, shown: str) -> Iterator[_Entry]:
    with zipfile.ZipFile(archive) as packed:
        if any(name in _OFFICE_MEMBERS for name in packed.namelist()):
            raise UserError(f"{shown}: is an office document, but no workbook. Put its table into a spreadsheet.")
        # `is_dir` fails on an empty name.
        files = [each for each in packed.infolist() if not each.filename.endswith("/")]
        ahead = _Allowance(archive, shown)
        for each in files:
            ahead.spend(each.file_size)
            if each.flag_bits & _ZIP_ENCRYPTED:
                raise UserError(f"{shown}: is encrypted. Unpack it, and import the folder.")
        for each in files:
            is_link = stat.S_ISLNK(each.external_attr >> 16)
            opener = None if is_link else partial(packed.open, each)
            yield _Entry(each.filename, each.file_size, opener, time.mktime((*each.date_time, 0, 0, -1)))


def _tar_entries(archive: Path) -> Iterator[_Entry]:
    with tarfile.open(archive, tarinfo=CheckedMember) as packed:
        for each in packed:
            if not each.isdir():
                opener = cast(Callable[[], IO[bytes]], partial(packed.extractfile, each))
                yield _Entry(each.name, each.size, opener if each.isfile() else None, each.mtime)
