"""Finds out what a file is stored on, under Linux."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from mitigauge_core.host.system import System

ENCRYPTED = "an encrypted volume"


@dataclass(frozen=True)
class Mount:
    point: Path
    filesystem: str
    source: str
    # MAJOR:MINOR
    device: str
    read_only: bool


def mount_of(system: System, path: Path) -> Mount | None:
    found = None
    for line in (system.read("/proc/self/mountinfo") or "").splitlines():
        own, _, shared = (half.split(" ") for half in line.partition(" - "))
        if len(own) < 6 or len(shared) < 3:
            continue
        point = Path(re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), own[4]))
        # Of two mounts on one point, the later hides the earlier.
        if path.is_relative_to(point) and (found is None or point.is_relative_to(found.point)):
            found = Mount(point, shared[0], shared[1], own[2], "ro" in f"{own[5]},{shared[2]}".split(","))
    return found


def layer_under(system: System, mount: Mount) -> str | None:
    """Names the layer between the file system and the disk, such as LVM. It returns None for a plain disk."""
    block = f"/sys/dev/block/{mount.device}"
    if mount.source.startswith("/dev/md") or system.read(f"{block}/md/level"):
        return "software RAID"
    mapping = system.read(f"{block}/dm/uuid")
    # btrfs gives a device number of its own, so only the name tells.
    if mapping is None and re.match(r"/dev/(mapper/|dm-)", mount.source):
        mapping = ""
    # The firmware sees a multipath disk as a plain one.
    if mapping is None or re.match(r"(part[0-9]+-)?mpath-", mapping):
        return None
    return {"LVM": "LVM", "CRYPT": ENCRYPTED}.get(mapping.partition("-")[0], "a device-mapper volume")


def why_read_only(system: System, path: Path) -> str | None:
    mount = mount_of(system, path)
    if mount is None or not mount.read_only:
        return None
    return f"{mount.point} is mounted read-only, so {path} cannot be changed. Mount it read-write, in /etc/fstab too."
