"""Handles Proxmox's layout, where each disk's EFI partition holds a copy of the boot loader and the kernels.

proxmox-boot-tool mounts those partitions only while it copies. We mount the one that the machine starts from while we
use it, and the usual loaders then find their files there.
"""

from __future__ import annotations

import contextlib
import fcntl
import logging
import os
import re
import uuid
from collections.abc import Iterator
from pathlib import Path

from mitigauge_agent.loaders import efi, files, shell
from mitigauge_agent.loaders.base import Memo
from mitigauge_agent.loaders.mounts import mount_of
from mitigauge_core.errors import AgentError
from mitigauge_core.host.system import System

logger = logging.getLogger(__name__)

REFRESH = "proxmox-boot-tool refresh"

_LIST = Path("/etc/kernel/proxmox-boot-uuids")
_NEXT_BOOT_PIN = Path("/etc/kernel/next-boot-pin")
_BY_UUID, _BY_PARTUUID = Path("/dev/disk/by-uuid"), Path("/dev/disk/by-partuuid")
_MEMO_KEY = "Proxmox's partition"


def manages_boot(system: System) -> bool:
    return bool(_listed(system))


def memo_of_partition(system: System) -> Memo:
    """Keeps a job to one partition, so that it is cleaned even if the firmware has since started from another."""
    device = _booted(system)
    return {_MEMO_KEY: str(device)} if device else {}


@contextlib.contextmanager
def boot_partition_mounted(system: System, memo: Memo) -> Iterator[None]:
    """Mounts Proxmox's boot partition for the length of the block. It does nothing on other machines.

    A failure to mount must not prevent restoring, so it is only logged here, and `why_unmounted` reports it.
    """
    device = _device(system, memo)
    if device is None:
        yield
        return
    point = system.path(efi.OWN_MOUNT)
    with point.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            if not _is_mounted(system):
                point.mkdir(mode=0o700, exist_ok=True)
                # Writable even for reading: mounted read-only, it could not be mounted by a kernel update meanwhile.
                system.run("mount", "-t", "vfat", "-o", "noatime", system.path(device), point)
        except (AgentError, OSError) as error:
            logger.error("%s", error)
        try:
            yield
        finally:
            system.ask("umount", point)


def with_boot_partition(system: System, memo: Memo, script: str) -> str:
    """Wraps a shell script in the commands that mount and unmount Proxmox's boot partition, if there is one."""
    device = _device(system, memo)
    if device is None:
        return script
    mkdir, mount, umount = (shell.program(system, name) for name in ("mkdir", "mount", "umount"))
    point = shell.file(system, efi.OWN_MOUNT)
    return f"{mkdir} -p {point}\n{mount} -t vfat {shell.file(system, device)} {point} || :\n{script}{umount} {point}\n"


def why_unmounted(system: System) -> str | None:
    if not manages_boot(system) or _is_mounted(system):
        return None
    return f"None of the partitions in {_LIST} could be mounted. `proxmox-boot-tool status` shows what is wrong."


def why_taken(system: System) -> str | None:
    if not (manages_boot(system) and files.is_file(system, _NEXT_BOOT_PIN)):
        return None
    return (
        "Somebody has already chosen the next boot's kernel. "
        "Reboot, or cancel it with `proxmox-boot-tool kernel unpin --next-boot`."
    )


def to_pin(system: System) -> str:
    return f"pin the running kernel with `proxmox-boot-tool kernel pin {system.kernel()}`"


def _is_mounted(system: System) -> bool:
    mount = mount_of(system, efi.OWN_MOUNT)
    return mount is not None and mount.point == efi.OWN_MOUNT


def _listed(system: System) -> list[Path]:
    return [_BY_UUID / name for name in re.findall(r"[0-9A-Fa-f]{4}-[0-9A-Fa-f]{4}", files.read_text(system, _LIST))]


def _device(system: System, memo: Memo) -> Path | None:
    if os.geteuid() != system.owner:
        return None
    return Path(memo[_MEMO_KEY]) if _MEMO_KEY in memo else _booted(system)


def _booted(system: System) -> Path | None:
    """Returns the listed partition that the machine started from.

    A BIOS does not say which disk that was, so there the first is taken. The proof boots test that guess.
    """
    present = [device for device in _listed(system) if system.path(device).exists()]
    for link in files.matching(system, _BY_PARTUUID, "*-*-*-*-*") if present else []:
        if efi.was_booted_from(system, uuid.UUID(link.name)):
            present.sort(key=lambda device: files.followed(system, device) != files.followed(system, link))
    return next(iter(present), None)
