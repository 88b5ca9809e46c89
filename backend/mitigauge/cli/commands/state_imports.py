"""Does what `mitigauge import` does with state files alone: it adds their machines to the inventory."""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from mitigauge.base.errors import UserError
from mitigauge.base.plain_text import printable
from mitigauge.base.spelling import count, list_briefly
from mitigauge.cli.connection.client import Client
from mitigauge.cli.printing.times import local_time

if TYPE_CHECKING:
    from mitigauge.ingest.imports.state_files import SavedFleet
    from mitigauge.ingest.imports.study import Study

_PER_REQUEST, _MOST_LINES = 500, 10
_STORED = {"added": "added", "changed": "changed", "confirmed": "unchanged"}
_KEPT = {"older": "the service has a newer state", "has-agent": "an agent reports the state"}


@dataclass(frozen=True)
class StateOptions:
    label: Annotated[
        list[str] | None,
        typer.Option(help="With state files alone: a label to add to their machines. Repeat for several."),
    ] = None
    date: Annotated[
        str | None,
        typer.Option(
            help="With state files alone: when they were made, such as 2026-01-31. Default: each file's date."
        ),
    ] = None

    def refuse_with_results(self) -> None:
        if self.label or self.date:
            raise UserError("--label and --date are for state files alone, but these files hold results.")

    def moment(self) -> datetime | None:
        from mitigauge.ingest.readers.dates import date_reader

        try:
            return date_reader([])(self.date.strip()) if self.date else None
        except ValueError as error:
            raise UserError(f"The date {self.date!r} {error}") from None


def import_states(study: "Study", options: StateOptions, dry_run: bool, as_json: bool) -> bool:
    """Imports the files if they are state files alone, and says whether they were."""
    from mitigauge.ingest.imports.state_files import holds_states_alone, read_fleet

    if not holds_states_alone(study):
        return False
    choices = study.mapping.choices
    fleet = read_fleet(study, choices.machine, options.label or [], options.moment())
    _print_some([*fleet.skipped, *fleet.warnings])
    _check(fleet, choices.skip_failed)
    outcomes = {} if dry_run else _send(fleet)
    if as_json:
        machines = [
            {"name": each.machine, "state_at": each.observed_at.isoformat(), "outcome": outcomes.get(each.machine)}
            for each in fleet.states
        ]
        said = {"failed": fleet.faults, "skipped": fleet.skipped, "warnings": fleet.warnings}
        print(json.dumps({"dry_run": dry_run, "machines": machines, **said}, indent=2))
    else:
        print("\n".join(map(printable, _summary(fleet, outcomes))))
    return True


def _check(fleet: "SavedFleet", skip_failed: bool) -> None:
    """Refuses all that the service would, so that no request fails after another has been stored."""
    if fleet.faults and not (skip_failed and fleet.states):
        _print_some(fleet.faults[1:])
        others = f" {len(fleet.faults) - 1:,} more cannot be read." if len(fleet.faults) > 1 else ""
        way_out = " To go on without such files, give --skip-failed." if fleet.states else ""
        raise UserError(f"{fleet.faults[0]}{others} Nothing was stored.{way_out}")
    _print_some(fleet.faults)
    if not fleet.states:
        raise UserError("No layout matches a state file, so nothing was stored.")


def _send(fleet: "SavedFleet") -> dict[str, str]:
    client = Client()
    outcomes: dict[str, str] = {}
    for start in range(0, len(fleet.states), _PER_REQUEST):
        states = [each.model_dump(mode="json") for each in fleet.states[start : start + _PER_REQUEST]]
        try:
            outcomes |= client.post("/inventory/states", {"states": states})
        except UserError as error:
            if not start:
                raise
            raise UserError(f"{error} The first {start:,} machines were stored. Repeat the command for all.") from None
    return outcomes


def _summary(fleet: "SavedFleet", outcomes: dict[str, str]) -> list[str]:
    machines, tally = count(len(fleet.states), "machine"), Counter(outcomes.values())
    stored = list_briefly(f"{tally[outcome]:,} {word}" for outcome, word in _STORED.items() if tally[outcome])
    if outcomes:
        lines = [f"Read the states of {machines}: {stored or 'none stored'}."]
    else:
        lines = [
            f"Would put {machines} into the inventory: {list_briefly((each.machine for each in fleet.states), 10)}."
        ]
    for outcome, reason in _KEPT.items():
        if kept := [name for name, its in outcomes.items() if its == outcome]:
            lines.append(f"Left as before, since {reason}: {list_briefly(kept, 10)}.")
    oldest, newest = (pick(each.observed_at for each in fleet.states) for pick in (min, max))
    span = f" to {local_time(newest.isoformat())}" if newest - oldest >= timedelta(minutes=1) else ""
    return [*lines, f"The states date from {local_time(oldest.isoformat())}{span}."]


def _print_some(lines: Sequence[str]) -> None:
    more = [f"And {len(lines) - _MOST_LINES:,} more."] if len(lines) > _MOST_LINES else []
    for line in (*lines[:_MOST_LINES], *more):
        print(printable(line), file=sys.stderr)
