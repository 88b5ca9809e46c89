"""`mitigauge machines` and `mitigauge runs`."""

import json
import sys
from collections.abc import Sequence
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mitigauge.base.errors import UserError
from mitigauge.base.plain_text import printable
from mitigauge.cli.connection.client import Client
from mitigauge.cli.documents import Json
from mitigauge.cli.options.common import AsJson
from mitigauge.cli.printing.times import local_time

_ID_LENGTH = 8
_MACHINES_NAMED = 3
_MACHINE_TITLES = ("name", "CPU", "kernel", "agent", "labels", "use", "state seen", "vulnerable to")
_UNLIMITED_WIDTH = 100_000
# How a vulnerability is listed, for each status that does not show it to be closed.
_OPEN_STATUSES = {"vulnerable": "{}", "partial": "{} (partly)", "unknown": "{} (unknown)"}


def machines(
    label: Annotated[
        list[str] | None, typer.Option(help="List only those with this label. If repeated, they must have all.")
    ] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, with a column for each vulnerability.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the machines, with their CPU, kernel, agent and use, and what each is vulnerable to.

    The state is the last that was seen outside a run. A machine that a run may have weakened is marked.
    """
    client = Client()
    wanted = [each.strip().lower() for each in label or []]
    if as_csv:
        if as_json:
            raise UserError("Give either --csv or --json.")
        rows = client.get_text("/inventory/csv", label=wanted).split("\r\n")
        print("\n".join(map(printable, rows)), end="")
        return
    alarms = {each["machine_id"]: each for each in client.get("/alarms")}
    chosen = [each | {"alarm": alarms.get(each["id"])} for each in client.get("/machines", label=wanted)]
    if as_json:
        print(json.dumps(chosen, indent=2))
    elif chosen:
        _print_table(_MACHINE_TITLES, list(map(_machine_row, chosen)))
        for note in _upgrade_notes(chosen):
            print(printable(note), file=sys.stderr)
    if not chosen:
        print(printable(_why_no_machines(client, wanted)), file=sys.stderr)


def runs(
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="List only the newest N.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the runs and imports, the newest first. Other commands take the short id that is shown."""
    found = Client().get_pages("/runs", limit)
    shown = found[:limit]
    if as_json:
        print(json.dumps(shown, indent=2))
    elif shown:
        _print_table(("id", "name", "state", "created", "machines"), list(map(_run_row, shown)))
    if not found:
        print("There are no runs yet. `mitigauge run` starts one.", file=sys.stderr)
    if len(found) > len(shown):
        print("There are older runs too. Leave out --limit to list them all.", file=sys.stderr)


def _why_no_machines(client: Client, wanted: Sequence[str]) -> str:
    if not wanted:
        return "There are no machines yet. `mitigauge add-machine` prints the command that adds one."
    return " ".join(client.get("/inventory/verification", label=wanted)["unmatched"])


def _upgrade_notes(machines: Sequence[Json]) -> list[str]:
    """Says how to make each kind of upgrade that is needed. For several machines, it says so once."""
    notes = []
    for side in ("service", "agent"):
        upgrades = [each["upgrade"] for each in machines if each["upgrade"] and each["upgrade"]["of"] == side]
        if upgrades:
            others = f" The same goes for {len(upgrades) - 1} more, marked above." if len(upgrades) > 1 else ""
            notes.append(upgrades[0]["message"] + others)
    return notes


def _machine_row(machine: Json) -> list[str]:
    return [
        machine["name"],
        machine["cpu"],
        (machine["state"] or {}).get("kernel") or "unknown",
        _agent(machine),
        ", ".join(machine["labels"]),
        _use(machine),
        _age(machine),
        _exposure(machine),
    ]


def _use(machine: Json) -> str:
    return f"{machine['use']}, VIOLATED" if machine["violations"] else machine["use"] or "undeclared"


def _age(machine: Json) -> str:
    if machine["state_age"] is None:
        return "never"
    return f"{machine['state_age']} ago{', stale' if machine['stale'] else ''}"


def _agent(machine: Json) -> str:
    if machine["upgrade"] is None:
        return _presence(machine)
    needed = "needs upgrade" if machine["upgrade"]["of"] == "agent" else "service needs upgrade"
    return f"{_presence(machine)}, {needed}"


def _presence(machine: Json) -> str:
    if machine["last_seen_at"] is None:
        return "none"
    if not machine["online"]:
        return f"silent since {local_time(machine['last_seen_at'])}"
    if machine["alarm"] and machine["alarm"]["kind"] == "unrestored":
        return "online, unrestored"
    return "in a run" if machine["held_by_run"] else "online"


def _exposure(machine: Json) -> str:
    """Says what the machine is open to. It never says "nothing" of a state that is missing or may be out of date."""
    reported = machine["vulnerabilities"]
    names = [
        spelling.format(name)
        for status, spelling in _OPEN_STATUSES.items()
        for name in sorted(reported)
        if reported[name]["status"] == status
    ]
    usual = ", ".join(names) or ("nothing reported" if reported else "unknown")
    if machine["mitigations_off"]:
        usual = f"MITIGATIONS OFF: {usual}"
    alarm = machine["alarm"]
    if alarm and alarm["kind"] == "weakened":
        return f"WEAKENED by a run; before it: {usual}"
    if alarm and alarm["may_be_weakened"]:
        return f"MAY BE WEAKENED by a run ({alarm['kind']}); last seen: {usual}"
    return usual


def _run_row(run: Json) -> list[str]:
    state = "incomplete" if run["state"] == "finished" and run["complete"] is False else run["state"]
    where = ", ".join(run["machines"][:_MACHINES_NAMED])
    if others := run["machines"][_MACHINES_NAMED:]:
        where += f" and {len(others)} more"
    return [run["id"][:_ID_LENGTH], run["name"], state, local_time(run["created_at"]), where]


def _print_table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Wraps long cells in a terminal. In a pipe, each row stays on one line, so that grep finds all of it."""
    table = Table(box=None, pad_edge=False, header_style="dim")
    for title in titles:
        table.add_column(title, overflow="fold", no_wrap=title == "id")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH).print(table)
