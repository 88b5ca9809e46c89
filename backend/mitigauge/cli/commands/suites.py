"""Implements `mitigauge suites`, `define-suite` and `delete-suite`."""

import json
from dataclasses import asdict
from typing import Annotated
from urllib.parse import quote

import typer

from mitigauge.base.plain_text import printable
from mitigauge.cli.connection.client import Client
from mitigauge.cli.options.common import AsJson
from mitigauge.cli.options.workload_spec import parse_workload, spell_workload

SuiteName = Annotated[str, typer.Argument(help="The suite's name.")]


def suites(as_json: AsJson = False) -> None:
    """List the suites, each with its workloads as --workload takes them."""
    found = Client().get("/suites")
    if as_json:
        print(json.dumps(found, indent=2))
        return
    for suite in found:
        saved = " (saved)" if suite["saved"] else ""
        print(printable(f"{suite['name']}{saved}: {suite['description']}"))
        for workload in suite["workloads"]:
            print(printable(f"  {spell_workload(workload['name'], workload['params'])}"))
        print()


def define_suite(
    name: SuiteName,
    workloads: Annotated[list[str], typer.Argument(metavar="NAME[:KEY=VALUE,…]…", help="The suite's workloads.")],
    description: Annotated[str, typer.Option(help="What the suite is for.")] = "",
) -> None:
    """Save a suite of your own."""
    definition = {
        "name": name,
        "description": description,
        "workloads": [asdict(parse_workload(each)) for each in workloads],
    }
    print(f"Saved. Use it with: mitigauge run --suite {Client().post('/suites', definition)['name']}")


def delete_suite(name: SuiteName) -> None:
    """Delete a saved suite. Runs that used it keep their workloads."""
    Client().delete(f"/suites/{quote(name, safe='')}")
