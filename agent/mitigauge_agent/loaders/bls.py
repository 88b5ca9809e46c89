"""Boots once with a GRUB whose menu is in /boot/loader/entries: Red Hat's, or GRUB 2.14 with `blscfg`.

Those files are only read. Our entry goes into custom.cfg, as with any GRUB. As one of those files it would take a place
in their order, and so could become the default, and each `$` in its arguments would be expanded.
"""

from __future__ import annotations

import re
from pathlib import Path

from mitigauge_agent.loaders import files
from mitigauge_agent.loaders.bls_entries import entry_files, fields_of
from mitigauge_agent.loaders.grub import Grub
from mitigauge_agent.loaders.grub_menu import DryRun, MenuEntry
from mitigauge_agent.loaders.grub_script import ScriptError, parse
from mitigauge_core.state.kernel_versions import VersionKey, rpm_key

_ENTRIES = Path("/boot/loader/entries")


class Bls(Grub):
    name = "bls"
    description = "A copy of a /boot/loader/entries entry that GRUB chooses for one boot"
    uses_bls = True

    def fingerprint(self) -> dict[str, str]:
        return super().fingerprint() | files.digests(self.system, self._entry_files(self._environment().get("blsdir")))

    def _bls_entries(self, run: DryRun) -> list[MenuEntry]:
        paths = sorted(self._entry_files(run.value_of("blsdir")), key=self._rank, reverse=True)
        return [entry for path in paths if (entry := self._menu_entry(run, path))]

    def _entry_files(self, blsdir: str | None) -> list[Path]:
        if not blsdir:
            return entry_files(self.system, _ENTRIES)
        # `blsdir` is relative to the partition that holds /boot, which may be the root partition.
        relative = blsdir.lstrip("/")
        return entry_files(self.system, Path("/boot", relative)) or entry_files(self.system, Path("/", relative))

    def _menu_entry(self, run: DryRun, path: Path) -> MenuEntry | None:
        """Builds the menu entry that the command `blscfg` would make of one file."""
        fields = fields_of(self.system, path)
        if "linux" not in fields:
            return None

        def expanded(key: str, fallback: str = "") -> str:
            return re.sub(r"\$(\w+)", lambda name: run.value_of(name[1]) or "", fields.get(key, [fallback])[0])

        kernel, initrds = fields["linux"][0], fields.get("initrd", [])
        initrd_folder = [*initrds, kernel][0].split()[0].rpartition("/")[0]
        initrds = [f"{initrd_folder}/{name}" for name in (run.value_of("early_initrd") or "").split()] + initrds
        shared_tree = run.value_of("devicetree")
        devicetree = expanded("devicetree", f"{kernel.rpartition('/')[0]}/{shared_tree}" if shared_tree else "")
        script = [
            "load_video",
            "set gfxpayload=keep",
            "insmod gzio",
            f"linux ($root){kernel} {expanded('options', run.value_of('default_kernelopts') or '')}",
            "initrd " + " ".join(f"($root){initrd}" for initrd in initrds) if initrds else "",
            f"devicetree ($root){devicetree}" if devicetree else "",
        ]
        try:
            body = parse("\n".join(script))
        except ScriptError as error:
            raise ScriptError(f"{path} cannot be understood: {error}. Correct it.") from None
        unrestricted = "--unrestricted" in fields.get("grub_arg", []) or not expanded("grub_users")
        return MenuEntry(fields.get("title", [kernel])[0], path.stem, body, unrestricted)

    def _to_edit(self) -> str:
        return "make them agree with `grubby --update-kernel=DEFAULT` and its --args or --remove-args"

    def _rank(self, path: Path) -> tuple[VersionKey, ...]:
        """Returns the key by which GRUB sorts an entry's file.

        Red Hat compares the file's name as a package's NAME-VERSION-RELEASE, and GRUB 2.14 as one version.
        """
        is_upstream = bool(files.matching(self.system, self._folder(), "*/blsuki.mod"))
        return tuple(map(rpm_key, [path.stem] if is_upstream else path.stem.rsplit("-", 2)))
