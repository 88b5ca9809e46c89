"""Implements `mitigauge share`."""

import sys
from datetime import datetime, timedelta
from typing import Annotated

import typer

from mitigauge.cli.connection.client import Client
from mitigauge.cli.options.common import RunName
from mitigauge.cli.printing.times import local_time


def share(
    run_name: RunName,
    days: Annotated[int, typer.Option(help="The days until the link expires.")] = 30,
    host_names: Annotated[bool, typer.Option("--host-names", help="Show the machines' names.")] = False,
    states: Annotated[bool, typer.Option("--states", help="Show kernels and mitigation states.")] = False,
    raw_output: Annotated[bool, typer.Option("--raw-output", help="Show what the tools printed.")] = False,
) -> None:
    """Print a link on which anyone can read one run.

    The link ends when it expires, when your token ends, or when you revoke it on the dashboard's Saved page.
    """
    client, shown = Client(), {"host_names": host_names, "states": states, "raw_output": raw_output}
    made = client.post("/shares", {"run_id": client.find_run(run_name)["id"], "days": days, **shown})
    print(made["url"])
    lifetime = datetime.fromisoformat(made["expires_at"]) - datetime.fromisoformat(made["created_at"])
    if lifetime < timedelta(days=days, hours=-1):
        print(f"It ends early, when your token expires: {local_time(made['expires_at'])}.", file=sys.stderr)
