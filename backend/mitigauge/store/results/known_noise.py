"""Finds the noise that a new run's cases had in their machines' latest runs. It is previewed, and frozen in the run."""

import json
import uuid
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Float, Text, cast, func, select, tuple_
from sqlalchemy.orm import Session

from mitigauge.stats.inputs.known_noise import FEWEST_KNOWN
from mitigauge.stats.intervals import NO_SCATTER
from mitigauge.store.database import Json
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.results import Result, Series, StoredExecution
from mitigauge.store.models.runs import Job, Run, Trial
from mitigauge.store.runs.writer import likeness
from mitigauge.store.visibility import NOT_DELETED
from mitigauge_core.protocol import Params, TrialMethod, WorkloadRequest

# A machine's latest jobs are searched, and each workload takes its noise from the latest few that have it.
_JOBS_SEARCHED, _JOBS_USED = 30, 3
_WORKLOAD, _METHOD = TypeAdapter(WorkloadRequest), TypeAdapter(TrialMethod)
# Noise across boots is not noise within one boot, and a host that is switched adds its own.
_SWITCHING = (Job.disrupts, Job.order["mechanism"].astext.is_not(None), Job.order["pairing"].astext.is_not(None))
_SLICED, _PINNED = (func.coalesce(StoredExecution.method[name].as_boolean(), False) for name in ("sliced", "pinned"))
_LENGTHS = StoredExecution.method["lengths"]


class Switched(NamedTuple):
    """Says how a job switches settings on its machine. Its fields after the first are those of `_SWITCHING`."""

    machine_id: int
    disrupts: bool
    boots: bool
    with_host: bool


class EarlierNoise(NamedTuple):
    likeness: uuid.UUID
    machine: str
    workload: str
    params: Params
    metric: str
    # The standard deviation of the logarithm of one round's ratio.
    deviation: float
    # Settings share their baseline's trials, so more settings add none.
    freedom: float


def earlier_noise(
    db: Session, switched: Collection[Switched], methods: Mapping[uuid.UUID, TrialMethod]
) -> list[EarlierNoise]:
    """Lists the noise of each primary case of the workloads. `methods` gives each one's method by its likeness.

    Only a workload with the same parameters counts, measured by the same method on the same machine.
    """
    return _noises(db, _like_executions(db, _like_jobs(db, switched), methods))


def known_noise_for(db: Session, run: Run) -> list[Json]:
    """Lists the earlier noise that the run borrows for the primary cases of its jobs."""
    if run.stopping == "screening":  # its noise is that of all its trials
        return []
    methods = {
        likeness(job.machine_id, _WORKLOAD.validate_python(workload)): _METHOD.validate_python(method)
        for job in run.jobs
        for workload, method in zip(job.order["workloads"], job.order["methods"], strict=True)
    }
    own = db.execute(select(Job.machine_id, *_SWITCHING).where(Job.run_id == run.id, Job.role == "measured"))
    found = earlier_noise(db, [Switched(*row) for row in own], methods)
    by_machine = Counter(each.machine for each in found)
    return [
        {name: getattr(each, name) for name in ("machine", "workload", "params", "metric", "deviation")}
        for each in found
        if by_machine[each.machine] >= FEWEST_KNOWN
    ]


def _like_jobs(db: Session, switched: Collection[Switched]) -> Sequence[uuid.UUID]:
    """Lists each machine's latest finished jobs that switched settings in the same way."""
    age = func.row_number().over(partition_by=Job.machine_id, order_by=Job.created_at.desc())
    earlier = (
        select(Job.id, age.label("age"))
        .join(Run)
        .where(
            Job.state == "finished",
            Job.role == "measured",
            tuple_(Job.machine_id, *_SWITCHING).in_(list(map(tuple, switched))),
        )
        .where(
            Run.kind == "measured", Run.baseline.is_not(None), Run.rounds > 1, Run.stopping != "screening", NOT_DELETED
        )
        .subquery()
    )
    return db.scalars(select(earlier.c.id).where(earlier.c.age <= _JOBS_SEARCHED)).all()


def _like_executions(db: Session, jobs: Sequence[uuid.UUID], methods: Mapping[uuid.UUID, TrialMethod]) -> list[int]:
    """Lists the executions that measured each workload by its method, in the latest jobs that have any."""
    found = db.execute(
        select(StoredExecution.likeness, _SLICED, _PINNED, _LENGTHS, Job.id, func.array_agg(StoredExecution.id))
        .join_from(StoredExecution, Trial)
        .join(Job, Job.id == Trial.job_id)
        .where(Job.id == func.any(list(jobs)), Trial.status == "finished", Trial.excluded_at.is_(None))
        .where(StoredExecution.likeness == func.any(list(methods)))
        .group_by(StoredExecution.likeness, _SLICED, _PINNED, _LENGTHS, Job.id)
        .order_by(Job.created_at.desc())
    )
    used: Counter[uuid.UUID | None] = Counter()
    executions: list[int] = []
    for key, sliced, pinned, lengths, _, own in found:
        if key and _is_like(methods[key], TrialMethod(sliced, pinned, lengths or {})) and used[key] < _JOBS_USED:
            used[key] += 1
            executions += own
    return executions


def _is_like(asked: TrialMethod, used: TrialMethod) -> bool:
    """The lengths of long blocks do not count, since a run sizes those as it goes."""
    same_lengths = asked.lengths == used.lengths or not asked.sliced
    return asked.sliced == used.sliced and asked.pinned in (None, used.pinned) and same_lengths


def _noises(db: Session, executions: Iterable[int]) -> list[EarlierNoise]:
    """Pools, for each case, the scatter of the rounds' ratios over all settings and jobs."""
    params, value = cast(Series.params, Text), func.ln(Result.mean, type_=Float)
    case = (StoredExecution.likeness, Series.machine_id, Series.workload, params.label("params"), Series.metric)
    is_baseline = Series.setting == Run.baseline
    of_baseline = func.max(value).filter(is_baseline).over(partition_by=(Trial.job_id, Trial.round, *case))
    ratios = (
        select(
            *case, Trial.job_id, Series.setting, is_baseline.label("is_baseline"), (value - of_baseline).label("log")
        )
        .join_from(Result, Series)
        .join_from(Result, StoredExecution)
        .join_from(Result, Trial)
        .join_from(Trial, Run)
        .where(Result.execution_id == func.any(list(executions)), Result.is_primary, Result.status == "ok")
        .where(Result.mean.between(1e-100, 1e100))
        .subquery()
    )
    names: list[Any] = list(ratios.c[:5])
    count = func.count(ratios.c.log)
    comparisons = (
        select(*names, ratios.c.job_id, (count - 1).label("freedom"), func.var_samp(ratios.c.log).label("variance"))
        .where(~ratios.c.is_baseline)
        .group_by(*names, ratios.c.job_id, ratios.c.setting)
        .having(count > 1)
        .subquery()
    )
    each = comparisons.c
    of_jobs = (
        select(
            *each[:5],
            func.max(each.freedom).label("freedom"),
            func.sum(each.freedom).label("weight"),
            func.sum(each.freedom * each.variance).label("squares"),
        )
        .group_by(*each[:6])
        .subquery()
    )
    job = of_jobs.c
    deviation = func.sqrt(func.sum(job.squares) / func.sum(job.weight))
    key = (Machine.name, job.workload, job.params, job.metric, job.likeness)
    pooled = select(*key, deviation, func.sum(job.freedom)).join_from(of_jobs, Machine, Machine.id == job.machine_id)
    rows = db.execute(pooled.group_by(*key).having(deviation > NO_SCATTER).order_by(*key))
    return [
        EarlierNoise(alike, machine, workload, json.loads(given), metric, float(f"{noise:.3g}"), float(freedom))
        for machine, workload, given, metric, alike, noise, freedom in rows
    ]
