"""Boots once with systemd-boot: we add an entry of our own, and an EFI variable chooses it for one boot."""

from __future__ import annotations

import os
import re
import shlex
from fnmatch import fnmatchcase
from pathlib import Path

from mitigauge_agent.loaders import efi, files, proxmox, shell
from mitigauge_agent.loaders.base import BootEntry, Loader, Memo
from mitigauge_agent.loaders.bls_entries import entry_files
from mitigauge_agent.loaders.default_entry import why_differs
from mitigauge_agent.loaders.kexec_hook import why_reboot_is_diverted
from mitigauge_agent.loaders.mounts import mount_of, why_read_only
from mitigauge_agent.loaders.systemd_boot_menu import (
    ENTRIES,
    SORT_KEYS_SINCE,
    MenuEntry,
    config_file,
    config_value,
    default_of,
    default_patterns,
    loader_version,
    partitions,
    read_menu,
    uncounted,
)
from mitigauge_core.errors import AgentError
from mitigauge_core.host.files import draft_of
from mitigauge_core.state.kernel_versions import oldest_first

ENTRY_ID = "mitigauge-once.conf"

_ONE_SHOT = "LoaderEntryOneShot"
# Earlier versions name their entries in other ways.
_OLDEST_VERSION = 246
# The keys that our entry copies. Without sort-key, it comes after every entry that has one.
_COPIED = ("linux", "efi", "uki", "profile", "initrd", "devicetree", "devicetree-overlay", "architecture")


class SystemdBoot(Loader):
    name = "systemd-boot"
    description = "A systemd-boot entry that is chosen for one boot"

    def is_present(self) -> bool:
        return efi.booted_by_systemd_boot(self.system)

    def why_default_differs(self) -> str | None:
        default = default_of(self._menu(), default_patterns(self.system))
        if default is None or default.kernel is None or config_file(self.system) is None:
            return f"Which kernel systemd-boot starts by default cannot be told. To settle it, {self._to_pin()}."
        to_edit = f"make them agree in {default.file}"
        if proxmox.manages_boot(self.system):
            to_edit = f"make them agree in /etc/kernel/cmdline and run `{proxmox.REFRESH}`"
        return why_differs(self.system, default.kernel, default.cmdline, to_pin=self._to_pin(), to_edit=to_edit)

    def why_unusable(self) -> str | None:
        system = self.system
        if system.which("bootctl") is None:
            return "bootctl is not installed. Install the package systemd-boot."
        if loader_version(system) < _OLDEST_VERSION:
            return f"systemd-boot is older than version {_OLDEST_VERSION}. Run `bootctl update`."
        variables = mount_of(system, efi.VARIABLES)
        if variables is None or variables.read_only:
            return f"EFI variables cannot be written. Mount {efi.VARIABLES} read-write."
        if config_file(system) is None:
            return proxmox.why_unmounted(system) or (
                "The EFI partition is not mounted. Mount it at /efi, /boot or /boot/efi, in /etc/fstab too."
            )
        if (efi.loader_variable(system, "LoaderConfigTimeout") or config_value(system, "timeout")) == "menu-force":
            return "systemd-boot would wait at its menu for a key. Run `bootctl set-timeout 5`."
        return (
            self.why_taken()
            or why_reboot_is_diverted(system)
            or self._why_not_copyable(system.kernel())
            or self._why_ours_could_be_default()
        )

    def why_taken(self) -> str | None:
        if option := efi.other_next_boot(self.system):
            return f"Somebody has already chosen the next boot ({option}). Reboot, or cancel it with `efibootmgr -N`."
        chosen = efi.loader_variable(self.system, _ONE_SHOT)
        if chosen in ("", ENTRY_ID):
            return proxmox.why_taken(self.system)
        return (
            f"Somebody has already chosen systemd-boot's next boot ({chosen}). "
            "Reboot, or cancel it with `bootctl set-oneshot ''`."
        )

    def kernels(self) -> list[str]:
        return oldest_first(kernel for kernel, model in self._models().items() if not self._ignores_arguments(model))

    def fingerprint(self) -> dict[str, str]:
        system = self.system
        paths = [path for partition in partitions(system) for path in entry_files(system, partition / ENTRIES)]
        paths += filter(None, [config_file(system), *map(efi.loader_variable_file, ("LoaderEntryDefault", _ONE_SHOT))])
        found = {str(uncounted(Path(path))): digest for path, digest in files.digests(system, paths).items()}
        for entry in self._menu():
            # An image is too large to read whole each time.
            if entry.file.suffix == ".efi":
                found[str(uncounted(entry.file))] = files.digest(os.fsencode(f"{entry.kernel} {entry.cmdline}"))
        return found

    def memo(self) -> Memo:
        """Notes which folders for entries are absent. A machine with only unified images may have none."""
        folders = [partition / name for partition in partitions(self.system) for name in (ENTRIES, "loader")]
        return {str(folder): "absent" for folder in folders if not self.system.path(folder).is_dir()}

    def arm(self, entry: BootEntry) -> None:
        if problem := self.why_unusable() or self._why_not_copyable(entry.kernel):
            raise AgentError(problem)
        model = self._models()[entry.kernel]
        text, path = _copy_of(model, entry.arguments), model.partition / ENTRIES / ENTRY_ID
        self.system.path(path.parent).mkdir(parents=True, exist_ok=True)
        files.rewrite(self.system, path, os.fsencode(text))
        for other in self._own_files():
            if other != path and not self._is_same_file(other, path):
                files.remove(self.system, other)
        self.system.run("bootctl", "set-oneshot", ENTRY_ID)
        # With a kernel that it cannot load, systemd-boot returns to the firmware, which would go on to a shell or menu.
        efi.start_current_loader_first(self.system)

    def is_armed(self) -> bool:
        return self._is_chosen() and any(files.is_file(self.system, path) for path in self._own_files())

    def disarm(self, memo: Memo) -> None:
        try:
            if self._is_chosen():
                if not efi.other_next_boot(self.system):
                    self.system.path(efi.BOOT_NEXT).unlink(missing_ok=True)
                self.system.run("bootctl", "set-oneshot", "")
        finally:
            for path in self._own_files():
                files.remove(self.system, draft_of(path))
                files.remove(self.system, path)
            for folder in map(self.system.path, _added_folders(memo)):
                if folder.is_dir() and not any(folder.iterdir()):
                    folder.rmdir()

    def disarm_script(self, memo: Memo) -> str:
        bootctl, tr, od, rm, rmdir, sync = (
            shell.program(self.system, name) for name in ("bootctl", "tr", "od", "rm", "rmdir", "sync")
        )
        variable = shell.file(self.system, efi.loader_variable_file(_ONE_SHOT))
        chosen, current = (shell.file(self.system, path) for path in (efi.BOOT_NEXT, efi.BOOT_CURRENT))
        ours = [shell.file(self.system, file) for path in self._own_files() for file in (path, draft_of(path))]
        folders = [shell.file(self.system, folder) for folder in _added_folders(memo)]
        return (
            # The variable is four bytes of flags and then UTF-16.
            f"if [ -f {variable} ] && [ \"$({tr} -d '\\000-\\037' <{variable})\" = {ENTRY_ID} ]; then\n"
            f'  if [ -f {chosen} ] && [ "$({od} -j4 {chosen})" = "$({od} -j4 {current})" ]; then {rm} {chosen}; fi\n'
            f"  {bootctl} set-oneshot ''\n"
            "fi\n"
            f"{rm} -f {' '.join(ours)}\n"
            + "".join(f"{rmdir} {folder} 2>/dev/null || :\n" for folder in folders)
            + f"{sync}\n"
        )

    def _why_not_copyable(self, kernel: str) -> str | None:
        model = self._models().get(kernel)
        if model is None:
            return f"systemd-boot has no entry for kernel {kernel}. Reinstall it, or use an installed one."
        if self._ignores_arguments(model):
            return (
                f"Under Secure Boot, the unified image of {model.id} ignores any arguments but its own. "
                "Turn Secure Boot off, or sign an image for each setting and use the mechanism manual."
            )
        return why_read_only(self.system, model.partition / ENTRIES)

    def _why_ours_could_be_default(self) -> str | None:
        menu = self._menu()
        for pattern in default_patterns(self.system):
            first = default_of(menu, [pattern])
            if fnmatchcase(ENTRY_ID, pattern) and not (first and self._always_precedes_ours(first)):
                return (
                    f"systemd-boot has no fixed default, so a new entry could become it. To fix that, {self._to_pin()}."
                )
            if first:
                break
        return None

    def _always_precedes_ours(self, entry: MenuEntry) -> bool:
        """Says whether `entry` is sure to come before ours in the menu.

        The order by name differs between versions, and an entry that uses up its tries moves to the end.
        """
        sorts_by_key = loader_version(self.system) >= SORT_KEYS_SINCE
        return sorts_by_key and bool(entry.value("sort-key")) and entry.tries_left is None

    def _ignores_arguments(self, entry: MenuEntry) -> bool:
        return entry.has_built_in_cmdline and efi.secure_boot(self.system)

    def _menu(self) -> list[MenuEntry]:
        return [entry for entry in read_menu(self.system) if entry.id != ENTRY_ID]

    def _models(self) -> dict[str, MenuEntry]:
        """Maps each kernel to the machine's own entry for it. Our entry is a copy of such a model."""
        menu = self._menu()
        default = default_of(menu, default_patterns(self.system))
        preferred_first = sorted(menu, key=lambda entry: (entry is not default, "rescue" in entry.id))
        return {entry.kernel: entry for entry in reversed(preferred_first) if entry.kernel}

    def _to_pin(self) -> str:
        """Tells the user how to make the running kernel the default."""
        if proxmox.manages_boot(self.system):
            return proxmox.to_pin(self.system)
        model = self._models().get(self.system.kernel())
        if model is None:
            return f"reinstall kernel {self.system.kernel()} and make it the default"
        return f"pin the running kernel with `bootctl set-default {shlex.quote(model.id)}`"

    def _own_files(self) -> list[Path]:
        return [partition / ENTRIES / ENTRY_ID for partition in efi.PARTITION_MOUNTS]

    def _is_same_file(self, one: Path, other: Path) -> bool:
        """Says whether two paths lead to one file, as they do when a partition is mounted twice."""
        return files.is_file(self.system, one) and self.system.path(one).samefile(self.system.path(other))

    def _is_chosen(self) -> bool:
        return efi.loader_variable(self.system, _ONE_SHOT) == ENTRY_ID


def _added_folders(memo: Memo) -> list[Path]:
    return sorted((Path(folder) for folder, was in memo.items() if was == "absent"), reverse=True)


def _copy_of(model: MenuEntry, cmdline: str) -> str:
    if re.search(r"[\0\r\n]", cmdline):
        raise AgentError("systemd-boot cannot pass on a kernel command line of several lines.")
    # The loader takes one pair of quotes off a value.
    options = f'"{cmdline}"' if cmdline.startswith(('"', "'")) else cmdline
    copied = "".join(f"{key} {value}\n" for key in _COPIED for value in model.fields.get(key, []))
    return f"title mitigauge (one boot)\n{copied}options {options}\n"
