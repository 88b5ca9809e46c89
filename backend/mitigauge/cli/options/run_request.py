"""The options that say what a run measures, for `run` and `schedule add`."""

from dataclasses import asdict, dataclass
from typing import Annotated

import typer

from mitigauge.base.errors import UserError
from mitigauge.cli.connection.client import Json
from mitigauge.cli.options.common import duration_seconds, fraction
from mitigauge.cli.options.workload_spec import parse_workload


@dataclass(frozen=True)
class RunOptions:
    machine: Annotated[list[str] | None, typer.Option(help="Repeat for several. Default: local.")] = None
    label: Annotated[list[str] | None, typer.Option(help="Every machine with this label; repeat to narrow.")] = None
    workload: Annotated[list[str] | None, typer.Option(metavar="NAME[:KEY=VALUE,…]", help="Repeat for several.")] = None
    suite: Annotated[str | None, typer.Option(help="A named list of workloads, such as quick or standard.")] = None
    setting: Annotated[
        list[str] | None,
        typer.Option(help="Repeat for several; join with + to combine. Default: all that need no reboot or knob."),
    ] = None
    factor: Annotated[
        list[str] | None,
        typer.Option(metavar="SETTING[,SETTING…]", help="Repeat to cross them. A lone one means without and with."),
    ] = None
    baseline: Annotated[str | None, typer.Option(help="Default: the first setting.")] = None
    rounds: Annotated[
        int | None, typer.Option(help="Visits to each setting. Default: 5; with --until, at most 30.")
    ] = None
    until: Annotated[
        str | None,
        typer.Option(
            help="Add rounds until every interval is within this, such as 2%. With --find-costs: the least cost."
        ),
    ] = None
    find_costs: Annotated[
        bool,
        typer.Option(
            "--find-costs", help="Find what costs the most, among the machine's own mitigations or the settings named."
        ),
    ] = False
    mechanism: Annotated[str | None, typer.Option(help="How to boot, such as kexec or manual.")] = None
    max_parallel: Annotated[int | None, typer.Option(help="Machines at a time. Default: 1 if they are changed.")] = None
    time_budget: Annotated[str | None, typer.Option(help="For each machine, such as 90m or 2h.")] = None

    def request(self, name: str | None = None, seed: int | None = None) -> Json:
        request = {
            "machines": self.machine or ([] if self.label else ["local"]),
            "labels": self.label,
            "factors": [[level.strip() for level in each.split(",") if level.strip()] for each in self.factor or []],
            "budget_seconds": duration_seconds(self.time_budget) if self.time_budget else None,
            "workloads": [asdict(parse_workload(spec)) for spec in self.workload or []],
            "settings": self.setting,
            "until": _precision(self.until) if self.until else None,
            "find_costs": self.find_costs or None,
            "suite": self.suite,
            "baseline": self.baseline,
            "rounds": self.rounds,
            "mechanism": self.mechanism,
            "max_parallel": self.max_parallel,
            "name": name,
            "seed": seed,
        }
        return {key: value for key, value in request.items() if value not in (None, [])}


def _precision(until: str) -> float:
    if not 0.001 <= (precision := fraction(until, "--until")) <= 0.5:
        raise UserError(f"--until takes 0.1% to 50%, such as 2% or 0.02, not {until!r}.")
    return precision
