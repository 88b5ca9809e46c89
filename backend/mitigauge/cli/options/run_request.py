"""Defines the options that say what a run measures, which `run` and `schedule add` share."""

from dataclasses import asdict, dataclass
from typing import Annotated

import typer

from mitigauge.base.errors import UserError
from mitigauge.cli.documents import Json
from mitigauge.cli.options.common import duration_seconds, fraction
from mitigauge.cli.options.workload_spec import parse_workload
from mitigauge.control.coverage.vectors import Use


@dataclass(frozen=True)
class RunOptions:
    machine: Annotated[
        list[str] | None, typer.Option(help="A machine to measure. Repeat for several. Default: local.")
    ] = None
    label: Annotated[
        list[str] | None,
        typer.Option(help="Measure every machine with this label. If repeated, a machine must have all."),
    ] = None
    workload: Annotated[
        list[str] | None, typer.Option(metavar="NAME[:KEY=VALUE,…]", help="A workload to run. Repeat for several.")
    ] = None
    suite: Annotated[str | None, typer.Option(help="A named list of workloads, such as quick or standard.")] = None
    setting: Annotated[
        list[str] | None,
        typer.Option(
            help="A setting to measure. Repeat for several, or join with + to combine them. "
            "Default: all that need no reboot or runtime knob."
        ),
    ] = None
    factor: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SETTING[,SETTING…]",
            help="The levels of one factor. Repeat to measure every combination. "
            "A single setting means without it and with it.",
        ),
    ] = None
    baseline: Annotated[
        str | None, typer.Option(help="The setting that the others are compared with. Default: the first.")
    ] = None
    rounds: Annotated[
        int | None,
        typer.Option(
            help="How many times each setting is measured. Default: 5, or up to 20 where rounds are short. "
            "With --until it is the most, by default 30 to 120."
        ),
    ] = None
    time: Annotated[
        str | None, typer.Option(help="Measure as many rounds as fit into this time on each machine, such as 10m.")
    ] = None
    until: Annotated[
        str | None,
        typer.Option(
            help="Add rounds until every interval is within this, such as 2%. "
            "With --find-costs, it is the smallest cost to look for."
        ),
    ] = None
    find_costs: Annotated[
        bool,
        typer.Option(
            "--find-costs", help="Find what costs the most, among the machine's own mitigations or the settings named."
        ),
    ] = False
    for_use: Annotated[
        Use | None,
        typer.Option(
            case_sensitive=False,
            help="Measure default and the few settings that are forecast to cover this use. It reboots the machine.",
        ),
    ] = None
    mechanism: Annotated[str | None, typer.Option(help="How to boot each setting, such as kexec or manual.")] = None
    max_parallel: Annotated[
        int | None, typer.Option(help="How many machines work at a time. Default: 1 if the run changes them.")
    ] = None
    time_budget: Annotated[
        str | None, typer.Option(help="The most time on each machine, such as 90m or 2h. It never adds rounds.")
    ] = None
    no_interleave: Annotated[
        bool,
        typer.Option("--no-interleave", help="Measure each trial as one long block on any CPU, not in turns."),
    ] = False

    def request(self, name: str | None = None, seed: int | None = None) -> Json:
        """Builds the body of `POST /runs`.

        Options that were not given are left out, so the service's defaults apply.
        """
        request = {
            "machines": self.machine or ([] if self.label else ["local"]),
            "labels": self.label,
            "factors": [[level.strip() for level in each.split(",") if level.strip()] for each in self.factor or []],
            "budget_seconds": duration_seconds(self.time_budget) if self.time_budget else None,
            "workloads": [asdict(parse_workload(spec)) for spec in self.workload or []],
            "settings": self.setting,
            "until": read_precision(self.until) if self.until else None,
            "find_costs": self.find_costs or None,
            "for_use": self.for_use,
            "suite": self.suite,
            "baseline": self.baseline,
            "rounds": self.rounds,
            "time_seconds": duration_seconds(self.time) if self.time else None,
            "interleave": False if self.no_interleave else None,
            "mechanism": self.mechanism,
            "max_parallel": self.max_parallel,
            "name": name,
            "seed": seed,
        }
        return {key: value for key, value in request.items() if value not in (None, [])}


def read_precision(until: str) -> float:
    if not 0.001 <= (precision := fraction(until, "--until")) <= 0.5:
        raise UserError(f"--until takes 0.1% to 50%, such as 2% or 0.02, not {until!r}.")
    return precision
