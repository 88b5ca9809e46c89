"""Stores the request to boot our menu entry. GRUB itself must clear it, and can write to very few places."""

from __future__ import annotations

import shlex
from abc import ABC, abstractmethod
from pathlib import Path

from mitigauge_agent.loaders import efi, files, shell
from mitigauge_agent.loaders.base import Memo
from mitigauge_agent.loaders.grub_custom import ENTRY_ID
from mitigauge_agent.loaders.grub_environment import EDITORS, block_with, editor, environment_of, variables_in
from mitigauge_agent.loaders.mounts import Mount, layer_under, mount_of
from mitigauge_core.errors import AgentError
from mitigauge_core.host.files import draft_of, flush
from mitigauge_core.host.system import System

# GRUB overwrites a file's sectors in place, which it does not do where they have checksums or copies.
_WRITABLE_FILESYSTEMS = ("ext2", "ext3", "ext4", "xfs", "vfat", "msdos")
_OWN_FILE, _OWN_VARIABLE = "mitigauge-once.env", "mitigauge_once"


class Request(ABC):
    """Asks GRUB to boot our entry once. Each subclass keeps the request in a different place."""

    def __init__(self, system: System, file: Path) -> None:
        self.system = system
        self.file = file

    @abstractmethod
    def guard(self) -> str:
        """Returns the GRUB script that goes before our entry.

        It opens two `if`s, which hold only if the entry was requested and GRUB has cleared the request.
        """

    def memo(self) -> Memo:
        return {}

    def fingerprint(self) -> dict[str, str]:
        """Returns digests of whatever the request keeps outside GRUB's folder."""
        return {}

    @abstractmethod
    def make(self) -> None: ...

    @abstractmethod
    def is_pending(self) -> bool: ...

    @abstractmethod
    def withdraw(self, memo: Memo) -> None: ...

    @abstractmethod
    def withdrawal_script(self, memo: Memo) -> str: ...


class NextEntry(Request):
    """Keeps the request in the variable next_entry in grubenv, as grub-reboot does."""

    clearing = "save_env next_entry"

    def guard(self) -> str:
        return f'if [ "${{boot_once}}" = true -a "${{default}}" = {ENTRY_ID} ]; then if {self.clearing}; then'

    def memo(self) -> Memo:
        return {"next_entry": "absent" if self._value() in (None, ENTRY_ID) else "present"}

    def make(self) -> None:
        self._edit("set", f"next_entry={ENTRY_ID}")

    def is_pending(self) -> bool:
        return self._value() == ENTRY_ID

    def withdraw(self, memo: Memo) -> None:
        values, edit = _undoing(memo)
        if self._value() in values:
            self._edit(*edit)

    def withdrawal_script(self, memo: Memo) -> str:
        values, edit = _undoing(memo)
        patterns = " ".join(f"-e next_entry={value}" for value in values)
        editing = f"{shell.program(self.system, *EDITORS)} {shell.file(self.system, self.file)}"
        return (
            f"if {editing} list | {shell.program(self.system, 'grep')} -qx {patterns}; then\n"
            f"  {editing} {shlex.join(edit)}\n"
            "fi\n"
        )

    def _value(self) -> str | None:
        return environment_of(self.system, self.file).get("next_entry")

    def _edit(self, *edit: str) -> None:
        block = self.system.path(self.file)
        self.system.run(editor(self.system), block, *edit)
        flush(block)


class NextEntryInBtrfsHeader(NextEntry):
    """Keeps next_entry in a spare sector of btrfs, as GRUB 2.14 and SUSE's GRUB do.

    The variable `env_block` in grubenv names the sector.
    """

    clearing = 'save_env -f "${env_block}" next_entry'

    def memo(self) -> Memo:
        return super().memo() | {"env_block": "present" if self._has_sector() else "absent"}

    def make(self) -> None:
        super().make()
        if not self._has_sector():
            raise AgentError(f"grub-editenv has put the one-shot into {self.file}, where GRUB cannot clear it.")

    def _has_sector(self) -> bool:
        return "env_block" in environment_of(self.system, self.file)


class FileOnEfiPartition(Request):
    """Keeps the request in an environment file of our own, which only our part of custom.cfg reads.

    This works with Debian's signed GRUB too.
    """

    def guard(self) -> str:
        file = f'"(${{mitigauge_partition}})/{_OWN_FILE}"'
        return (
            "insmod part_gpt; insmod part_msdos; insmod fat\n"
            f"search --no-floppy --file --set=mitigauge_partition /{_OWN_FILE}\n"
            f"load_env -f {file} {_OWN_VARIABLE}\n"
            f'if [ "${{{_OWN_VARIABLE}}}" = {ENTRY_ID} ]; then set {_OWN_VARIABLE}=; '
            f"if save_env -f {file} {_OWN_VARIABLE}; then\n"
            f"set default={ENTRY_ID}"
        )

    def fingerprint(self) -> dict[str, str]:
        """Names the partition even with no file there, so that one which is no longer mounted counts as changed."""
        return {str(self.file.parent): files.digest(files.read_bytes(self.system, self.file) or b"")}

    def make(self) -> None:
        files.rewrite(self.system, self.file, block_with(_OWN_VARIABLE, ENTRY_ID))

    def is_pending(self) -> bool:
        return variables_in(files.read_bytes(self.system, self.file) or b"").get(_OWN_VARIABLE) == ENTRY_ID

    def withdraw(self, memo: Memo) -> None:
        for path in (draft_of(self.file), self.file):
            files.remove(self.system, path)

    def withdrawal_script(self, memo: Memo) -> str:
        ours = " ".join(shell.file(self.system, path) for path in (draft_of(self.file), self.file))
        return f"{shell.program(self.system, 'rm')} -f {ours}\n"


def request_for(system: System, script: Path, block: Path) -> Request | None:
    """Picks a kind of request that GRUB can clear on this machine, or returns None if there is none.

    `script` is the path of grub.cfg, and `block` that of grubenv.
    """
    mount = mount_of(system, block)
    if mount and not what_grub_cannot_write(system, mount):
        return NextEntry(system, block)
    on_plain_btrfs = mount and mount.filesystem == "btrfs" and not layer_under(system, mount)
    if on_plain_btrfs and NextEntryInBtrfsHeader.clearing in files.read_text(system, script):
        return NextEntryInBtrfsHeader(system, block)
    for point in efi.PARTITION_MOUNTS:
        files.is_file(system, point / _OWN_FILE)  # which mounts it, if it is mounted on demand
        mount = mount_of(system, point)
        if mount and mount.point == point and mount.filesystem == "vfat" and not layer_under(system, mount):
            return FileOnEfiPartition(system, point / _OWN_FILE)
    return None


def what_grub_cannot_write(system: System, mount: Mount) -> str | None:
    """Names the file system, or the layer under it, that GRUB cannot write to. It returns None if GRUB can write."""
    return layer_under(system, mount) if mount.filesystem in _WRITABLE_FILESYSTEMS else mount.filesystem


def _undoing(memo: Memo) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Returns the values of next_entry that we caused, and the grub-editenv arguments that undo them.

    The empty value can be ours too, since GRUB leaves it behind when it clears the request.
    """
    if memo.get("next_entry") == "present":
        return (ENTRY_ID,), ("set", "next_entry=")
    added = ("next_entry", "env_block") if memo.get("env_block") == "absent" else ("next_entry",)
    ours = (ENTRY_ID, "") if memo.get("next_entry") == "absent" else (ENTRY_ID,)
    return ours, ("unset", *added)
