"""Implements `mitigauge observe` and `mitigauge rates`."""

import json
import sys
import time
from typing import Annotated

import typer

from mitigauge.base.errors import UserError
from mitigauge.base.plain_text import printable
from mitigauge.base.spelling import count, list_briefly
from mitigauge.cli.connection.client import Client, ServiceAway
from mitigauge.cli.documents import Json
from mitigauge.cli.options.common import AsJson
from mitigauge.cli.printing.rates import print_rates

Machines = Annotated[list[str] | None, typer.Option(help="A machine's name. Repeat for several.")]
Labels = Annotated[
    list[str] | None, typer.Option(help="Every machine with this label. If repeated, a machine must have all.")
]
_PAUSE_SECONDS = 1
_OUTAGE_SECONDS = 300


def observe(
    machine: Machines = None,
    label: Labels = None,
    seconds: Annotated[int, typer.Option(help="How long each machine counts, at most 900.")] = 60,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait, and show the rates. Exit with 1 if a machine gives none.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Count how often machines and their services enter the kernel. It puts no load on them, and changes nothing.

    Each machine's policy must have allow_observing = true. With no --machine and no --label, it observes local.
    """
    client = Client()
    request = {"machines": machine or ([] if label else ["local"]), "labels": label or [], "seconds": seconds}
    started = client.post("/observations", request)
    for each in started["left_out"]:
        print(printable(f"Left out {list_briefly(each['machines'])}: {each['reason']}"), file=sys.stderr)
    asked = f"Asked {count(started['asked'], 'machine')} to count for {seconds} s."
    if not wait:
        print(json.dumps(started, indent=2) if as_json else f"{asked} `mitigauge rates` shows the results.")
        return
    print(asked, file=sys.stderr)
    _wait_for(client, started["id"])
    found = client.get_pages("/rates", observation=started["id"])
    _show(found, as_json)
    if missing := started["asked"] - sum(each["observation"] is not None for each in found):
        raise UserError(f"{count(missing, 'machine')} gave no rates.")


def rates(machine: Machines = None, label: Labels = None, as_json: AsJson = False) -> None:
    """Show machines' newest rates, the services that enter the kernel most, and any observation under way."""
    found = Client().get_pages("/rates", machine=machine, label=label)
    if not found and not as_json:
        print(
            "No machine has all of those labels." if label else "Nothing has been observed. `mitigauge observe` does."
        )
    else:
        _show(found, as_json)


def _wait_for(client: Client, observation_id: str) -> None:
    """Returns once every machine has answered or been given up on. It sits out a short outage of the service."""
    answered_at = time.monotonic()
    while True:
        time.sleep(_PAUSE_SECONDS)
        try:
            progress = client.get(f"/observations/{observation_id}")
        except ServiceAway:
            if time.monotonic() - answered_at > _OUTAGE_SECONDS:
                raise
            continue
        if not progress["waiting"] and not progress["observing"]:
            return
        answered_at = time.monotonic()


def _show(found: list[Json], as_json: bool) -> None:
    if as_json:
        print(json.dumps(found, indent=2))
    else:
        print_rates(found)
