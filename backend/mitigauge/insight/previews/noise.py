"""Reads how noisy a plan's workloads were on its machine, when they were measured in the same way."""

import math
from collections import defaultdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.control.runs.durations import executed_by
from mitigauge.control.runs.plans import MachinePlan
from mitigauge.insight.analyses.service import analysis_of
from mitigauge.stats.case import CaseKey
from mitigauge.stats.model import Noise
from mitigauge.store.models.results import StoredExecution
from mitigauge.store.models.runs import Job, Run, Trial
from mitigauge.store.runs.writer import likeness
from mitigauge.store.visibility import NOT_DELETED
from mitigauge_core.workloads.parameters import identifying

_RUNS_CONSULTED = 5


def earlier_noise(db: Session, plan: MachinePlan) -> list[list[Noise]]:
    """Returns for each workload the noise of each of its primary cases. The list is empty where none is known."""
    return [_noise_of(db, plan, position) for position in range(len(plan.workloads))]


def _noise_of(db: Session, plan: MachinePlan, position: int) -> list[Noise]:
    workload, offer = plan.workloads[position], plan.offers[position]
    alike = (
        select(Job.run_id)
        .join(Trial, Trial.job_id == Job.id)
        .join(StoredExecution, StoredExecution.trial_id == Trial.id)
        .where(StoredExecution.likeness == likeness(plan.machine.id, workload), executed_by(plan.methods[position]))
        # Two boots differ by more than two processes do.
        .where(Job.state == "finished", Job.disrupts == plan.switchings.disrupts)
    )
    recent = select(Run).where(Run.id.in_(alike), NOT_DELETED).order_by(Run.created_at.desc()).limit(_RUNS_CONSULTED)
    params = {name: value for name, value in identifying(offer, workload.params).items() if name != offer.cases}
    seen: defaultdict[CaseKey, list[Noise]] = defaultdict(list)
    for run in db.scalars(recent):
        noisiest: dict[CaseKey, Noise] = {}
        for each in analysis_of(db, run).comparisons:
            is_alike = (each.machine, each.workload) == (plan.machine.name, workload.name)
            freedom = min(each.baseline_side.trials, each.setting_side.trials) - 1
            counts = is_alike and params.items() <= each.params.items() and each.primary and freedom
            if counts and each.noise and each.noise > noisiest.get(each.case_key, Noise(0, 0)).deviation:
                noisiest[each.case_key] = Noise(each.noise, freedom)
        for key, noise in noisiest.items():
            seen[key].append(noise)
    return list(map(_pooled, seen.values()))


def _pooled(noises: list[Noise]) -> Noise:
    freedom = sum(each.freedom for each in noises)
    return Noise(math.sqrt(sum(each.deviation**2 * each.freedom for each in noises) / freedom), freedom)
