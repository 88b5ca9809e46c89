"""`uninstall`: ends any job, delivers its results, and then removes all that the agent put on this host."""

from __future__ import annotations

import argparse
import zipfile
from pathlib import Path

from mitigauge_agent.commands.clean import delete_prepared_data
from mitigauge_agent.commands.folders import default_data_dir, workspace_of
from mitigauge_agent.commands.restore import DAMAGED_JOURNALS, runner_of_unfinished_job
from mitigauge_agent.host.folders import kit_folder
from mitigauge_agent.host.programs import remove_workload_account
from mitigauge_agent.installation.managers import PROGRAM
from mitigauge_agent.installation.registry import find_manager
from mitigauge_agent.policy import POLICY_FILE
from mitigauge_agent.runner.client import Client, Unauthorised, Unreachable
from mitigauge_agent.runner.journal import JOURNAL_FILE, UNRESTORED_FILE
from mitigauge_agent.runner.proofs import PROOFS_FILE
from mitigauge_agent.runner.rescue import RESCUE_FILE, undo_without_journal
from mitigauge_agent.runner.spool import Spool
from mitigauge_agent.workloads.workspace import Workspace
from mitigauge_core.connection.credentials import CREDENTIALS_FILE, Credentials, is_enrolled, load_credentials
from mitigauge_core.errors import AgentError, AwaitingBoot
from mitigauge_core.host.accounts import is_root
from mitigauge_core.host.files import remove_if_empty, remove_with_draft, try_lock
from mitigauge_core.host.kernel import read_value
from mitigauge_core.host.system import THIS_MACHINE, System


def uninstall(arguments: argparse.Namespace) -> None:
    # An agent with another data folder is not the installed one, and leaves that alone.
    system_wide = is_root() and arguments.data_dir.resolve() == default_data_dir().resolve()
    manager = find_manager() if system_wide else None
    if not system_wide and not is_enrolled(arguments.data_dir):
        raise AgentError(f"{arguments.data_dir} holds no agent. An installed one is removed by root.")
    if manager and manager.is_installed():
        manager.stop()
    workspace = workspace_of(arguments)
    try:
        restore_and_leave(THIS_MACHINE, arguments.data_dir, workspace, system_wide, arguments.force)
    except AwaitingBoot as boot:
        raise AgentError(
            f"A run has changed this machine, and it must be restored first. {boot} Run `uninstall` again after that."
        ) from None
    if workspace.exists():
        delete_prepared_data(workspace)
        workspace.remove()
    _remove_kit(arguments.data_dir, system_wide)
    if manager:
        manager.remove()
    _remove_data(arguments.data_dir)
    if system_wide:
        remove_workload_account()
        POLICY_FILE.unlink(missing_ok=True)
        remove_if_empty(POLICY_FILE.parent)
        if PROGRAM.exists() and zipfile.is_zipfile(PROGRAM):  # not the script of a `pip install`
            PROGRAM.unlink()
    print("The agent is removed. The service keeps this machine's results.")


def restore_and_leave(system: System, data_dir: Path, workspace: Workspace, system_wide: bool, force: bool) -> None:
    """Restores the machine, delivers its reports and leaves the service. Raises AwaitingBoot.

    It returns only if the agent may now be removed.
    """
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = try_lock(data_dir / "lock")
    if lock is None:
        raise AgentError(f"An agent is still running with {data_dir}. Stop it first.")
    with lock:
        failure = _restore(system, data_dir, workspace, system_wide)
        credentials = load_credentials(data_dir) if is_enrolled(data_dir) else None
        undelivered = _deliver(data_dir, credentials) if credentials else None
        if failure and not force:
            raise AgentError(
                f"The machine is not proven to be as it was, so the agent is stopped but not removed. {failure} "
                "Mend that, run `mitigauge-agent restore`, and then uninstall with --force."
            )
        if undelivered and not force:
            raise AgentError(undelivered)
        if failure:
            print(f"The machine is not proven to be as it was. {failure}")
        if credentials:
            _leave_service(credentials)


def _restore(system: System, data_dir: Path, workspace: Workspace, system_wide: bool) -> str | None:
    """Ends any job and undoes its changes. Returns what could not be put back, if anything."""
    if runner := runner_of_unfinished_job(system, data_dir, workspace):
        report = runner.abandon("The agent was uninstalled.")
        if not report.restored:
            return report.problem
    if system_wide or (data_dir / RESCUE_FILE).exists():
        try:
            undo_without_journal(system, data_dir)
        except AgentError as error:
            return str(error)
    return read_value(data_dir / UNRESTORED_FILE)


def _deliver(data_dir: Path, credentials: Credentials) -> str | None:
    """Sends the spooled reports. Returns why some remain, if any do."""
    spool, trouble = Spool(data_dir), ""
    try:
        spool.send(Client.of(credentials))
    except Unreachable as error:
        trouble = f" {error}"
    if not spool.undelivered():
        return None
    return (
        f"{data_dir} holds reports that the service has not taken, so the agent is stopped but not removed."
        f"{trouble} Try again later, or discard them with --force."
    )


def _leave_service(credentials: Credentials) -> None:
    try:
        Client.of(credentials).post("leave", "{}")
    except Unauthorised:
        pass  # already revoked
    except Unreachable as error:
        print(f"{error} Revoke {credentials.machine}'s agent there, or its name stays taken.")


def _remove_kit(data_dir: Path, system_wide: bool) -> None:
    from mitigauge_agent.host import kit_store  # only here: the idle agent stays small

    if kit_store.has_kit_files() and (system_wide or kit_store.was_installed_by(data_dir)):
        try:
            kit_store.remove_kit()
        except AgentError as error:  # it is then another agent's too
            print(f"The kit stays in {kit_folder()}. {error}")


def _remove_data(data_dir: Path) -> None:
    """Removes the agent's files by name, since the folder may hold other things too."""
    Spool(data_dir).discard()
    for damaged in data_dir.glob(DAMAGED_JOURNALS):
        damaged.unlink()
    for name in (JOURNAL_FILE, CREDENTIALS_FILE, PROOFS_FILE, RESCUE_FILE, UNRESTORED_FILE, "lock"):
        remove_with_draft(data_dir / name)
    remove_if_empty(data_dir)
