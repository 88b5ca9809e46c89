"""`resend`: offers the trials that were set aside again, as after a proxy's size limit was raised."""

from __future__ import annotations

import argparse

from mitigauge_agent.runner.client import Client
from mitigauge_agent.runner.spool import Spool
from mitigauge_core.connection.credentials import load_credentials
from mitigauge_core.errors import AgentError


def resend(arguments: argparse.Namespace) -> None:
    client = Client.of(load_credentials(arguments.data_dir))
    errors = dict(Spool(arguments.data_dir).resend(client))
    problems = [f"{path}: {error}" for path, error in errors.items() if error]
    print(f"Trials delivered: {len(errors) - len(problems)} of {len(errors)}.")
    if problems:
        raise AgentError("\n".join(problems))
