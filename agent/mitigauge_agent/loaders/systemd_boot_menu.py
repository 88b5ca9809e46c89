"""Reads systemd-boot's menu: its entries, their order, and what picks the default."""

from __future__ import annotations

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Optional

from mitigauge_agent.loaders import efi, files
from mitigauge_agent.loaders.bls_entries import Fields, entry_files, fields_of
from mitigauge_agent.loaders.kernel_images import version_in
from mitigauge_agent.loaders.mounts import mount_of
from mitigauge_agent.loaders.unified_image import read_unified_image
from mitigauge_core.host.system import System
from mitigauge_core.state.kernel_versions import systemd_key

ENTRIES = "loader/entries"
SORT_KEYS_SINCE = 251

# +LEFT-DONE, which the loader and systemd-bless-boot rewrite as boots are tried and succeed.
_COUNTER = re.compile(r"\+([0-9]+)(-[0-9]+)?(?=\.\w+$)")


@dataclass(frozen=True)
class MenuEntry:
    partition: Path
    file: Path
    fields: Fields
    kernel: Optional[str]
    cmdline: str
    # Whether it starts a unified image that has arguments of its own.
    has_built_in_cmdline: bool

    @property
    def id(self) -> str:
        return uncounted(self.file).name.lower()

    @property
    def tries_left(self) -> int | None:
        counter = _COUNTER.search(self.file.name)
        return int(counter[1]) if counter else None

    def value(self, key: str) -> str:
        return self.fields.get(key, [""])[-1]


def uncounted(path: Path) -> Path:
    """Returns the path without the boot counter in its name."""
    return path.with_name(_COUNTER.sub("", path.name))


def loader_version(system: System) -> int:
    number = re.search(r"[0-9]+", efi.loader_variable(system, "LoaderInfo"))
    return int(number[0]) if number else 0


def partitions(system: System) -> list[Path]:
    """Lists the mounted EFI partition, and the extended boot partition if there is one.

    A folder that is not a mount point is left out, since the loader does not see it.
    """
    return [path for path in efi.PARTITION_MOUNTS if (mount := mount_of(system, path)) and mount.point == path]


def config_file(system: System) -> Path | None:
    """Returns where loader.conf is or would be, or None if the EFI partition is not mounted."""
    mounted = partitions(system)
    for sign in ("EFI/systemd/*", "loader/loader.conf", "EFI/BOOT/*"):
        for partition in mounted:
            if files.matching(system, partition, sign):
                return partition / "loader/loader.conf"
    return None


def config_value(system: System, key: str) -> str:
    path = config_file(system)
    return _fields(system, path).get(key, [""])[-1] if path else ""


def read_menu(system: System) -> list[MenuEntry]:
    """Lists the menu's entries in the loader's order."""
    found = [
        _entry(system, partition, file)
        for partition in partitions(system)
        for file in entry_files(system, partition / ENTRIES) + files.matching(system, partition, "EFI/Linux/[!.]*.efi")
    ]
    menu = sorted(filter(None, found), key=lambda entry: systemd_key(entry.id), reverse=True)
    if loader_version(system) >= SORT_KEYS_SINCE:
        keyed = [entry for entry in menu if entry.value("sort-key")]
        keyed.sort(key=lambda entry: systemd_key(entry.value("version")), reverse=True)
        keyed.sort(key=lambda entry: (entry.value("sort-key"), entry.value("machine-id")))
        menu = keyed + [entry for entry in menu if not entry.value("sort-key")]
    return sorted(menu, key=lambda entry: entry.tries_left == 0)


def default_patterns(system: System) -> list[str]:
    """Lists the patterns that pick the default entry, in the order in which the loader tries them.

    `@saved` stands for the last entry booted. The loader does not record a one-shot as that.
    """
    named = [efi.loader_variable(system, "LoaderEntryDefault"), config_value(system, "default"), "*"]
    last_booted = efi.loader_variable(system, "LoaderEntryLastBooted")
    return [(last_booted if pattern == "@saved" else pattern).lower() for pattern in named]


def default_of(menu: list[MenuEntry], patterns: list[str]) -> MenuEntry | None:
    for pattern in patterns:
        # Windows, the firmware's setup and the like, which the loader finds by itself.
        if pattern.startswith("auto-"):
            return None
        for entry in menu:
            if fnmatchcase(entry.id, pattern):
                return entry
    return None


def _fields(system: System, path: Path) -> Fields:
    return {
        key: [re.sub(r'^"(.*)"$', r"\1", value) for value in values] for key, values in fields_of(system, path).items()
    }


def _entry(system: System, partition: Path, file: Path) -> MenuEntry | None:
    is_image = file.suffix == ".efi"
    fields = {"efi": [f"/{file.relative_to(partition)}"]} if is_image else _fields(system, file)
    program = next((fields[key][-1] for key in ("linux", "efi", "uki") if key in fields), "")
    image = partition / program.replace("\\", "/").lstrip("/")
    if not files.is_file(system, image):
        return None
    options, unified = " ".join(fields.get("options", [])), read_unified_image(system, image)
    if unified is None:
        return None if is_image else MenuEntry(partition, file, fields, version_in(system, image), options, False)
    if is_image:
        for key, names in (
            ("sort-key", ("IMAGE_ID", "ID")),
            ("version", ("IMAGE_VERSION", "VERSION", "VERSION_ID", "BUILD_ID")),
        ):
            fields[key] = [next(filter(None, map(unified.os_release.get, names)), "")]
    if unified.cmdline is not None and (not options or efi.secure_boot(system)):
        options = unified.cmdline
    return MenuEntry(partition, file, fields, unified.kernel, options, unified.cmdline is not None)
