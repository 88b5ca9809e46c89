"""Finds Linux kernel images, and the version that each holds."""

from __future__ import annotations

import re
from pathlib import Path

from mitigauge_agent.loaders.files import followed, is_file, read_bytes
from mitigauge_core.host.system import System

IMAGE_NAME = re.compile(r"(?:vmlinu[zx]|Image|image|kernel|linux)-(.+)")

# From the x86 boot protocol. The version string lies within the first 64 KiB after the boot sector.
_BOOT_SECTOR = 0x200
HEADER_BYTES = 0x10300
_MAGIC, _VERSION_POINTER = slice(0x202, 0x206), slice(0x20E, 0x210)


def version_from_header(start: bytes) -> str | None:
    offset = _BOOT_SECTOR + int.from_bytes(start[_VERSION_POINTER], "little")
    stated = re.match(rb"[0-9][!-~]+", start[offset:])
    return stated[0].decode() if stated and start[_MAGIC] == b"HdrS" else None


def version_in(system: System, image: Path) -> str | None:
    """Returns the version of a kernel image, from its header or else from its path.

    The header comes first, since some distributions keep one file name for every version.
    """
    start = read_bytes(system, image, HEADER_BYTES)
    if start is None:
        return None
    if stated := version_from_header(start):
        return stated
    image = followed(system, image)
    if named := IMAGE_NAME.fullmatch(image.name):
        return named[1]
    # kernel-install's layout is TOKEN/VERSION/linux.
    return image.parent.name if image.name == "linux" else None


def find_image(system: System, loader_path: str) -> Path | None:
    """Finds the file that a boot loader's path refers to.

    Such a path starts at a partition, and may begin with a device or a subvolume.
    """
    parts = [part for part in re.sub(r"^\(.*?\)", "", loader_path).split("/") if part not in ("", "..")]
    candidates = (Path(top, *parts[skipped:]) for skipped in range(len(parts)) for top in ("/boot", "/"))
    return next((path for path in candidates if is_file(system, path)), None)
