"""Implements the `mitigauge alerts` commands."""

import json
import sys
import time
from typing import Annotated

import typer

from mitigauge.base.errors import UserError
from mitigauge.base.plain_text import printable
from mitigauge.cli.connection.client import Client
from mitigauge.cli.documents import Json
from mitigauge.cli.options.common import AsJson
from mitigauge.cli.printing.times import local_time

app = typer.Typer(help="Send alerts by mail, to Slack or to a webhook. For admins.", no_args_is_help=True)
_EVENTS = "run-finished, run-failed, machine-overdue, machine-unrestored, cost-shift, state-changed or use-violated"
_PATIENCE_SECONDS = 120
DestinationName = Annotated[str, typer.Argument(help="The destination's name.")]


@app.command("list")
def list_alerts(
    undelivered: Annotated[bool, typer.Option("--undelivered", help="List only alerts that failed to arrive.")] = False,
    limit: Annotated[int, typer.Option(help="The most alerts to list.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List the latest alerts, with their deliveries."""
    found = Client().get("/alerts", undelivered=undelivered, limit=limit)
    if as_json:
        print(json.dumps(found, indent=2))
        return
    for alert in found:
        print(printable(f"{local_time(alert['at'])}  {alert['title']}"))
        for delivery in alert["deliveries"]:
            print(printable(f"  {_delivery_line(delivery)}"))
    if not found:
        print("There are no such alerts.")


@app.command()
def destinations(as_json: AsJson = False) -> None:
    """List the destinations, without their secrets."""
    found = Client().get("/alert-destinations")
    if as_json:
        print(json.dumps(found, indent=2))
    else:
        print("\n".join(map(_destination_line, found)) or "There are none.")


@app.command()
def add(
    name: DestinationName,
    url: Annotated[
        str | None, typer.Argument(help="Its URL. Leave it out to give it unseen, on standard input.")
    ] = None,
    event: Annotated[
        list[str] | None, typer.Option(help=f"What to send: {_EVENTS}. Repeat for several. Default: all.")
    ] = None,
) -> None:
    """Add a destination, given as a mailtos://, slack:// or jsons:// URL."""
    client = Client()
    url = url or (typer.prompt("URL", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.readline())
    given = {"name": name, "url": url, **({"events": event} if event else {})}
    print(_destination_line(client.post("/alert-destinations", given)))


@app.command()
def test(name: DestinationName) -> None:
    """Send a message to a destination, and say whether it was accepted."""
    client = Client()
    alert = client.post(f"{_route(client, name)}/test")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while any(each["state"] == "pending" for each in alert["deliveries"]):
        if time.monotonic() > deadline:
            raise UserError("No worker has sent it yet. Is one running?")
        time.sleep(0.5)
        [alert] = client.get("/alerts", before=alert["id"] + 1, limit=1)
    for delivery in alert["deliveries"]:
        if delivery["problem"]:
            raise UserError(f"It did not reach {name}. {delivery['problem']}")
        print(printable(f"{name} accepted it."))


@app.command()
def retry(delivery: Annotated[int, typer.Argument(help="The delivery's number, from `alerts list`.")]) -> None:
    """Try a failed delivery again now."""
    Client().post(f"/alert-deliveries/{delivery}/retry")


@app.command()
def delete(name: DestinationName) -> None:
    """Delete a destination."""
    client = Client()
    client.delete(_route(client, name))


def _route(client: Client, name: str) -> str:
    return client.route_of("/alert-destinations", "destination", name)


def _destination_line(destination: Json) -> str:
    failing = f" ({destination['undelivered']} undelivered)" if destination["undelivered"] else ""
    events = ", ".join(destination["events"]) or "no events"
    line = printable(f"{destination['name']}: {destination['address']} for {events}{failing}")
    return f"{line}\n  {printable(destination['key_problem'])}" if destination["key_problem"] else line


def _delivery_line(delivery: Json) -> str:
    line = f"Delivery {delivery['id']} to {delivery['destination']}: {delivery['state']}."
    if not delivery["problem"]:
        return line
    again = f" Next: {local_time(delivery['due_at'])}." if delivery["due_at"] else ""
    attempt = f" Attempt {delivery['attempts']}:" if delivery["attempts"] else ""
    return f"{line}{attempt} {delivery['problem']}{again}"
