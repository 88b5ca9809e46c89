"""Locates the folders that hold the host's own definitions and its kit."""

from __future__ import annotations

import os
from pathlib import Path

from mitigauge_core.host.accounts import is_root


def config_folder() -> Path:
    own = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "mitigauge"
    return Path(os.environ.get("MITIGAUGE_AGENT_CONFIG_DIR") or ("/etc/mitigauge" if is_root() else own)).absolute()


def kit_folder() -> Path:
    return Path(os.environ.get("MITIGAUGE_AGENT_KIT_DIR") or "/opt/mitigauge-kit").absolute()
