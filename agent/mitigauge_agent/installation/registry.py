"""Finds the service manager that runs on a machine."""

from __future__ import annotations

from pathlib import Path

from mitigauge_agent.installation.managers import Manager
from mitigauge_agent.installation.rcd import Rcd
from mitigauge_agent.installation.systemd import Systemd


def find_manager(root: Path = Path("/")) -> Manager | None:
    return next((manager for manager in (Systemd(root), Rcd(root)) if manager.is_present()), None)
