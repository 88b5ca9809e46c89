"""Pools the newest observations of each machine that were made in its present state."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import datetime, timedelta

from sqlalchemy import Select, cast, func, select, true
from sqlalchemy.dialects.postgresql import JSONPATH
from sqlalchemy.orm import Session

from mitigauge.base.grouping import groups_of
from mitigauge.stats.estimates.load import load_of
from mitigauge.store.database import Json, now
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.rates import ObservedRates
from mitigauge_core.rates import GroupRates, Rates

MOST_DAYS = 30
USUAL_OBSERVATIONS = 7
_NAMES = [each.name for each in fields(Rates)]
_FIRST_GROUPS = "$.groups[0 to 5]"
_A_CONTAINER = '$.groups[*] ? (@.kind == "container")'


@dataclass(frozen=True)
class Observed:
    seconds: float
    newest_at: datetime
    rates: Rates
    runs_containers: bool


def mean_rates(weighted: Sequence[tuple[float, Rates]]) -> Rates:
    """Gives the weighted mean of each rate, over those that have it."""

    def mean(name: str) -> float | None:
        own = [(weight, rate) for weight, each in weighted if (rate := getattr(each, name)) is not None]
        total = sum(weight for weight, _ in own)
        return sum(weight * rate for weight, rate in own) / total if total else None

    return weighted[0][1] if len(weighted) == 1 else Rates(*map(mean, _NAMES))


def observed_by_machine(db: Session, machine_ids: Collection[int], most: int) -> dict[int, Observed]:
    """Pools up to `most` observations of each machine. Those that lack a count are used only if all do."""
    newest = _newest(most).lateral()
    counted = newest.c.observation
    rows = db.execute(
        select(Machine.id, newest.c.ended_at, counted["seconds"], counted["rates"])
        .add_columns(func.jsonb_path_exists(counted, cast(_A_CONTAINER, JSONPATH)))
        .join(newest, true())
        .where(Machine.id == func.any(list(machine_ids)))
    )
    found = {}
    for own in groups_of(rows, lambda row: row[0]):
        parts = [(seconds, Rates(**rates)) for _, _, seconds, rates, _ in own]
        parts = [each for each in parts if load_of(each[1])] or parts
        newest_at, runs_containers = max(row[1] for row in own), any(row[4] for row in own)
        found[own[0][0]] = Observed(sum(each for each, _ in parts), newest_at, mean_rates(parts), runs_containers)
    return found


def busiest_groups(db: Session, machine_ids: Collection[int]) -> dict[int, list[GroupRates]]:
    """Gives the services and containers that entered the kernel most in each machine's newest observation."""
    newest = _newest(1).lateral()
    rows = db.execute(
        select(Machine.id, func.jsonb_path_query_array(newest.c.observation, cast(_FIRST_GROUPS, JSONPATH)))
        .join(newest, true())
        .where(Machine.id == func.any(list(machine_ids)))
    )
    return {
        machine_id: [GroupRates(each["name"], each["kind"], Rates(**each["rates"])) for each in groups]
        for machine_id, groups in rows
    }


def _newest(most: int) -> Select[datetime, Json]:
    """Rates depend on the mitigations in force, so observations in another state do not count."""
    return (
        select(ObservedRates.ended_at, ObservedRates.observation)
        .where(ObservedRates.machine_id == Machine.id, ObservedRates.state_id == Machine.resting_state_id)
        .where(ObservedRates.ended_at > now() - timedelta(days=MOST_DAYS))
        .order_by(ObservedRates.ended_at.desc())
        .limit(most)
    )
