"""Reads a run's results as flat rows, a few at a time."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Row, Select, select
from sqlalchemy.orm import Session

from mitigauge.store.models.machines import Machine
from mitigauge.store.models.results import Result, Series, StoredExecution
from mitigauge.store.models.runs import FrozenSetting, Run, Trial

AnyRow = Row[*tuple[Any, ...]]
# The conditions under which the statistics use a result.
IS_COUNTED = (Result.status == "ok", Trial.status == "finished", Trial.excluded_at.is_(None))
# It is small, since one row may hold a million samples or a megabyte of output.
_ROWS_AT_A_TIME = 16


def streamed(db: Session, query: Select[*tuple[Any, ...]]) -> Iterator[AnyRow]:
    with db.execute(query.execution_options(yield_per=_ROWS_AT_A_TIME)) as rows:
        yield from rows


def results_of(run: Run) -> Select[*tuple[Any, ...]]:
    """Selects a run's results in the order in which the comparisons take them, so that an import keeps that order."""
    return (
        select(Machine.name.label("machine"), FrozenSetting.name.label("setting"), Trial.round)
        .add_columns(Series.workload, Series.params, Series.metric, Series.unit, Series.better)
        .add_columns(Result.is_primary.label("primary"), Result.measured_at, Result.status, Result.problem)
        .add_columns(Result.samples, Result.n, Result.mean, Result.stddev, Result.resolution, Result.last_digit)
        .add_columns(Trial.status.label("trial_status"), Trial.problem.label("trial_problem"))
        .add_columns(Trial.excluded_at, Trial.exclusion_reason, StoredExecution.tool_version, StoredExecution.method)
        .join_from(Result, Series)
        .join_from(Result, Trial)
        .join_from(Trial, FrozenSetting)
        .join_from(FrozenSetting, Machine)
        .outerjoin_from(Result, StoredExecution, StoredExecution.id == Result.execution_id)
        .where(Trial.run_id == run.id)
        .order_by(FrozenSetting.position, FrozenSetting.machine_id, Trial.round, Result.id)
    )


def factor_levels(db: Session, run: Run) -> dict[str, dict[str, str]]:
    """Returns each setting's factor levels, as far as the plain formats can hold them.

    Those know only on and off, and one level for all machines, so other factors are left out.
    """
    seen: dict[str, dict[str, set[str]]] = {}
    frozen = select(FrozenSetting.name, FrozenSetting.factors).where(FrozenSetting.run_id == run.id)
    for setting, factors in db.execute(frozen.order_by(FrozenSetting.position)):
        for name, level in factors.items():
            seen.setdefault(setting, {}).setdefault(name.casefold(), set()).add(level.casefold())
    return {
        setting: {name: min(levels) for name, levels in factors.items() if levels in ({"on"}, {"off"})}
        for setting, factors in seen.items()
    }
