"""Finds the noise that a new run's cases had in their machines' latest runs, so that the run can freeze it."""

import json
import uuid
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Float, Text, cast, func, select
from sqlalchemy.orm import Session

from mitigauge.stats.inputs.known_noise import FEWEST_KNOWN
from mitigauge.stats.intervals import NO_SCATTER
from mitigauge.store.database import Json
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.results import Result, Series, StoredExecution
from mitigauge.store.models.runs import Job, Run, Trial
from mitigauge.store.runs.writer import likeness
from mitigauge.store.visibility import NOT_DELETED
from mitigauge_core.protocol import TrialMethod, WorkloadRequest

# A machine's latest jobs are searched, and each workload takes its noise from the latest few that have it.
_JOBS_SEARCHED, _JOBS_USED = 30, 3
_WORKLOAD, _METHOD = TypeAdapter(WorkloadRequest), TypeAdapter(TrialMethod)
# Noise across boots is not noise within one boot, and a host that is switched adds its own.
_SWITCHING = (Job.disrupts, Job.order["mechanism"].astext.is_not(None), Job.order["pairing"].astext.is_not(None))
_SLICED, _PINNED = (func.coalesce(StoredExecution.method[name].as_boolean(), False) for name in ("sliced", "pinned"))


def known_noise_for(db: Session, run: Run) -> list[Json]:
    """Lists the earlier noise of the primary cases that the run's jobs will measure.

    Only a workload with the same parameters counts, measured by the same method on the same machine.
    """
    if run.stopping == "screening":  # its noise is that of all its trials
        return []
    methods = {
        likeness(job.machine_id, _WORKLOAD.validate_python(workload)): _METHOD.validate_python(method)
        for job in run.jobs
        for workload, method in zip(job.order["workloads"], job.order["methods"], strict=True)
    }
    entries = _noises(db, _like_executions(db, _like_jobs(db, run), methods))
    by_machine = Counter(each["machine"] for each in entries)
    return [each for each in entries if by_machine[each["machine"]] >= FEWEST_KNOWN]


def _like_jobs(db: Session, run: Run) -> Sequence[uuid.UUID]:
    """Lists each machine's latest finished jobs that switched settings in the same way as the run does."""
    own = select(Job.machine_id, *_SWITCHING).where(Job.run_id == run.id, Job.role == "measured")
    age = func.row_number().over(partition_by=Job.machine_id, order_by=Job.created_at.desc())
    earlier = (
        select(Job.id, age.label("age"))
        .join(Run)
        .where(
            Job.state == "finished",
            Job.role == "measured",
            func.row(Job.machine_id, *_SWITCHING).in_(own.correlate(None)),
        )
        .where(
            Run.kind == "measured", Run.baseline.is_not(None), Run.rounds > 1, Run.stopping != "screening", NOT_DELETED
        )
        .subquery()
    )
    return db.scalars(select(earlier.c.id).where(earlier.c.age <= _JOBS_SEARCHED)).all()


def _like_executions(db: Session, jobs: Sequence[uuid.UUID], methods: dict[uuid.UUID, TrialMethod]) -> list[int]:
    """Lists the executions that measured each workload by its method, in the latest jobs that have any."""
    found = db.execute(
        select(StoredExecution.likeness, _SLICED, _PINNED, Job.id, func.array_agg(StoredExecution.id))
        .join_from(StoredExecution, Trial)
        .join(Job, Job.id == Trial.job_id)
        .where(Job.id == func.any(list(jobs)), Trial.status == "finished", Trial.excluded_at.is_(None))
        .where(StoredExecution.likeness == func.any(list(methods)))
        .group_by(StoredExecution.likeness, _SLICED, _PINNED, Job.id)
        .order_by(Job.created_at.desc())
    )
    used: Counter[uuid.UUID | None] = Counter()
    executions: list[int] = []
    for key, sliced, pinned, _, own in found:
        if key and methods[key].sliced == sliced and methods[key].pinned in (None, pinned) and used[key] < _JOBS_USED:
            used[key] += 1
            executions += own
    return executions


def _noises(db: Session, executions: Iterable[int]) -> list[Json]:
    """Pools, for each case, the scatter of the rounds' ratios over all settings and jobs."""
    params, value = cast(Series.params, Text), func.ln(Result.mean, type_=Float)
    case = (Series.machine_id, Series.workload, params.label("params"), Series.metric)
    is_baseline = Series.setting == Run.baseline
    of_baseline = func.max(value).filter(is_baseline).over(partition_by=(Trial.job_id, Trial.round, *case))
    ratios = (
        select(
            *case, Trial.job_id, Series.setting, is_baseline.label("is_baseline"), (value - of_baseline).label("log")
        )
        .join_from(Result, Series)
        .join_from(Result, Trial)
        .join_from(Trial, Run)
        .where(Result.execution_id == func.any(list(executions)), Result.is_primary, Result.status == "ok")
        .where(Result.mean.between(1e-100, 1e100))
        .subquery()
    )
    names: list[Any] = list(ratios.c[:4])
    count = func.count(ratios.c.log)
    comparisons = (
        select(*names, (count - 1).label("freedom"), func.var_samp(ratios.c.log).label("variance"))
        .where(~ratios.c.is_baseline)
        .group_by(*names, ratios.c.job_id, ratios.c.setting)
        .having(count > 1)
        .subquery()
    )
    each = comparisons.c
    deviation = func.sqrt(func.sum(each.freedom * each.variance) / func.sum(each.freedom))
    key = (Machine.name, each.workload, each.params, each.metric)
    pooled = select(*key, deviation).join_from(comparisons, Machine, Machine.id == each.machine_id)
    return [
        {
            "machine": machine,
            "workload": workload,
            "params": json.loads(given),
            "metric": metric,
            "deviation": float(f"{noise:.3g}"),
        }
        for machine, workload, given, metric, noise in db.execute(
            pooled.group_by(*key).having(deviation > NO_SCATTER).order_by(*key)
        )
    ]
