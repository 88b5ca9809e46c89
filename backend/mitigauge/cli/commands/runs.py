"""Implements `mitigauge run`, `show` and `cancel`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from mitigauge.base.errors import UserError
from mitigauge.base.plain_text import printable
from mitigauge.base.spelling import spell_duration
from mitigauge.cli.connection.client import Client
from mitigauge.cli.options.common import AsJson, Baseline, RunName, StatisticsOptions
from mitigauge.cli.options.cost_limit import LimitOptions
from mitigauge.cli.options.groups import with_option_groups
from mitigauge.cli.options.run_request import RunOptions
from mitigauge.cli.printing.preview import print_preview, touches_machines
from mitigauge.cli.printing.run import print_run
from mitigauge.cli.printing.watching import watch

_INTERRUPTED = 130


@with_option_groups
def run(
    measuring: RunOptions,
    limiting: LimitOptions,
    name: Annotated[str | None, typer.Option(help="What to call the run.")] = None,
    seed: Annotated[
        int | None, typer.Option(help="The seed for the random order of settings within each round.")
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Follow the run, and print its results.")] = False,
    as_json: AsJson = False,
    preview: Annotated[bool, typer.Option("--preview", help="Show what the run would do, and start nothing.")] = False,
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
    client, progress = Client(), Console(stderr=True, soft_wrap=True)
    estimate = client.post("/runs/estimate", request)
    if preview and as_json:
        print(json.dumps(estimate, indent=2))
    elif preview or touches_machines(estimate):
        print_preview(estimate, Console() if preview else progress)
    for caution in estimate["warnings"]:
        progress.print(Text(printable(f"{caution['message']} {caution['advice']}"), "yellow"))
    if preview:
        return
    started = client.post_once("/runs", request)
    address = f"{client.url}/runs/{started['id']}"
    progress.print(Text(f"Started, for about {spell_duration(estimate['seconds'])}: {address}"))
    if not wait:
        print(json.dumps({"run_id": started["id"], "state": started["state"]}) if as_json else started["id"])
        return
    try:
        ended = watch(client, started, progress)
    except KeyboardInterrupt:
        progress.print(Text(f"The run goes on. To stop it: mitigauge cancel {started['id']}"))
        raise typer.Exit(_INTERRUPTED) from None
    status = print_run(client, ended, as_json, {}, limiting=limiting)
    if ended["state"] != "finished":
        raise UserError(f"The run ended as {ended['state']}.")
    if status:
        raise typer.Exit(status)


@with_option_groups
def show(
    run_name: RunName,
    *,
    baseline: Baseline = None,
    statistics: StatisticsOptions,
    limiting: LimitOptions,
    as_json: AsJson = False,
) -> None:
    """Show a run's answer and comparisons. If the run is still going, show its results so far."""
    options = asdict(statistics.for_analysis()) | {"baseline": baseline}
    limiting.limit()
    client = Client()
    if status := print_run(client, client.find_run(run_name), as_json, options, limiting=limiting):
        raise typer.Exit(status)


def cancel(run_name: RunName) -> None:
    """Stop a run. Its finished trials are kept."""
    client = Client()
    cancelled = client.post(f"/runs/{client.find_run(run_name)['id']}/cancel")
    print(f"Run {cancelled['id']} is {cancelled['state']}.")
