"""Lists every way of booting a setting once."""

from __future__ import annotations

from mitigauge_agent.loaders.base import Loader
from mitigauge_agent.loaders.boot_loaders import BOOT_LOADERS, boot_loader
from mitigauge_agent.loaders.kexec import Kexec
from mitigauge_core.host.system import System

LOADERS: dict[str, type[Loader]] = {kind.name: kind for kind in BOOT_LOADERS} | {Kexec.name: Kexec}


def present_loaders(system: System) -> list[Loader]:
    """Lists the loaders that this machine has: its own boot loader first, and kexec last."""
    kexec = Kexec(system)
    return [loader for loader in (boot_loader(system), kexec if kexec.is_present() else None) if loader]
