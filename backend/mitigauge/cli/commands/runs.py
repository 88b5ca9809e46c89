"""Implements `mitigauge run`, `extend`, `show` and `cancel`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from mitigauge.base.errors import UserError
from mitigauge.base.plain_text import printable
from mitigauge.base.spelling import count
from mitigauge.cli.connection.client import Client
from mitigauge.cli.documents import Json
from mitigauge.cli.options.common import AsJson, Baseline, RunName, StatisticsOptions
from mitigauge.cli.options.cost_limit import LimitOptions
from mitigauge.cli.options.groups import with_option_groups
from mitigauge.cli.options.run_request import RunOptions, read_precision
from mitigauge.cli.printing.preview import print_preview, summary_lines, time_in_all, touches_machines
from mitigauge.cli.printing.run import print_run
from mitigauge.cli.printing.watching import watch

_INTERRUPTED = 130
Wait = Annotated[bool, typer.Option("--wait", help="Follow the run, and print its results.")]
Preview = Annotated[bool, typer.Option("--preview", help="Show what the run would do, and start nothing.")]
Control = Annotated[bool, typer.Option("--control", help="List the noise control's comparisons too.")]


@with_option_groups
def run(
    measuring: RunOptions,
    limiting: LimitOptions,
    name: Annotated[str | None, typer.Option(help="What to call the run.")] = None,
    seed: Annotated[
        int | None, typer.Option(help="The seed for the random order of settings within each round.")
    ] = None,
    wait: Wait = False,
    as_json: AsJson = False,
    preview: Preview = False,
    control: Control = False,
) -> None:
    """Start a run, which measures workloads under several settings.

    With --wait, the exit status is 0 only if the run finished.
    """
    limit = limiting.limit()
    if limit is not None and not wait:
        raise UserError("--max-cost needs --wait.")
    if limit is not None and measuring.rounds is not None and measuring.rounds < 2:
        raise UserError("--max-cost needs at least 2 rounds, since one can prove nothing.")
    request = measuring.request(name, seed)
    client = Client()
    estimate = client.post("/runs/estimate", request)
    _announce(estimate, preview, as_json)
    if preview:
        return
    started = client.post_once("/runs", request)
    if use := measuring.for_use:
        _progress().print(Text(f"When it has ended, ask which to take: mitigauge advise {started['id']} --use {use}"))
    _follow(client, started, estimate, wait, as_json, limiting, control)


@with_option_groups
def extend(
    run_name: RunName,
    *,
    rounds: Annotated[
        int | None,
        typer.Option(help="How many rounds to add, or with --until the most. Default: what the answer suggests."),
    ] = None,
    until: Annotated[
        str | None, typer.Option(help="Add rounds until every interval is within this, such as 2%.")
    ] = None,
    limiting: LimitOptions,
    wait: Wait = False,
    as_json: AsJson = False,
    preview: Preview = False,
    control: Control = False,
) -> None:
    """Add rounds to a finished run, with the same settings and workloads.

    Its tests then become stricter, since its answer has been seen. With --wait, the exit status is 0 only if the run
    finished.
    """
    if limiting.limit() is not None and not wait:
        raise UserError("--max-cost needs --wait.")
    request = {"rounds": rounds, "until": read_precision(until) if until else None}
    client = Client()
    route = f"/runs/{client.find_run(run_name)['id']}/rounds"
    estimate = client.post(f"{route}/estimate", request)
    _announce(estimate, preview, as_json)
    _progress().print(Text(f"This adds {'up to ' if until else ''}{count(estimate['rounds'], 'round')}."))
    if not preview:
        started = client.post_once(route, request | {"rounds": estimate["rounds"]})
        _follow(client, started, estimate, wait, as_json, limiting, control)


@with_option_groups
def show(
    run_name: RunName,
    *,
    baseline: Baseline = None,
    statistics: StatisticsOptions,
    limiting: LimitOptions,
    as_json: AsJson = False,
    control: Control = False,
) -> None:
    """Show a run's answer and comparisons. If the run is still going, show its results so far."""
    options = asdict(statistics.for_analysis()) | {"baseline": baseline}
    limiting.limit()
    client = Client()
    if status := print_run(client, client.find_run(run_name), as_json, options, limiting=limiting, control=control):
        raise typer.Exit(status)


def cancel(run_name: RunName) -> None:
    """Stop a run. Its finished trials are kept."""
    client = Client()
    cancelled = client.post(f"/runs/{client.find_run(run_name)['id']}/cancel")
    print(f"Run {cancelled['id']} is {cancelled['state']}.")


def _progress() -> Console:
    return Console(stderr=True, soft_wrap=True)


def _announce(estimate: Json, preview: bool, as_json: bool) -> None:
    """Prints the warnings about what is to start, and its preview if that was asked for or a machine will change."""
    progress = _progress()
    if preview and as_json:
        print(json.dumps(estimate, indent=2))
    elif preview or touches_machines(estimate):
        print_preview(estimate, Console() if preview else progress)
    elif len(estimate["machines"]) == 1:
        for line in summary_lines(estimate["machines"][0]):
            progress.print(Text(printable(line)))
    for caution in estimate["warnings"]:
        progress.print(Text(printable(f"{caution['message']} {caution['advice']}"), "yellow"))


def _follow(
    client: Client, started: Json, estimate: Json, wait: bool, as_json: bool, limiting: LimitOptions, control: bool
) -> None:
    """Says that a run has started. With `wait`, it follows the run and prints its results."""
    progress = _progress()
    address = f"{client.url}/runs/{started['id']}"
    progress.print(Text(f"Started, for {time_in_all(estimate)}: {address}"))
    if not wait:
        print(json.dumps({"run_id": started["id"], "state": started["state"]}) if as_json else started["id"])
        return
    try:
        ended = watch(client, started, progress)
    except KeyboardInterrupt:
        progress.print(Text(f"The run goes on. To stop it: mitigauge cancel {started['id']}"))
        raise typer.Exit(_INTERRUPTED) from None
    if len(ended["jobs"]) < len(started["jobs"]):
        raise UserError("The added rounds were taken back before they began, so the run is as it was.")
    status = print_run(client, ended, as_json, {}, limiting=limiting, control=control)
    if ended["state"] != "finished":
        raise UserError(f"The run ended as {ended['state']}.")
    if status:
        raise typer.Exit(status)
