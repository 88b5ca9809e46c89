"""Reads and sets the EFI variables in which the firmware and systemd-boot describe this boot and the next."""

from __future__ import annotations

from pathlib import Path
from uuid import UUID

from mitigauge_agent.loaders.files import read_bytes
from mitigauge_core.host.system import System

VARIABLES = Path("/sys/firmware/efi/efivars")
# Where we mount a partition that the machine keeps unmounted.
OWN_MOUNT = Path("/run/mitigauge-boot")
PARTITION_MOUNTS = (OWN_MOUNT, Path("/efi"), Path("/boot"), Path("/boot/efi"))

_LOADER_VENDOR = "4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"
_GLOBAL_VENDOR = "8be4df61-93ca-11d2-aa0d-00e098032b8c"
_ATTRIBUTE_BYTES = 4
# A variable with these attributes outlasts a reset, and the firmware and the kernel both see it.
_LASTING = b"\7\0\0\0"

BOOT_NEXT, BOOT_CURRENT = (VARIABLES / f"{name}-{_GLOBAL_VENDOR}" for name in ("BootNext", "BootCurrent"))


def booted_by_efi(system: System) -> bool:
    return system.path(VARIABLES.parent).is_dir()


def loader_variable_file(name: str) -> Path:
    return VARIABLES / f"{name}-{_LOADER_VENDOR}"


def loader_variable(system: System, name: str) -> str:
    """Returns the text of one of systemd-boot's variables, or "" if it is not set."""
    content = read_bytes(system, loader_variable_file(name)) or b""
    return content[_ATTRIBUTE_BYTES:].decode("utf-16-le", "replace").rstrip("\0")


def booted_by_systemd_boot(system: System) -> bool:
    return loader_variable(system, "LoaderInfo").startswith("systemd-boot")


def secure_boot(system: System) -> bool:
    return _global_variable(system, "SecureBoot") == b"\1"


def was_booted_from(system: System, partition: UUID) -> bool:
    """Says whether the firmware started this boot from `partition`.

    systemd-boot names its partition. With other loaders, the UUID is part of the firmware's current boot option.
    """
    if named := loader_variable(system, "LoaderDevicePartUUID"):
        return named.lower() == str(partition)
    current = _global_variable(system, "BootCurrent")
    option = _global_variable(system, _option_name(current)) if current else b""
    return partition.bytes_le in option


def start_current_loader_first(system: System) -> None:
    """Sets BootNext to the loader that started this boot.

    If that loader then gives up, the firmware begins its usual order from the top, and so starts it once more.
    """
    if current := _global_variable(system, "BootCurrent"):
        system.path(BOOT_NEXT).write_bytes(_LASTING + current)


def other_next_boot(system: System) -> str | None:
    """Returns the boot option that somebody has chosen for the next boot, unless it is the current one."""
    chosen = _global_variable(system, "BootNext")
    return None if chosen in (b"", _global_variable(system, "BootCurrent")) else _option_name(chosen)


def _option_name(number: bytes) -> str:
    return f"Boot{int.from_bytes(number, 'little'):04X}"


def _global_variable(system: System, name: str) -> bytes:
    return (read_bytes(system, VARIABLES / f"{name}-{_GLOBAL_VENDOR}") or b"")[_ATTRIBUTE_BYTES:]
