"""Finds the boot loader that this machine starts with. It has at most one, and kexec is not among them."""

from __future__ import annotations

from mitigauge_agent.loaders.base import Loader
from mitigauge_agent.loaders.bls import Bls
from mitigauge_agent.loaders.grub import Grub
from mitigauge_agent.loaders.nextboot import Nextboot
from mitigauge_agent.loaders.systemd_boot import SystemdBoot
from mitigauge_core.host.system import System

BOOT_LOADERS: tuple[type[Loader], ...] = (Nextboot, SystemdBoot, Bls, Grub)


def boot_loader(system: System) -> Loader | None:
    return next((loader for kind in BOOT_LOADERS if (loader := kind(system)).is_present()), None)
