"""Chooses the agent's data folder and work folder where the command line names none."""

from __future__ import annotations

import argparse
import os
from pathlib import Path

from mitigauge_agent.workloads.workspace import Workspace
from mitigauge_core.host.accounts import is_root


def default_data_dir() -> Path:
    if is_root():
        return Path("/var/lib/mitigauge-agent")
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "mitigauge-agent"


def workspace_of(arguments: argparse.Namespace) -> Workspace:
    # Root's data folder is closed to the workloads' account, and must stay so.
    default = Path("/var/cache/mitigauge-agent") if is_root() else arguments.data_dir / "work"
    return Workspace(Path(arguments.work_dir or default))
