"""Finds the folder of the grub.cfg that this machine boots with."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from mitigauge_agent.loaders import efi, proxmox
from mitigauge_agent.loaders.files import matching, read_text
from mitigauge_core.host.system import System


@dataclass(frozen=True)
class GrubFolder:
    path: Path
    # Whether its menu comes from /boot/loader/entries.
    uses_bls: bool


def find_grub_folder(system: System) -> GrubFolder | None:
    if system.is_freebsd or efi.booted_by_systemd_boot(system):
        return None
    if proxmox.manages_boot(system):  # Proxmox keeps a /boot/grub/grub.cfg too, but never boots with it
        return GrubFolder(efi.OWN_MOUNT / "grub", uses_bls=False)
    scripts = [Path("/boot/grub2/grub.cfg"), Path("/boot/grub/grub.cfg")]
    if efi.booted_by_efi(system):
        # Up to RHEL 8 the menu is on the EFI partition. Elsewhere that holds a stub with no entries.
        vendors = [path for mount in efi.PARTITION_MOUNTS for path in matching(system, mount, "EFI/*/grub.cfg")]
        scripts[:0] = sorted(vendors, key=lambda path: path.parent.name.upper() == "BOOT")
    fallback = None
    for script in scripts:
        text = read_text(system, script)
        folder = GrubFolder(script.parent, bool(re.search(r"(?m)^[ \t]*blscfg\b", text)))
        if folder.uses_bls:
            return folder
        if re.search(r"(?m)^[ \t]*menuentry\b", text):
            if system.kernel() in text:
                return folder
            fallback = fallback or folder
    return fallback
