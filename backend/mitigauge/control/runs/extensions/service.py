"""Adds rounds to a finished run once, however often the request arrives, and adds their further stages."""

import logging
import uuid

from sqlalchemy.orm import Session

from mitigauge.base.digests import content_id
from mitigauge.base.errors import UserError, first_line
from mitigauge.control.runs.extensions.planning import (
    measuring_jobs,
    plan_extension,
    plan_rounds,
    reach_on,
    rounds_reported,
)
from mitigauge.control.runs.extensions.schemas import MoreRounds
from mitigauge.control.runs.jobs import add_jobs
from mitigauge.control.runs.plans import MachinePlan
from mitigauge.control.runs.service import require_may_start
from mitigauge.stats.stages.added_rounds import rounds_of_stage
from mitigauge.store.accounts.audit import audit
from mitigauge.store.models.accounts import Role, User
from mitigauge.store.models.runs import AS_NARROW_AS_ASKED, Job, Run
from mitigauge.store.runs.extensions import Extension, extensions_of, reopen
from mitigauge.store.runs.lifecycle import get_run

logger = logging.getLogger(__name__)
_UNPLANNED = "No further stage could be planned."


def extend_once(
    db: Session, run_id: uuid.UUID, asked: MoreRounds, user: User, role: Role, key: str | None
) -> tuple[Run, bool]:
    """Adds the rounds unless this request is a repeat. Returns the run, and whether an earlier request added them.

    With a key, a repeat is the same request with the same key. Without one, it is the same request while its rounds
    last.
    """
    run = get_run(db, run_id, lock=True)
    request, earlier = str(content_id(user.id, asked.model_dump())), extensions_of(run)
    hashed_key = str(content_id(key)) if key else None
    under_way = earlier[-1:] if run.finished_at is None and run.cancelled_at is None else []
    repeatable = [each for each in earlier if each.key == hashed_key] if key else under_way
    if any(each.request == request for each in repeatable):
        return run, True

    planned = plan_extension(db, run, asked)
    require_may_start(planned.plan, role)
    extension = Extension(
        request=request,
        key=hashed_key,
        until=asked.until,
        rounds=planned.rounds,
        first_job=len(run.jobs),
        earlier_rounds=run.rounds,
        earlier_stopping=run.stopping,
        earlier_end=run.finished_at,
    )
    reopen(run, extension)
    for plan in planned.plan.machines:
        _add(db, run, plan)
    machines = ", ".join(plan.machine.name for plan in planned.plan.machines)
    until = {"until": f"±{100 * asked.until:g}%"} if asked.until else {}
    details = {"machines": machines, "settings": ", ".join(run.settings), "rounds": str(planned.rounds), **until}
    audit(db, user, "run.extend", run=str(run.id), **details)
    db.flush()
    return run, False


def continue_extension(db: Session, ended: Job) -> None:
    """Adds a stage after the job that has `ended`, if rounds go on until the intervals are narrow and they are not.

    The run must be locked. A failure is noted on the job and not raised, so that its proof of restoration is stored.
    """
    job, run = ended.measuring_job, ended.run
    extension = extensions_of(run)[-1]
    if not extension.until or run.cancelled_at or any(each.state in ("unrestored", "released") for each in run.jobs):
        return
    if any(each.state != "finished" for each in (job, job.partner) if each):
        return
    db.flush()
    try:
        with db.begin_nested():
            conclusion = _next_stage(db, job, extension, extension.until)
    except Exception as error:
        if not isinstance(error, UserError):
            logger.exception("Run %s could not be carried on", run.id)
        conclusion, job.problem = _UNPLANNED, job.problem or f"{_UNPLANNED} {first_line(error)}"
    job.conclusion = conclusion


def _next_stage(db: Session, job: Job, extension: Extension, until: float) -> str:
    """Adds another stage if one is needed, and returns the conclusion for people to read. Only widths decide it."""
    if any(trial.status != "finished" for trial in job.trials):
        return "Not every trial of this stage finished, so no other follows."
    jobs = measuring_jobs(job.run, job.machine_id)
    reach, done = reach_on(db, job), rounds_reported(jobs)
    if reach is None:
        return "There is no interval that more rounds would narrow."
    finding = f"After {done} rounds the widest interval is ±{100 * reach:.2g}%"
    if reach <= until:
        return f"{finding}, {AS_NARROW_AS_ASKED}"
    before = rounds_reported(each for each in jobs if each.position < extension.first_job)
    left = before + extension.rounds - done
    if left < 1:
        return f"{finding}, not ±{100 * until:g}%, and no more rounds were allowed."
    plan = plan_rounds(db, jobs, min(rounds_of_stage(reach, until, done), left))
    _add(db, job.run, plan)
    return f"{finding}. {len(plan.trials)} more trials follow."


def _add(db: Session, run: Run, plan: MachinePlan) -> None:
    run.rounds = max(run.rounds or 0, rounds_reported(measuring_jobs(run, plan.machine.id)) + plan.rounds)
    add_jobs(db, run, plan, None)
