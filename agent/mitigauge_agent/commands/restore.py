"""`restore`: ends the run and puts the machine back, whether or not the agent, its journal or the service is there."""

from __future__ import annotations

import argparse
import contextlib
import time
from pathlib import Path

from mitigauge_agent.commands.folders import default_data_dir, workspace_of
from mitigauge_agent.installation.deadlines import Deadlines
from mitigauge_agent.installation.registry import find_manager
from mitigauge_agent.runner.client import Client
from mitigauge_agent.runner.job import JobRunner
from mitigauge_agent.runner.journal import JOURNAL_FILE, Journal
from mitigauge_agent.runner.rescue import RESCUE_FILE, RESTORED_BY_HAND, undo_without_journal
from mitigauge_agent.runner.spool import Spool
from mitigauge_agent.workloads.workspace import Workspace
from mitigauge_core.connection.credentials import load_credentials
from mitigauge_core.errors import AgentError, AwaitingBoot
from mitigauge_core.host.accounts import is_root
from mitigauge_core.host.files import try_lock
from mitigauge_core.host.system import THIS_MACHINE, System

DAMAGED_JOURNALS = "journal-*.damaged"


def restore(arguments: argparse.Namespace) -> None:
    manager = find_manager()
    installed = manager if manager and manager.is_installed() else None
    if installed and not is_root():
        raise AgentError("Restoring needs root: put sudo in front.")
    if arguments.data_dir.resolve() != default_data_dir().resolve():
        installed = None
    if installed:
        installed.stop()
    try:
        print(restore_machine(THIS_MACHINE, arguments.data_dir, workspace_of(arguments)))
    except AwaitingBoot as boot:
        print(f"{boot} The agent finishes restoring in the next boot.")
    finally:
        if installed:
            installed.resume()


def restore_machine(system: System, data_dir: Path, workspace: Workspace) -> str:
    """Ends any job and undoes its changes. Returns what it did, in words. Raises AwaitingBoot."""
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = try_lock(data_dir / "lock")
    if lock is None:
        raise AgentError(f"An agent is still running with {data_dir}. Stop it first.")
    with lock:
        runner = runner_of_unfinished_job(system, data_dir, workspace)
        if runner is None:
            if Deadlines(system, data_dir).scripts():
                _note_lost_job(data_dir)
            undone = undo_without_journal(system, data_dir)
            return "The agent's changes are undone." if undone else "No run has changed this machine."
        report = runner.abandon(RESTORED_BY_HAND)
    if not report.restored:
        raise AgentError(report.problem)
    return "\n".join(
        ["The run is ended, and the machine is as it was.", *(f"  {c.subject}: {c.detail}" for c in report.checks)]
    )


def runner_of_unfinished_job(system: System, data_dir: Path, workspace: Workspace) -> JobRunner | None:
    """Returns a runner for the job in the journal, if there is one. A journal that cannot be used is set aside."""
    try:
        journal = Journal.unfinished(data_dir)
        if journal is None:
            return None
        credentials = load_credentials(data_dir)
    except AgentError as error:
        kept = (data_dir / JOURNAL_FILE).replace(data_dir / DAMAGED_JOURNALS.replace("*", str(time.time_ns())))
        print(f"{error} The journal is set aside as {kept}.")
        _note_lost_job(data_dir)
        return None
    return JobRunner(journal, Spool(data_dir), Client.of(credentials), workspace, system)


def _note_lost_job(data_dir: Path) -> None:
    with contextlib.suppress(OSError):  # a full disk must not block the way back
        (data_dir / RESCUE_FILE).touch()
