"""Checks a tar's headers before `tarfile` believes them, which could make it loop or take all memory."""

from __future__ import annotations

import re
import tarfile
from types import SimpleNamespace
from typing import Any

_PAX_TYPES = (tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.SOLARIS_XHDTYPE)
_EXTENSION_TYPES = (*_PAX_TYPES, tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK)
_LARGEST_EXTENSION = 2**20
_LARGEST_MEMBER = 2**48
_LONGEST_NAME = 4096
_PAX_RECORD = re.compile(rb"([0-9]{1,20}) [^=]+=")
# Before Python 3.12.6, `tarfile` takes quadratic time on these.
_MANY_DIGITS = re.compile(rb"(?<![0-9])[0-9]{256}")


class CheckedMember(tarfile.TarInfo):
    """A tar member that raises tarfile.ReadError for a bad header. Pass the class as `tarfile.open(tarinfo=…)`."""

    def _proc_member(self, tar: tarfile.TarFile) -> tarfile.TarInfo:
        """Checks a header before and after `tarfile` processes it. `tarfile` documents this method for overriding."""
        _check_size(self, _LARGEST_EXTENSION if self.type in _EXTENSION_TYPES else _LARGEST_MEMBER)
        if self.type in _PAX_TYPES:
            _check_next_read(tar)
        try:
            member: tarfile.TarInfo = super()._proc_member(tar)  # type: ignore[misc]
        except (IndexError, RecursionError):
            raise tarfile.ReadError("a header is damaged") from None
        # Newer Pythons raise this, and would then take it for the end of the archive.
        except tarfile.InvalidHeaderError:  # type: ignore[attr-defined]
            raise tarfile.ReadError("a header is damaged, or gives an impossible size") from None
        # An extended header may have replaced these.
        _check_size(member, _LARGEST_MEMBER)
        if len(member.name) > _LONGEST_NAME:
            raise tarfile.ReadError(f"a name is longer than {_LONGEST_NAME:,} characters")
        return member


def _check_size(member: tarfile.TarInfo, largest: int) -> None:
    if not 0 <= member.size <= largest:
        raise tarfile.ReadError("a header gives an impossible size")


def _check_next_read(tar: Any) -> None:
    """Makes the archive's next read check the extended header that it returns.

    Reading ahead and seeking back instead would unpack a compressed archive from its start.
    """
    source = tar.fileobj

    def read(size: int) -> bytes:
        tar.fileobj = source
        records: bytes = source.read(size)
        if _MANY_DIGITS.search(records) or not _are_whole(records):
            raise tarfile.ReadError("an extended header is damaged")
        return records

    tar.fileobj = SimpleNamespace(read=read, tell=source.tell, close=source.close)


def _are_whole(records: bytes) -> bool:
    position = 0
    while record := _PAX_RECORD.match(records, position):
        position += int(record[1])
        if not record.end() < position <= len(records):
            return False
    return not records[position:].strip(b"\0")
