"""Reads how a run's workloads were measured."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from mitigauge.stats.trial_methods import UsedMethod
from mitigauge.store.models.results import StoredExecution
from mitigauge.store.models.runs import FrozenSetting, Run, Trial
from mitigauge_core.protocol import Params


class WorkloadMethod(NamedTuple):
    workload: str
    params: Params
    used: UsedMethod
    lengths: Params


def methods_in(db: Session, run: Run, *only: ColumnElement[bool]) -> list[WorkloadMethod]:
    """Lists each workload once for every method by which an agent measured it. Files tell no method."""
    if not run.jobs:
        return []
    columns = (StoredExecution.workload, StoredExecution.params, StoredExecution.method)
    rows = db.execute(
        select(*columns)
        .join(Trial)
        .join(FrozenSetting)
        .where(Trial.run_id == run.id, StoredExecution.status == "finished", *only)
        .group_by(*columns)
        .order_by(func.min(StoredExecution.position), func.min(StoredExecution.id))
    )
    return [
        WorkloadMethod(workload, params, UsedMethod.of_execution(method, params), method["lengths"] if method else {})
        for workload, params, method in rows
    ]
