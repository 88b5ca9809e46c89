"""Restores a machine whose journal is lost, from what the deadlines' scripts know."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from mitigauge_agent.installation.deadlines import Deadlines
from mitigauge_agent.loaders.base import Loader
from mitigauge_agent.loaders.proxmox import boot_partition_mounted
from mitigauge_agent.loaders.registry import present_loaders
from mitigauge_agent.runner.boot_entries import marker_of
from mitigauge_agent.state.live import observe_state
from mitigauge_core.errors import AgentError, AwaitingBoot
from mitigauge_core.host.system import System

RESTORED_BY_HAND = "`mitigauge-agent restore` was run on the machine."
# The service hands a job out again to an agent that has lost it. While this file exists, that job is ended instead.
RESCUE_FILE = "restored-without-journal"


def undo_without_journal(system: System, data_dir: Path) -> bool:
    """Undoes the agent's changes, and says whether there were any.

    Raises AgentError if some of them stay, and AwaitingBoot if it has to reboot.
    """
    deadlines = Deadlines(system, data_dir)
    scripts = deadlines.scripts()
    for script in scripts:
        subprocess.run(["/bin/sh", script, "now"], stdin=subprocess.DEVNULL, check=False)
    try:
        with boot_partition_mounted(system, {}):
            armed = _armed_loaders(system)
            for loader in armed:
                loader.disarm({})
    except (AgentError, OSError) as error:
        raise AgentError(
            f"The one-shot entry could not be removed, so the next boot may be weakened. {error}"
        ) from None
    if marker_of(observe_state(system)):
        deadlines.manager.reboot()
        raise AwaitingBoot("The machine is rebooting.", 0)
    disarm_deadlines(system, deadlines)
    return bool(scripts or armed)


def disarm_deadlines(system: System, deadlines: Deadlines) -> None:
    """Disarms both deadlines. While this boot or the next is ours, it keeps the boot's and raises AgentError."""
    deadlines.disarm_for_knobs()
    if deadlines.scripts():
        with boot_partition_mounted(system, {}):
            if marker_of(observe_state(system)) or _armed_loaders(system):
                raise AgentError("A one-shot is still running or armed, so its deadline is kept.")
    deadlines.disarm()


def _armed_loaders(system: System) -> list[Loader]:
    if os.geteuid() != system.owner:  # an ordinary user has armed none, and may not be able to read them
        return []
    return [loader for loader in present_loaders(system) if loader.is_armed()]
