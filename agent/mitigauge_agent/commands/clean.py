"""`clean`: deletes the prepared data. The next run that needs it makes it again."""

from __future__ import annotations

import argparse

from mitigauge_agent.commands.folders import workspace_of
from mitigauge_agent.host.children import Children
from mitigauge_agent.workloads.workspace import Workspace
from mitigauge_core.errors import AgentError
from mitigauge_core.host.processes import Ledger


def clean(arguments: argparse.Namespace) -> None:
    workspace = workspace_of(arguments)
    if not workspace.exists():
        print(f"{workspace.folder} holds no prepared data.")
        return
    delete_prepared_data(workspace)
    print(f"Deleted the prepared data in {workspace.folder}.")


def delete_prepared_data(workspace: Workspace) -> None:
    workspace.create()
    lock = workspace.try_lock()
    if lock is None:
        raise AgentError(f"A job is using {workspace.folder}. Try again when it has ended.")
    with lock:
        workspace.forget()
        children = Children(workspace.scratch, Ledger(workspace.ledger_path))
        children.start(["chmod", "-R", "u+rwX", "."]).popen.wait()
        deletion = children.start(["find", ".", "-mindepth", "1", "-delete"])
        if deletion.popen.wait() != 0:
            raise AgentError(f"Not all of {workspace.scratch} could be deleted: {deletion.output().strip()}")
