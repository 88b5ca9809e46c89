"""Pools the newest observations of each machine that were made in its present state."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Select, cast, func, select, true
from sqlalchemy.dialects.postgresql import JSONPATH
from sqlalchemy.orm import Session

from mitigauge.base.grouping import groups_of
from mitigauge.stats.estimates.load import entries_per_second, load_of
from mitigauge.store.database import Json, now
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.rates import ObservedRates
from mitigauge_core.rates import GroupRates, Rates

MOST_DAYS = 30
USUAL_OBSERVATIONS = 7
_ERRORS_IN_8_OF_10 = 1.28
_NAMES = [each.name for each in fields(Rates)]
_FIRST_GROUPS = "$.groups[0 to 5]"
_A_CONTAINER = '$.groups[*] ? (@.kind == "container")'


@dataclass(frozen=True)
class Observed:
    seconds: float
    newest_at: datetime
    rates: Rates
    runs_containers: bool
    # System calls are counted in short windows. This is the standard error of their rate, in calls a second.
    syscalls_error: float

    @property
    def doubt(self) -> float:
        """Returns the share by which its rate of entries may be off."""
        return _ERRORS_IN_8_OF_10 * self.syscalls_error / (entries_per_second(self.rates) or 1)


class _Part(NamedTuple):
    machine_id: int
    ended_at: datetime
    seconds: float
    rates: Rates
    sampling_error: float | None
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
        select(Machine.id, newest.c.ended_at, counted["seconds"], counted["rates"], counted["sampling_error"])
        .add_columns(func.jsonb_path_exists(counted, cast(_A_CONTAINER, JSONPATH)))
        .join(newest, true())
        .where(Machine.id == func.any(list(machine_ids)))
    )
    parts = (_Part(row[0], row[1], row[2], Rates(**row[3]), row[4], row[5]) for row in rows)
    return {own[0].machine_id: _pooled(own) for own in groups_of(parts, lambda each: each.machine_id)}


def _pooled(parts: Sequence[_Part]) -> Observed:
    used = [each for each in parts if load_of(each.rates)] or parts
    seconds = sum(each.seconds for each in used)
    # An observation with too few windows to tell its error may be wholly wrong.
    errors = (
        each.seconds * (each.rates.syscalls or 0) * (1 if each.sampling_error is None else each.sampling_error)
        for each in used
    )
    return Observed(
        seconds,
        max(each.ended_at for each in used),
        mean_rates([(each.seconds, each.rates) for each in used]),
        any(each.runs_containers for each in parts),
        math.hypot(*errors) / seconds if seconds else 0,
    )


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
