"""`install`: enrols, and has the system start the agent now and at every boot. A second time, it upgrades."""

from __future__ import annotations

import argparse
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import mitigauge_agent
from mitigauge_agent.commands.enroll import authority_of, join
from mitigauge_agent.commands.folders import default_data_dir
from mitigauge_agent.installation.bytecode import with_bytecode
from mitigauge_agent.installation.managers import PROGRAM, Manager
from mitigauge_agent.installation.registry import find_manager
from mitigauge_agent.policy import CLOSED_POLICY, POLICY_FILE
from mitigauge_agent.runner.client import Client, Refused, Unauthorised
from mitigauge_core.connection.credentials import Credentials, is_enrolled, load_credentials, save_credentials
from mitigauge_core.errors import AgentError
from mitigauge_core.host.accounts import is_root
from mitigauge_core.host.files import flush, install_file, remove_with_draft
from mitigauge_core.host.stop_signals import interrupt_on_stop_signals

_BY_HAND = "`mitigauge-agent enroll` and `run` work without it."


def install(arguments: argparse.Namespace) -> None:
    zipapp, manager = Path(mitigauge_agent.__file__).parents[1], find_manager()
    if not zipapp.is_file() or not zipfile.is_zipfile(zipapp):
        raise AgentError("Only the one-file agent installs itself. The Add machine page has the command.")
    if not is_root():
        raise AgentError(f"Installing needs root: put sudo in front. {_BY_HAND}")
    if manager is None:
        raise AgentError(f"Installing needs systemd or FreeBSD's rc.d, and this host runs neither. {_BY_HAND}")

    credentials = _join_or_stay(arguments, default_data_dir())
    if not POLICY_FILE.exists():
        install_file(POLICY_FILE, CLOSED_POLICY.encode())
    interrupt_on_stop_signals()  # so that a lost SSH connection does not leave the agent stopped
    try:
        install_program(manager, zipapp, PROGRAM)
    except KeyboardInterrupt:
        raise AgentError("Interrupted. Run the command again.") from None
    print(f"The agent runs as {credentials.machine} for {credentials.url}, and starts at every boot.")
    print("`mitigauge-agent doctor` shows what it can measure, and `mitigauge-agent uninstall` removes it.")
    print(f"It reboots or weakens this machine only as far as {POLICY_FILE} allows.")


def install_program(manager: Manager, zipapp: Path, program: Path) -> None:
    """Puts the agent at `program` and starts it, in place of any that is there.

    That one may be in a job, with the machine weakened. So it is stopped only once the new program is known to run, and
    whichever is in place is started again even after a failure. Either takes the job up from its journal.
    """
    staged = program.with_name(f".{program.name}.new")
    try:
        # Python is named by its full path, since `python3` may be an older one, or missing from a service's PATH.
        install_file(staged, f"#!{sys.executable}\n".encode() + with_bytecode(zipapp, program))
        manager.system.run(str(staged), "--version")  # a service manager reports success even if the program cannot run
        was_installed = manager.is_installed(program)
        try:
            if was_installed:
                _stop(manager)  # before the file changes, since a running agent still loads modules from it
            staged.replace(program)
            flush(program.parent)
            manager.install(program)
            manager.start()
        except BaseException:
            if was_installed:
                manager.resume()
            raise
    finally:
        remove_with_draft(staged)


def _stop(manager: Manager) -> None:
    """Stops the agent. If that is interrupted it still waits, since rc.d does not start an agent that is stopping."""
    try:
        manager.stop()
    except KeyboardInterrupt:
        manager.stop()
        raise


def _join_or_stay(arguments: argparse.Namespace, data_dir: Path) -> Credentials:
    """Enrols this host, unless it has credentials that the service still accepts."""
    if not is_enrolled(data_dir):
        return join(arguments, data_dir)
    present = load_credentials(data_dir)
    if arguments.name not in (None, present.machine) or (arguments.url or "").rstrip("/") != present.url:
        raise AgentError(
            f"This host is {present.machine} at {present.url}. To upgrade its agent, use the command from "
            f"`mitigauge add-machine --url {present.url}`, with no other name. "
            "To change its name or its service, run `mitigauge-agent uninstall` first."
        )
    arguments.name = present.machine
    try:
        return join(arguments, data_dir)  # which succeeds if its token was revoked
    except Refused as refusal:
        if refusal.status != 409:
            raise
    # The service has just answered under this authority, which may be a new one.
    present = replace(present, authority=authority_of(arguments))
    try:
        for _ in Client.of(present).download("zipapp"):
            pass
    except Unauthorised:
        raise AgentError(
            f"The service has another agent for {present.machine}, as after restoring an older backup. "
            "Have an admin revoke that one, and run this again."
        ) from None
    save_credentials(data_dir, present)
    return present
