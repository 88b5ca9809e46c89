"""Implements `mitigauge advise` and `capacity`."""

import json
import sys
from typing import Annotated

import typer
from rich.console import Console

from mitigauge.base.errors import UserError
from mitigauge.base.plain_text import printable
from mitigauge.base.spelling import spell_percent
from mitigauge.cli.connection.client import Client
from mitigauge.cli.documents import Json
from mitigauge.cli.options.common import AsJson, RunName, fraction
from mitigauge.cli.printing.answers import print_answer, print_section
from mitigauge.control.coverage.vectors import USES, Use
from mitigauge.insight.advice.rollout.names import Form

_NO_CHANGE_TO_GIVE = 4
OfMachine = Annotated[str | None, typer.Option(help="The measured machine. It is needed if the run has several.")]
_USES = "; ".join(f"{name}: {text}" for name, text in USES.items())


def advise(
    run_name: RunName,
    use: Annotated[Use, typer.Option(case_sensitive=False, help=f"Who runs code on the machine. {_USES}.")],
    machine: OfMachine = None,
    workload: Annotated[
        list[str] | None, typer.Option(help="A workload to judge by. Repeat for several. Default: all, equally.")
    ] = None,
    emit: Annotated[
        Form | None,
        typer.Option(
            case_sensitive=False, help="Print the advised change for this tool, with its undoing as a comment."
        ),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="With --emit, print the undoing alone.")] = False,
    even_if_set: Annotated[
        bool, typer.Option("--even-if-set", help="With --emit, print the change even if the measured machine has it.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show each measured setting's cost beside what it leaves exposed, and which to take. No machine is changed.

    With --emit, the exit status is 4 if nothing is recommended, or if a boot line cannot express what is.
    """
    if (undo or even_if_set) and not emit:
        raise UserError(f"{'--undo' if undo else '--even-if-set'} needs --emit.")
    client = Client()
    route, question = f"/runs/{client.find_run(run_name)['id']}/advice", {"machine": machine, "workload": workload}
    if emit:
        _emit(client.get(f"{route}/rollout", use=use, form=emit, even_if_set=even_if_set, **question), undo, as_json)
        return
    advice = client.get(route, use=use, **question)
    if as_json:
        print(json.dumps(advice, indent=2))
        return
    console = Console()
    print_answer(advice["answer"], console)
    for each in advice["settings"]:
        exposures = [_exposure(exposure, exposure in each["gaps"]) for exposure in each["exposures"]]
        print_section(_summary(each, advice), exposures, console, "green" if each["covers"] else "red")
    print_section("Note", ["! marks what is open to this use.", *advice["limits"]], console)


def capacity(
    run_name: RunName,
    setting: Annotated[str, typer.Option(help="The setting after the change.")],
    machines: Annotated[int, typer.Option(min=1, help="How many machines you have now.")],
    utilisation: Annotated[
        str, typer.Option("--utilisation", "--utilization", help="Their CPU utilisation at peak load now, such as 60%.")
    ],
    mix: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORKLOAD=SHARE",
            help="A workload's share of CPU time. Repeat for several. Default: the applications share equally.",
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(help="The setting in use now. Default: the one called default, or else the most protected."),
    ] = None,
    machine: OfMachine = None,
    as_json: AsJson = False,
) -> None:
    """Say how many machines you would need to keep the same headroom under another setting."""
    peak = fraction(utilisation, "The utilisation", "60% or 0.6")
    if not 0 < peak <= 1:
        raise UserError(
            f"The utilisation lies above 0 and at most at 100%, such as 60% or 0.6, unlike {utilisation!r}."
        )
    client = Client()
    question = {"setting": setting, "baseline": baseline, "machine": machine, "machines": machines, "mix": mix}
    found = client.get(f"/runs/{client.find_run(run_name)['id']}/capacity", utilisation=peak, **question)
    if as_json:
        print(json.dumps(found, indent=2))
        return
    console = Console()
    print_answer(found["answer"], console)
    print_section(
        "Mix",
        [f"{each['workload']}, {each['share']:.0%}: {each['performance']['finding']}" for each in found["mix"]],
        console,
    )
    print_section("Assumptions", found["assumptions"], console)


def _emit(rollout: Json, undo: bool, as_json: bool) -> None:
    """Prints only the tool's document to standard output, so that it can be saved or piped as it is."""
    document = rollout["undoing" if undo else "change"]
    print(json.dumps(rollout, indent=2) + "\n" if as_json else document or "", end="", flush=True)
    if undo:
        return
    hints = {
        "change": f"Nothing was applied. After you apply it, reboot and confirm with: {rollout['verify']}",
        "nothing-to-change": "For other machines like it, add --even-if-set.",
    }
    print(printable(f"{rollout['summary']} {hints.get(rollout['outcome'], '')}".rstrip()), file=sys.stderr)
    if document is None:
        raise typer.Exit(_NO_CHANGE_TO_GIVE)


def _summary(setting: Json, advice: Json) -> str:
    found, name = setting["performance"], setting["setting"]
    if found:
        cost = f"{spell_percent(found['ratio'])} of {advice['reference']}, {found['finding']}"
    elif name == advice["reference"]:
        cost = "the reference"
    else:
        cost = "not measured on every application"
    covers = "covers this use" if setting["covers"] else "does not cover this use"
    return f"{name}: {cost}; {covers}" + (", and is the cheapest that does" if name == advice["cheapest"] else "")


def _exposure(exposure: Json, matters: bool) -> str:
    title = f"{exposure['title']} on its host" if exposure["on_host"] else exposure["title"]
    cves = f" ({', '.join(exposure['cves'])})" if exposure["cves"] else ""
    return f"{'!' if matters else '-'} {title}{cves}: {', '.join(exposure['vectors'])}"
