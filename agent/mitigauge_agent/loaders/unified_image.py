"""Reads unified kernel images, which hold a kernel, its initrd and its arguments in one EFI program."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Optional

from mitigauge_agent.loaders.kernel_images import HEADER_BYTES, version_from_header
from mitigauge_core.host.system import System

_WANTED = (b".linux", b".uname", b".cmdline", b".osrel")
# The layout of a PE file.
_HEADER_POINTER, _HEADER_SIZE, _SECTION_SIZE = 0x3C, 24, 40


@dataclass(frozen=True)
class UnifiedImage:
    kernel: Optional[str]
    # None if it has none of its own, and so takes the loader's even under Secure Boot.
    cmdline: Optional[str]
    os_release: dict[str, str]


def read_unified_image(system: System, path: Path) -> UnifiedImage | None:
    """Reads the image at `path`, or returns None if the file is not a unified image."""
    try:
        with system.path(path).open("rb") as file:
            sections = _beginnings_of_sections(file)
    except OSError:
        return None
    if b".linux" not in sections:
        return None
    texts = {name: os.fsdecode(content).rstrip("\0").strip() for name, content in sections.items()}
    return UnifiedImage(
        kernel=texts.get(b".uname") or version_from_header(sections[b".linux"]),
        cmdline=texts.get(b".cmdline"),
        os_release=dict(re.findall(r"""(?m)^(\w+)=["']?(.*?)["']?$""", texts.get(b".osrel", ""))),
    )


def _beginnings_of_sections(file: IO[bytes]) -> dict[bytes, bytes]:
    def read(offset: int, size: int) -> bytes:
        file.seek(offset)
        return file.read(size)

    def number(offset: int, size: int) -> int:
        return int.from_bytes(read(offset, size), "little")

    header = number(_HEADER_POINTER, 4)
    if read(0, 2) != b"MZ" or read(header, 4) != b"PE\0\0":
        return {}
    table = header + _HEADER_SIZE + number(header + 20, 2)
    sections: dict[bytes, bytes] = {}
    for row in range(table, table + _SECTION_SIZE * number(header + 6, 2), _SECTION_SIZE):
        if (name := read(row, 8).rstrip(b"\0")) in _WANTED:
            # Later sections of the same name belong to profiles other than the default one.
            sections.setdefault(name, read(number(row + 20, 4), min(number(row + 8, 4), HEADER_BYTES)))
    return sections
