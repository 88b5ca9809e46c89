"""Implements `mitigauge verify`, and `mitigauge label`, which declares the use of a label."""

import json
import sys
import time
from typing import Annotated

import typer

from mitigauge.base.errors import UserError
from mitigauge.base.plain_text import printable
from mitigauge.base.spelling import count
from mitigauge.cli.connection.client import Client
from mitigauge.cli.documents import Json
from mitigauge.cli.options.common import AsJson
from mitigauge.cli.options.uses import DeclaredUse, declared
from mitigauge.control.coverage.vectors import USES, Use

_ROUTE = "/inventory/verification"
_WAIT_SECONDS = 1
# Of more machines than this, only those that do not cover their use get a line.
_MOST_COVERED = 20


def verify(
    machine: Annotated[list[str] | None, typer.Option(help="The machine to check. Repeat for several.")] = None,
    label: Annotated[
        list[str] | None, typer.Option(help="Check those with this label. If repeated, they must have all.")
    ] = None,
    use: Annotated[
        Use | None, typer.Option(case_sensitive=False, help="Check against this use, and not the declared one.")
    ] = None,
    wait: Annotated[
        bool,
        typer.Option(help="Wait for each agent's next poll. Without that, a state may be from before a reboot."),
    ] = True,
    as_json: AsJson = False,
) -> None:
    """Check that machines cover their use. With no --machine or --label, it checks all.

    The exit status is 0 if each does, and 3 if one does not. Otherwise it is 4: a state is stale or unknown, a use is
    not declared, or no machine matches.
    """
    if any(not each.strip() for each in (*(machine or []), *(label or []))):
        raise UserError("--machine and --label need a name.")
    client, asked = Client(), {"machine": machine, "label": label, "use": use}
    found = client.get(_ROUTE, **asked)
    if wait and found["machines"]:
        since = found["checked_at"]
        while (found := client.get(_ROUTE, **asked, since=since))["awaited"]:
            time.sleep(_WAIT_SECONDS)
    if as_json:
        print(json.dumps(found, indent=2))
    else:
        is_short = len(found["machines"]) <= _MOST_COVERED
        shown = [each for each in found["machines"] if is_short or each["verdict"] != "covers"]
        for each in sorted(shown, key=lambda each: (each["verdict"] == "violates", each["verdict"] != "covers")):
            print(printable(f"{each['name']}: {each['finding']}"))
        print(found["headline"])
    for line in found["unmatched"]:
        print(printable(line), file=sys.stderr)
    raise typer.Exit(found["status"])


def label(
    name: Annotated[str | None, typer.Argument(help="Without one, all labels are listed.")] = None,
    use: DeclaredUse = None,
    as_json: AsJson = False,
) -> None:
    """Show a label's use, and how many machines have the label. --use declares that use first."""
    client = Client()
    if use is not None:
        if name is None:
            raise UserError("--use needs the name of a label.")
        found = [client.patch("/labels", {"label": name, "use": declared(use)})]
    else:
        found = [each for each in client.get("/labels") if name is None or each["label"] == name.strip().lower()]
        if not found and name:
            raise UserError(f"No machine has the label {name!r}, and it has no use.")
    if as_json:
        print(json.dumps(found, indent=2))
    elif found:
        print("\n".join(printable(_label_line(each)) for each in found))
    else:
        print("No machine has a label yet.", file=sys.stderr)


def _label_line(label: Json) -> str:
    use = f"use {label['use']} ({USES[label['use']]})" if label["use"] else "no declared use"
    return f"{label['label']}: {count(label['machines'], 'machine')}, {use}"
