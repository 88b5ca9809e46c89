"""Follows a run on standard error until it ends."""

import time

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column
from rich.text import Text

from mitigauge.base.plain_text import printable
from mitigauge.base.spelling import spell_duration
from mitigauge.cli.connection.client import Client, ServiceAway
from mitigauge.cli.documents import Json

# Asking more often would take CPU time from a workload on the same machine.
_POLL_SECONDS = 1.5
_PATIENCE_SECONDS = 600


def watch(client: Client, run: Json, console: Console) -> Json:
    """Follows a run until it ends, even across a restart of the service, and returns its last state.

    It shows a progress bar on a terminal, and otherwise prints a line for each trial.
    """
    columns = (
        BarColumn(bar_width=24),
        TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, overflow="ellipsis", ratio=1)),
    )
    heard_at, printed = time.monotonic(), None
    instructed: list[str] = []
    with Progress(
        *columns, console=console, transient=True, auto_refresh=False, expand=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=1)
        while not has_ended(run):
            bar.update(task, completed=run["progress"]["fraction"], description=_status(run), refresh=True)
            if not console.is_terminal and printed != (run["state"], run["progress"]["trials_done"]):
                printed = run["state"], run["progress"]["trials_done"]
                console.print(Text(_status(run)), soft_wrap=True)
            instructions = [f"{job['machine']}: {job['instruction']}" for job in run["jobs"] if job["instruction"]]
            for line in instructions:
                if line not in instructed:
                    console.print(Text(printable(line), "bold"), soft_wrap=True)
            instructed = instructions
            time.sleep(_POLL_SECONDS)
            try:
                run, heard_at = client.get(f"/runs/{run['id']}"), time.monotonic()
            except ServiceAway:
                if time.monotonic() - heard_at > _PATIENCE_SECONDS:
                    raise
    return run


def has_ended(run: Json) -> bool:
    return run["state"] in ("finished", "cancelled", "failed", "lost")


def _status(run: Json) -> str:
    progress = run["progress"]
    left = f"{spell_duration(progress['seconds_left'])} left" if progress["seconds_left"] else run["state"]
    jobs = sorted(run["jobs"], key=lambda job: job["state"] != "running")
    activity = next((f". {job['activity']}" for job in jobs if job["activity"]), "")
    return printable(f"{progress['trials_done']}/{progress['trials']} trials, {left}{activity}")
