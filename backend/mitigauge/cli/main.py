"""Builds the `mitigauge` command from its subcommands, and turns a user's fault into one line."""

import atexit
import gc
import io
import pkgutil
import sys
from typing import Annotated, Any, cast

import typer
from typer.core import TyperCommand, TyperGroup

from mitigauge import __version__
from mitigauge.base.collector import collector_skipped
from mitigauge.base.errors import UserError
from mitigauge.base.plain_text import printable

# What `--help` lists: under each job, every command with its place in `commands/` and one line that fits a terminal of
# 80 columns. A command is a function, or a `typer.Typer` with commands of its own. Its `--help` shows its docstring.
COMMANDS: dict[str, list[tuple[str, str, str]]] = {
    "Measure": [
        ("serve", "serve:serve", "Start the service, with an agent for this machine."),
        ("run", "runs:run", "Measure workloads under several settings."),
        ("extend", "runs:extend", "Add rounds to a finished run."),
        ("cancel", "runs:cancel", "Stop a run, and keep its finished trials."),
        ("observe", "observing:observe", "Count how often live machines enter the kernel."),
        ("schedule", "schedules:app", "Repeat a run at set times, or after a kernel change."),
    ],
    "Read results": [
        ("runs", "listings:runs", "List the runs, the newest first."),
        ("show", "runs:show", "Show a run's answer and comparisons."),
        ("rates", "observing:rates", "Show what was last observed on machines."),
        ("attribute", "attribute:attribute", "Say what each mitigation costs."),
        ("advise", "advice:advise", "Say which measured setting to take, and what it exposes."),
        ("capacity", "advice:capacity", "Say how many machines another setting would need."),
        ("export", "export:export", "Write a run to a file, as a report or as data."),
        ("share", "sharing:share", "Print a link on which anyone can read one run."),
    ],
    "Bring old results": [
        ("parse", "parse:parse", "Show what one file of results is read as."),
        ("compare", "compare:compare", "Compare results in files, with no service."),
        ("import", "imports:import_files", "Store results as a run, or state files as machines."),
        ("undo-import", "imports:undo_import", "Delete an imported run."),
    ],
    "Choose what to measure": [
        ("workloads", "catalogues:workloads", "List the workloads and their parameters."),
        ("suites", "suites:suites", "List the suites, which are named lists of workloads."),
        ("settings", "catalogues:settings", "List the mitigation settings, and which are available."),
        ("define-suite", "suites:define_suite", "Save a suite of your own."),
        ("delete-suite", "suites:delete_suite", "Delete a saved suite."),
        ("define-setting", "saved_settings:define_setting", "Save a setting of your own, made of kernel arguments."),
        ("delete-setting", "saved_settings:delete_setting", "Delete a saved setting."),
    ],
    "Manage machines": [
        ("machines", "listings:machines", "List the machines, and what each is vulnerable to."),
        ("machine", "machines:machine", "Show one machine, or set its labels, use or host."),
        ("label", "inventory:label", "Show a label, or declare the use of its machines."),
        ("verify", "inventory:verify", "Check that machines cover their use."),
        ("add-machine", "access:add_machine", "Print the command that installs the agent on a machine."),
        ("enrolment-token", "access:enrolment_token", "Print a token with which machines can join for a day."),
        ("download-agent", "access:download_agent", "Save the agent as one file."),
        ("kit", "kit:kit", "Save the benchmark tools as one file, for offline hosts."),
        ("pin-kit", "kit:pin_kit", "Pin the kit's tools to their newest versions."),
    ],
    "Survey the fleet": [
        ("estimate", "fleet_cost:estimate", "Estimate a machine's cost from its rates and a twin."),
        ("fleet-cost", "fleet_cost:fleet_cost", "Total what mitigations cost, and what can be won back."),
    ],
    "Work as a team": [
        ("login", "accounts:login", "Sign in to a service, and use it for later commands."),
        ("logout", "accounts:logout", "Revoke the token that login kept."),
        ("sign-in-link", "access:sign_in_link", "Print a link that signs one browser in."),
        ("invite", "accounts:invite", "Add a user, and print their invitation link."),
        ("admin", "accounts:admin", "Make or recover an admin, on the service's own host."),
        ("alerts", "alerts:app", "Send alerts by mail, to Slack or to a webhook."),
    ],
    "Keep and delete data": [
        ("backup", "backups:backup", "Save the whole database to a file."),
        ("restore", "backups:restore", "Load a backup into an empty service."),
        ("delete-run", "deletion:delete_run", "Delete a run. It can be restored for 30 days."),
        ("deleted-runs", "deletion:deleted_runs", "List the deleted runs that can still be restored."),
        ("restore-run", "deletion:restore_run", "Bring a deleted run back."),
        ("purge-run", "deletion:purge_run", "Remove a deleted run for good."),
    ],
    "Deploy the service in parts": [
        ("migrate", "processes:migrate", "Bring the database up to this release."),
        ("api", "processes:api", "Run only the API and the dashboard."),
        ("worker", "processes:worker", "Run only a worker, which analyses and imports."),
        ("scheduler", "processes:scheduler", "Run only the scheduler, which starts timed work."),
    ],
}
_PLACES = {name: place for commands in COMMANDS.values() for name, place, _ in commands}


class _Commands(TyperGroup):
    """Lists every command, but imports only the one that is run, so that none waits for the others' libraries."""

    def __init__(self, **attributes: Any) -> None:
        super().__init__(**attributes)
        for job, commands in COMMANDS.items():
            for name, _, summary in commands:
                self.add_command(TyperCommand(name, short_help=summary, rich_help_panel=job))

    @collector_skipped()
    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, load_command(name) if name else None, rest


def load_command(name: str) -> Any:
    """Imports one of the commands, and returns it as Typer runs it."""
    command = pkgutil.resolve_name(f"mitigauge.cli.commands.{_PLACES[name]}")
    holder = typer.Typer()
    if isinstance(command, typer.Typer):
        holder.add_typer(command, name=name)
    else:
        holder.command(name)(command)
    return typer.main.get_group(holder).commands[name]


app = typer.Typer(
    cls=_Commands,
    help="Measure what CPU-vulnerability mitigations cost your workloads on your hardware.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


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
    # Python would search all objects for cycles on its way out, which takes a tenth of a short command's time.
    atexit.register(gc.freeze)
    try:
        app()
    except UserError as error:
        from mitigauge.cli.printing.hints import with_hint

        print("mitigauge: " + "\n".join(map(printable, with_hint(error))), file=sys.stderr)
        sys.exit(1)
    except UnicodeEncodeError:
        if all(each.encode(errors="replace").decode() == each for each in sys.argv):
            raise
        sys.exit("mitigauge: An argument holds bytes that are not UTF-8. Check your terminal's encoding.")
    except OSError as error:  # such as a full disk
        sys.exit(f"mitigauge: {printable(error)}")
