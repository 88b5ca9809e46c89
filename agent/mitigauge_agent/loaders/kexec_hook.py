"""Detects the hook by which Debian's kexec-tools can turn every reboot into a kexec."""

from __future__ import annotations

import re
from pathlib import Path

from mitigauge_agent.loaders import files
from mitigauge_core.host.system import System


def why_reboot_is_diverted(system: System) -> str | None:
    """Says so if a plain reboot would become a kexec.

    That would skip the boot loader, and hand the next kernel the running arguments, weakened or not.
    """
    paths = [Path("/etc/default/kexec"), *files.matching(system, "/etc/default/kexec.d", "*")]
    choices = re.findall(
        r"""(?m)^\s*LOAD_KEXEC=["']?(\w*)""", "\n".join(files.read_text(system, path) for path in paths)
    )
    if choices[-1:] != ["true"] or not files.is_file(system, Path("/etc/init.d/kexec")):
        return None
    # Debian 12 masks the script that would do it.
    units = (Path(top, "systemd/system/kexec.service") for top in ("/etc", "/lib"))
    if any(files.followed(system, unit) == Path("/dev/null") for unit in units):
        return None
    return (
        "kexec-tools turns each reboot into a kexec with the same arguments, so a reboot would restore nothing. "
        "Set LOAD_KEXEC=false in /etc/default/kexec."
    )
