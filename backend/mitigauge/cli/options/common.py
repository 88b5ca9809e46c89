"""Defines the options that several commands share, and reads durations and percentages."""

import re
from dataclasses import dataclass
from typing import Annotated

import typer

from mitigauge.base.errors import UserError
from mitigauge.stats.model import Aggregate, Method, Options

RunName = Annotated[str, typer.Argument(metavar="RUN", help="The run's id, the start of its id, or latest.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Baseline = Annotated[str | None, typer.Option(help="The setting that the others are compared with.")]
ListenHost = Annotated[str, typer.Option(help="The address to listen on.")]
ListenPort = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on. 0 takes any free port.")]

_DURATION = re.compile(r"(\d+(?:\.\d+)?)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)")
_UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


@dataclass(frozen=True)
class StatisticsOptions:
    aggregate: Annotated[Aggregate, typer.Option(help="How a trial's samples become one value.")] = Options.aggregate
    skip_first: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Set aside the first N samples of each trial. Without it, only a cold one that both sides share.",
        ),
    ] = Options.skip_first
    method: Annotated[
        Method,
        typer.Option(
            help="The statistical test. trials borrows nothing about noise. ministat tests as FreeBSD's does."
        ),
    ] = Options.method
    margin: Annotated[str, typer.Option(help="How small a difference counts as equivalent, such as 2% or 0.02.")] = (
        f"{Options.margin:.0%}"
    )

    def for_analysis(self) -> Options:
        return Options(self.aggregate, self.skip_first, self.method, fraction(self.margin, "The margin"))


def duration_seconds(text: str) -> float:
    """Reads a duration such as 90m or 1h30m, and returns it in seconds."""
    parts = _DURATION.findall(text.lower())
    if not parts or _DURATION.sub("", text.lower()).strip():
        raise UserError(f"A duration has a unit, such as 90m, 2h or 1h30m, unlike {text!r}.")
    return sum(float(amount) * _UNIT_SECONDS[unit[0]] for amount, unit in parts)


def fraction(text: str, subject: str, examples: str = "2% or 0.02") -> float:
    """Reads "2%" or "0.02" as 0.02. `subject` and `examples` go into the message if the text is neither."""
    number = text.strip().removeprefix("±")
    try:
        return float(number[:-1]) / 100 if number.endswith("%") else float(number)
    except ValueError:
        raise UserError(f"{subject} is a percentage or a fraction, such as {examples}, not {text!r}.") from None
