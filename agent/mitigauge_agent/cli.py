"""Parses the arguments of the `mitigauge-agent` command, and calls the subcommand."""

from __future__ import annotations

import argparse
import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import cast

from mitigauge_agent.commands.folders import default_data_dir
from mitigauge_core import __version__
from mitigauge_core.errors import AgentError


def main() -> None:
    arguments = _parser().parse_args()
    cast(io.TextIOWrapper, sys.stdout).reconfigure(errors="replace")
    try:
        # Only the chosen command is loaded, which keeps the idle agent small.
        module = import_module(f"mitigauge_agent.commands.{arguments.module}")
        getattr(module, arguments.module)(arguments)
    except AgentError as error:
        sys.exit(f"mitigauge-agent: {error}")
    except OSError as error:
        sys.exit(f"mitigauge-agent: {f'{error.filename}: {error.strerror}.' if error.filename else error}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="mitigauge-agent", description="Measures this machine for mitigauge.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    data = argparse.ArgumentParser(add_help=False)
    data.add_argument(
        "--data-dir", type=Path, default=default_data_dir(), help="for token, journal and spool (default: %(default)s)"
    )
    work = argparse.ArgumentParser(add_help=False)
    work.add_argument(
        "--work-dir",
        default=os.environ.get("MITIGAUGE_AGENT_WORK_DIR"),
        help="for the workloads' data, on the disk that is to be measured (or $MITIGAUGE_AGENT_WORK_DIR)",
    )
    output = argparse.ArgumentParser(add_help=False)
    output.add_argument("--json", action="store_true", help="print one JSON document")
    joining = argparse.ArgumentParser(add_help=False)
    joining.add_argument("--url", default=os.environ.get("MITIGAUGE_URL"), help="the service (or $MITIGAUGE_URL)")
    joining.add_argument(
        "--token", default=os.environ.get("MITIGAUGE_TOKEN"), help="an enrolment token (or $MITIGAUGE_TOKEN)"
    )
    joining.add_argument("--name", help="this machine's name there (default: its host name)")
    joining.add_argument("--ca-file", metavar="FILE", type=Path, help="trust only this certificate authority, as PEM")
    joining.add_argument("--allow-http", action="store_true", help="accept plain HTTP to another host")

    def add(name: str, purpose: str, *shared: argparse.ArgumentParser, module: str = "") -> argparse.ArgumentParser:
        """Adds a command. It is the function in `commands/` that has its module's name."""
        added = commands.add_parser(name, help=purpose, description=purpose, parents=shared)
        added.set_defaults(module=module or name)
        return added

    add("install", "join a service, and start at every boot", joining)
    leaving = add("uninstall", "leave the service, and remove all that the agent put here", data, work)
    leaving.add_argument(
        "--force",
        action="store_true",
        help="even if the machine is not restored, or the service has not taken all reports",
    )
    add("enroll", "join a service, and install nothing", joining, data)
    add("run", "take jobs from the service until stopped", data, work)
    add("restore", "end the run, and put this machine back as it was; needs no service", data, work)
    add("resend", "offer the service the trials that it refused, once more", data)
    probing = add("probe", "show the mitigation state", output)
    probing.add_argument("--from", dest="capture", metavar="FILE", type=Path, help="read a saved capture instead")
    observing = add("observe", "count how often this machine and its services enter the kernel", output)
    observing.add_argument("--seconds", metavar="N", default="30", help="how long to count (default: %(default)s)")
    add("doctor", "show what this host can run, and what to install for the rest", data, work, output)
    add("catalogue", "print the workloads and settings that this host offers, as JSON")
    trying = add(
        "try",
        "run one workload once, with no service, and show what was read",
        data,
        work,
        output,
        module="try_workload",
    )
    trying.add_argument("workload", metavar="NAME[:KEY=VALUE,…]")
    trying.add_argument("--setting", default="as-is", help="one that leaves the machine alone (default: %(default)s)")
    trying.add_argument("--output", action="store_true", help="show the commands and what they printed")
    add("clean", "delete the workloads' prepared data", data, work)
    actions = add("kit", "the pinned tools, the same on every host").add_subparsers(dest="action", required=True)
    fetching = actions.add_parser("install", help="fetch the kit, verify it and put it in place", parents=[data, work])
    fetching.add_argument("--from", dest="archive", metavar="FILE", type=Path, help="one that `mitigauge kit` saved")
    fetching.add_argument("--sha256", metavar="DIGEST", help="the checksum that it must have")
    actions.add_parser("status", help="show the kit, and check that it is unchanged and runs", parents=[output])
    actions.add_parser("remove", help="delete the kit", parents=[data, work])
    return parser
