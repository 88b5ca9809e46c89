"""Implements `mitigauge estimate` and `fleet-cost`."""

import json
from typing import Annotated

import typer
from rich.console import Console

from mitigauge.base.errors import UserError
from mitigauge.base.plain_text import printable
from mitigauge.base.spelling import count, list_briefly
from mitigauge.cli.connection.client import Client
from mitigauge.cli.documents import Json
from mitigauge.cli.options.common import AsJson
from mitigauge.cli.printing.answers import print_answer, print_section
from mitigauge_core.typed_numbers import AmbiguousNumber, read_number

Labels = Annotated[list[str] | None, typer.Option(help="Take the machines with this label. Repeat to require several.")]
_MOST_PRINTED = 20


def estimate(
    machine: Annotated[list[str] | None, typer.Option(help="A machine. Repeat for several. Default: all.")] = None,
    label: Labels = None,
    observations: Annotated[
        int | None, typer.Option(min=1, max=100, metavar="N", help="Pool each machine's newest N. Default: 7.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Estimate what mitigations cost machines that were only observed, from the runs of their twins.

    An estimate is a range, and no measurement. No machine is loaded or rebooted for it.
    """
    found = Client().get("/estimates", machine=machine, label=label, observations=observations)
    if as_json:
        print(json.dumps(found, indent=2))
        return
    console = Console()
    print_answer(found["answer"], console)
    for each in found["machines"][:_MOST_PRINTED]:
        lines = [f"{own['setting']}: {own['finding']}" for own in each["settings"]] or [each["finding"]]
        # The answer has said this already of a single machine.
        activity = [each["activity"]] if each["activity"] and len(found["machines"]) > 1 else []
        print_section(each["machine"], [*lines, *activity], console)
    if (more := len(found["machines"]) - _MOST_PRINTED) > 0:
        console.print(f"--json lists the other {count(more, 'machine')} too.")


def fleet_cost(
    label: Labels = None,
    core_price: Annotated[
        str | None, typer.Option(metavar="PRICE", help="The price of one logical CPU, in any currency, for any period.")
    ] = None,
    like: Annotated[
        str | None,
        typer.Option(
            metavar="WORKLOAD",
            help="Assume that machines with no figure of their own lose what this application lost on their twin.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Total the cores that mitigations take, and how many could be won back with every machine covering its use.

    The measured, the estimated and the unknown part stand side by side, and are never added.
    """
    found = Client().get("/fleet-cost", label=label, core_price=core_price and _price(core_price), like=like)
    if as_json:
        print(json.dumps(found, indent=2))
        return
    console = Console()
    print_answer(found["answer"], console)
    for title, kind in (("Measured", "measured"), ("Estimated", "estimate")):
        if own := [each for each in found["groups"] if each["kind"] == kind]:
            print_section(title, map(_of_group, own), console)
    if found["unknown_groups"]:
        print_section("Unknown", (f"{each['names']}: {each['reason']}" for each in found["unknown_groups"]), console)
        if found["applications"] and not like:
            console.print(
                printable(f"--like can assume {list_briefly(found['applications'], 8)}."), markup=False, end="\n\n"
            )
    if found["groups"]:
        print_section("Assumptions", found["assumptions"], console)


def _price(text: str) -> float:
    try:
        price = read_number(text.strip(), False)
    except AmbiguousNumber as error:
        raise UserError(str(error)) from None
    if not price > 0:
        raise UserError(f"The price is a number above 0 with no currency, such as 12.50, unlike {text!r}.")
    return price


def _of_group(group: Json) -> str:
    return f"{group['names']}: {group['finding']} This rests on {group['basis']}."
