"""Builds the `mitigauge` command from its subcommands, and turns a user's fault into one line."""

import io
import sys
from collections.abc import Callable
from typing import Annotated, cast

import typer

from mitigauge import __version__
from mitigauge.base.errors import UserError
from mitigauge.base.plain_text import printable
from mitigauge.cli.commands import alerts, schedules
from mitigauge.cli.commands.access import add_machine, download_agent, enrolment_token, sign_in_link
from mitigauge.cli.commands.accounts import admin, invite, login, logout
from mitigauge.cli.commands.advice import advise, capacity
from mitigauge.cli.commands.attribute import attribute
from mitigauge.cli.commands.backups import backup, restore
from mitigauge.cli.commands.catalogues import settings, workloads
from mitigauge.cli.commands.compare import compare
from mitigauge.cli.commands.deletion import delete_run, deleted_runs, purge_run, restore_run
from mitigauge.cli.commands.export import export
from mitigauge.cli.commands.imports import import_files, undo_import
from mitigauge.cli.commands.kit import kit, pin_kit
from mitigauge.cli.commands.listings import machines, runs
from mitigauge.cli.commands.machines import machine
from mitigauge.cli.commands.parse import parse
from mitigauge.cli.commands.processes import api, migrate, scheduler, worker
from mitigauge.cli.commands.runs import cancel, run, show
from mitigauge.cli.commands.saved_settings import define_setting, delete_setting
from mitigauge.cli.commands.serve import serve
from mitigauge.cli.commands.sharing import share
from mitigauge.cli.commands.suites import define_suite, delete_suite, suites

app = typer.Typer(
    help="Measure what CPU-vulnerability mitigations cost your workloads on your hardware.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

# A command is a function, or a `typer.Typer` with commands of its own.
Command = Callable[..., object]

# What `--help` lists: under each job, every command with one line that fits a terminal of 80 columns.
# A command's own `--help` shows its docstring.
COMMANDS: dict[str, list[tuple[str, Command, str]]] = {
    "Measure": [
        ("serve", serve, "Start the service, with an agent for this machine."),
        ("run", run, "Measure workloads under several settings."),
        ("cancel", cancel, "Stop a run, and keep its finished trials."),
        ("schedule", schedules.app, "Repeat a run at set times, or after a kernel change."),
    ],
    "Read results": [
        ("runs", runs, "List the runs, the newest first."),
        ("show", show, "Show a run's answer and comparisons."),
        ("attribute", attribute, "Say what each mitigation costs."),
        ("advise", advise, "Say which measured setting to take, and what it exposes."),
        ("capacity", capacity, "Say how many machines another setting would need."),
        ("export", export, "Write a run to a file, as a report or as data."),
        ("share", share, "Print a link on which anyone can read one run."),
    ],
    "Bring old results": [
        ("parse", parse, "Show what one file of results is read as."),
        ("compare", compare, "Compare results in files, with no service."),
        ("import", import_files, "Store results from files as a run."),
        ("undo-import", undo_import, "Delete an imported run."),
    ],
    "Choose what to measure": [
        ("workloads", workloads, "List the workloads and their parameters."),
        ("suites", suites, "List the suites, which are named lists of workloads."),
        ("settings", settings, "List the mitigation settings, and which are available."),
        ("define-suite", define_suite, "Save a suite of your own."),
        ("delete-suite", delete_suite, "Delete a saved suite."),
        ("define-setting", define_setting, "Save a setting of your own, made of kernel arguments."),
        ("delete-setting", delete_setting, "Delete a saved setting."),
    ],
    "Manage machines": [
        ("machines", machines, "List the machines, and what each is vulnerable to."),
        ("machine", machine, "Show one machine, or set its labels or its host."),
        ("add-machine", add_machine, "Print the command that installs the agent on a machine."),
        ("enrolment-token", enrolment_token, "Print a token with which machines can join for a day."),
        ("download-agent", download_agent, "Save the agent as one file."),
        ("kit", kit, "Save the benchmark tools as one file, for offline hosts."),
        ("pin-kit", pin_kit, "Pin the kit's tools to their newest versions."),
    ],
    "Work as a team": [
        ("login", login, "Sign in to a service, and use it for later commands."),
        ("logout", logout, "Revoke the token that login kept."),
        ("sign-in-link", sign_in_link, "Print a link that signs one browser in."),
        ("invite", invite, "Add a user, and print their invitation link."),
        ("admin", admin, "Make or recover an admin, on the service's own host."),
        ("alerts", alerts.app, "Send alerts by mail, to Slack or to a webhook."),
    ],
    "Keep and delete data": [
        ("backup", backup, "Save the whole database to a file."),
        ("restore", restore, "Load a backup into an empty service."),
        ("delete-run", delete_run, "Delete a run. It can be restored for 30 days."),
        ("deleted-runs", deleted_runs, "List the deleted runs that can still be restored."),
        ("restore-run", restore_run, "Bring a deleted run back."),
        ("purge-run", purge_run, "Remove a deleted run for good."),
    ],
    "Deploy the service in parts": [
        ("migrate", migrate, "Bring the database up to this release."),
        ("api", api, "Run only the API and the dashboard."),
        ("worker", worker, "Run only a worker, which analyses and imports."),
        ("scheduler", scheduler, "Run only the scheduler, which starts timed work."),
    ],
}
for job, commands in COMMANDS.items():
    for name, command, summary in commands:
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, short_help=summary, rich_help_panel=job)
        else:
            app.command(name, short_help=summary, rich_help_panel=job)(command)


def _version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_version, is_eager=True)] = False,
) -> None:
    pass


def main() -> None:
    # In an ASCII locale, a dash in a table must not end the command.
    cast(io.TextIOWrapper, sys.stdout).reconfigure(errors="replace")
    try:
        app()
    except UserError as error:
        print(f"mitigauge: {printable(error)}", file=sys.stderr)
        sys.exit(1)
    except OSError as error:  # such as a full disk
        sys.exit(f"mitigauge: {printable(error)}")
