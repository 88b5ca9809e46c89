"""Turns a schedule that is due into a run or an observation.

A schedule has at most one live run. However often it comes due during that run, or while the service is away, it fires
only once afterwards.
"""

import logging
from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import ColumnElement, delete, exists, or_, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from mitigauge.base.config import config
from mitigauge.base.errors import Forbidden, UserError, first_line
from mitigauge.base.plain_text import on_one_line
from mitigauge.base.spelling import list_briefly
from mitigauge.base.time_zones import zone_named
from mitigauge.control.observations.starting import plan_observation, start_observation
from mitigauge.control.runs.planning import plan_run
from mitigauge.control.runs.schemas import NewRun
from mitigauge.control.runs.service import start_run
from mitigauge.control.schedules.cron import next_time
from mitigauge.control.schedules.ownership import disown, refusal_of_owner, role_of, why_rights_ended
from mitigauge.control.schedules.requests import request_of
from mitigauge.control.schedules.triggers import covers
from mitigauge.store.accounts.audit import audit
from mitigauge.store.accounts.roles import require_role
from mitigauge.store.alerts.outbox import raise_alert
from mitigauge.store.database import now
from mitigauge.store.machines.schemas import Upgrade
from mitigauge.store.machines.upgrades import upgrade_needed
from mitigauge.store.models.accounts import Role, User
from mitigauge.store.models.runs import WAITING, Job, Run
from mitigauge.store.models.schedules import Firing, Schedule, Trigger
from mitigauge.store.runs.lifecycle import fail_waiting_jobs
from mitigauge_core.control_characters import has_controls

logger = logging.getLogger(__name__)


def is_due() -> ColumnElement[bool]:
    return ~Schedule.paused & or_(Schedule.due_at <= now(), exists().where(Trigger.schedule_id == Schedule.id))


def live_run(db: Session, schedule: Schedule) -> Run | None:
    return db.scalar(select(Run).join(Firing).where(Firing.schedule_id == schedule.id, Run.finished_at.is_(None)))


def last_firing(db: Session, schedule: Schedule) -> Firing | None:
    return db.scalar(select(Firing).filter_by(schedule_id=schedule.id).order_by(Firing.id.desc()).limit(1))


def fire_if_due(db: Session, schedule_id: int) -> None:
    claim = select(Schedule).filter_by(id=schedule_id, paused=False).with_for_update(skip_locked=True, key_share=True)
    schedule = db.scalar(claim)
    if schedule is None:
        return
    if cause := why_rights_ended(db, schedule):
        disown(db, schedule, cause)
        return
    # Read under the lock, since another worker may have just fired it.
    triggers = db.scalars(select(Trigger).filter_by(schedule_id=schedule.id).order_by(Trigger.id)).all()
    came_due = schedule.due_at if schedule.due_at and schedule.due_at <= now() else None
    if not (came_due or triggers) or not _make_way(db, schedule):
        return
    db.execute(delete(Trigger).where(Trigger.id.in_([each.id for each in triggers])))
    changed = [each for each in triggers if covers(schedule, each.machine)]
    reasons = [f"{each.machine.name}: {each.change}" for each in changed]
    if came_due and schedule.cron:
        reasons.insert(0, f"Due at {came_due.astimezone(zone_named(schedule.time_zone)):%Y-%m-%d %H:%M %Z}")
        schedule.due_at = next_time(schedule.cron, schedule.time_zone, now())
    if reasons:
        _fire(db, schedule, "; ".join(reasons), None if came_due else {each.machine.name for each in changed})


def start(
    db: Session, schedule: Schedule, user: User, role: Role, reason: str, only: Collection[str] | None = None
) -> Firing:
    """Starts the schedule's run or observation, and records the firing. The schedule must be locked."""
    request, firing = request_of(schedule), Firing(schedule_id=schedule.id, reason=reason)
    if isinstance(request, NewRun):
        request.name = request.name or schedule.name
        if has_controls(request.name):  # an earlier release stored any name
            request.name = on_one_line(request.name) or None
        run = firing.run = start_run(db, plan_run(db, request, only), user, role)
        run.keeps_to_windows, run.tags = True, ["scheduled"]
        started = {"run": str(run.id)}
    else:
        require_role(role, "runner")
        observation = start_observation(db, plan_observation(db, request, only))
        firing.observation_id, started = observation.id, {"observation": str(observation.id)}
        for each in observation.left_out:
            firing.reason += f". Left out {list_briefly(each.machines)}: {each.reason.removesuffix('.')}"
    db.add(firing)
    audit(db, user, "schedule.fire", schedule=schedule.name, **started, reason=reason)
    db.flush()
    return firing


def _fire(db: Session, schedule: Schedule, reason: str, only: Collection[str] | None) -> None:
    """Starts the run, or records why it could not be started.

    A firing that fails is not tried again, since that would start the run at a time that nobody chose.
    """
    try:
        with db.begin_nested():
            start(db, schedule, schedule.owner, role_of(schedule), reason, only)
    except Forbidden as error:
        cause = refusal_of_owner(schedule, error)
        db.add(Firing(schedule_id=schedule.id, reason=reason, problem=cause))
        disown(db, schedule, cause)
    except UserError as error:
        _record_failure(db, schedule, reason, str(error))
    except OperationalError:
        raise  # the next tick tries again
    except Exception as error:
        logger.exception("Schedule %d could not fire", schedule.id)
        _record_failure(db, schedule, reason, first_line(error))


def _record_failure(db: Session, schedule: Schedule, reason: str, problem: str) -> None:
    """Records a failed firing, and raises an alert unless the last one failed in the same way."""
    last = last_firing(db, schedule)
    db.add(Firing(schedule_id=schedule.id, reason=reason, problem=problem))
    if last is None or last.problem != problem:
        raise_alert(db, "run-failed", f"Schedule could not start: {schedule.name}", [reason, problem], "/schedules")


def _make_way(db: Session, schedule: Schedule) -> bool:
    """Says whether the schedule's last run has ended. If that run is abandoned, this ends it."""
    run = live_run(db, schedule)
    if run is None:
        return True
    if not _is_abandoned(run):
        return False
    if db.scalar(select(Run.id).filter_by(id=run.id).with_for_update(skip_locked=True, key_share=True)) is None:
        return False
    db.flush()
    db.expire_all()  # an agent may have come back before the lock was ours
    if not _is_abandoned(run):
        return False
    fail_waiting_jobs(db, run, {job: _why_given_up(job) for job in run.jobs if job.state in WAITING})
    return True


def _why_given_up(job: Job) -> str:
    upgrade = _upgrade_awaited(job)
    awaited = f"an upgrade. {upgrade.message}" if upgrade else "a silent agent."
    return f"The schedule came due again while this job still waited for {awaited}"


def _is_abandoned(run: Run) -> bool:
    """Says whether all that is left of the run waits for silent agents, or for upgrades that hold up other machines."""
    open_jobs = [job for job in run.jobs if job.ended_at is None]
    others_are_done = bool({job.machine_id for job in run.jobs} - {job.machine_id for job in open_jobs})
    return all(
        job.state in WAITING and (_awaits_silent_agent(job) or (others_are_done and _upgrade_awaited(job)))
        for job in open_jobs
    )


def _awaits_silent_agent(job: Job) -> bool:
    long_ago = now() - timedelta(seconds=config().lost_after_seconds)
    return any((each.machine.last_seen_at or long_ago) <= long_ago for each in (job, job.partner) if each)


def _upgrade_awaited(job: Job) -> Upgrade | None:
    return upgrade_needed(job.machine) or (upgrade_needed(job.partner.machine) if job.partner else None)
