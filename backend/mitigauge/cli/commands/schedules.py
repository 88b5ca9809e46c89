"""Implements the `mitigauge schedule` commands."""

import json
from typing import Annotated

import typer
from rich.console import Console

from mitigauge.base.errors import UserError
from mitigauge.base.plain_text import printable
from mitigauge.cli.connection.client import Client
from mitigauge.cli.documents import Json
from mitigauge.cli.options.common import AsJson
from mitigauge.cli.options.groups import with_option_groups
from mitigauge.cli.options.run_request import RunOptions
from mitigauge.cli.printing.preview import print_preview, touches_machines
from mitigauge.cli.printing.rates import spell_progress
from mitigauge.cli.printing.times import local_time

app = typer.Typer(
    help="Repeat a run or an observation at set times, or when a kernel or microcode changes.", no_args_is_help=True
)
ScheduleName = Annotated[str, typer.Argument(help="The schedule's name.")]


@app.command("list")
def list_schedules(as_json: AsJson = False) -> None:
    """List the schedules."""
    found = Client().get("/schedules")
    if as_json:
        print(json.dumps(found, indent=2))
        return
    for schedule in found:
        _print(schedule)
    if not found:
        print("There are no schedules.")


@app.command()
@with_option_groups
def add(
    name: ScheduleName,
    cron: Annotated[
        str | None, typer.Option(help="When to fire, as minute, hour, day, month and weekday, such as '0 2 * * sat'.")
    ] = None,
    time_zone: Annotated[str, typer.Option(help="The time zone of --cron, such as Europe/Berlin.")] = "UTC",
    on_change: Annotated[
        bool, typer.Option("--on-change", help="Measure a machine when its kernel or microcode changes.")
    ] = False,
    observe: Annotated[
        int | None, typer.Option(metavar="SECONDS", help="Observe the machines for this long, in place of a run.")
    ] = None,
    *,
    measuring: RunOptions,
    replace: Annotated[bool, typer.Option("--replace", help="Replace any schedule that has this name.")] = False,
    as_json: AsJson = False,
) -> None:
    """Save a schedule. It fires with the rights that you have at the time, and is paused when your token ends."""
    definition: Json = {"name": name, "cron": cron, "time_zone": time_zone, "on_change": on_change}
    if observe is None:
        definition["run"] = measuring.request()
    elif measuring == RunOptions(machine=measuring.machine, label=measuring.label):
        definition["observation"] = measuring.request() | {"seconds": observe}
    else:
        raise UserError("An observation runs no workload. With --observe, choose only by --machine and --label.")
    client = Client()
    estimate = client.post("/runs/estimate", definition["run"]) if observe is None else None
    old = next((each for each in client.get("/schedules") if each["name"] == name.strip()), None) if replace else None
    saved = client.put(f"/schedules/{old['id']}", definition) if old else client.post("/schedules", definition)
    if estimate:
        _show_what_it_changes(estimate)
    if as_json:
        print(json.dumps(saved, indent=2))
    else:
        _print(saved)


@app.command()
def history(name: ScheduleName, as_json: AsJson = False) -> None:
    """List when a schedule fired and why, the newest first."""
    client = Client()
    firings = client.get(f"{_route(client, name)}/firings")
    if as_json:
        print(json.dumps(firings, indent=2))
    else:
        print("\n".join(map(_firing_line, firings)) or "It has not fired.")


@app.command()
def fire(name: ScheduleName) -> None:
    """Start a schedule's run or observation now, and print its id."""
    client = Client()
    firing = client.post(f"{_route(client, name)}/firings")
    print(firing["run_id"] or firing["observation_id"])


@app.command()
def pause(name: ScheduleName) -> None:
    """Keep a schedule from firing. A run that is under way goes on."""
    client = Client()
    client.post(f"{_route(client, name)}/pause")


@app.command()
def resume(name: ScheduleName) -> None:
    """Let a paused schedule fire again. The runs that it missed are not made up for."""
    client = Client()
    client.post(f"{_route(client, name)}/resume")


@app.command("take-over")
def take_over(name: ScheduleName) -> None:
    """Become a schedule's owner. If it was paused because its owner's rights or token had ended, it is resumed."""
    client = Client()
    taken = client.post(f"{_route(client, name)}/take-over")
    _print(taken)
    if taken["run"]:
        _show_what_it_changes(client.post("/runs/estimate", taken["run"]))


@app.command()
def delete(name: ScheduleName) -> None:
    """Delete a schedule. Its runs stay."""
    client = Client()
    client.delete(_route(client, name))


def _route(client: Client, name: str) -> str:
    return client.route_of("/schedules", "schedule", name)


def _show_what_it_changes(estimate: Json) -> None:
    if touches_machines(estimate):
        print_preview(estimate, Console(stderr=True, soft_wrap=True))


def _print(schedule: Json) -> None:
    request = schedule["run"] or schedule["observation"]
    if schedule["run"]:
        what = [*filter(None, [request["suite"]]), *(each["name"] for each in request["workloads"])]
    else:
        what = [f"An observation of {request['seconds']} s"]
    where = list(request["machines"])
    if request["labels"]:
        where.append(f"machines labelled {' and '.join(request['labels'])}")
    paused = " (paused)" if schedule["paused"] else ""
    lines = [f"{schedule['name']}{paused}, owned by {schedule['owner']}", f"  {', '.join(what)} on {', '.join(where)}"]
    if schedule.get("why_paused"):
        lines.append(f"  {schedule['why_paused']}")
    if schedule["ownerless"]:
        lines.append(f"  {schedule['ownerless']} `mitigauge schedule take-over` resumes it as yours.")
    if schedule["cron"]:
        lines.append(f"  {schedule['cron_in_words']} ({schedule['time_zone']})")
    if schedule["on_change"]:
        lines.append("  When a machine's kernel or microcode changes")
    if schedule["waits_for_run"]:
        lines.append(f"  Due, and waiting for its run {schedule['waits_for_run']} to end")
    elif schedule["due_at"]:
        lines.append(f"  Next: {local_time(schedule['due_at'])}")
    if schedule["last_firing"]:
        lines.append(f"  Last: {_firing_line(schedule['last_firing'])}")
    print("\n".join(map(printable, lines)))


def _firing_line(firing: Json) -> str:
    run = f"Run {firing['run_id']}, {firing['run_state']}." if firing["run_id"] else "Its run was deleted."
    started = spell_progress(firing["observation"]) if firing["observation_id"] else run
    ending = f"Not started. {firing['problem']}" if firing["problem"] else started
    return printable(f"{local_time(firing['at'])}. {firing['reason']}. {ending}".rstrip())
