"""Saves, pauses, resumes and shows schedules. Whoever saves one owns it, so nobody acts with another's rights."""

from sqlalchemy import delete, exists, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session, joinedload

from mitigauge.base.errors import Conflict, Forbidden, NotFound, UserError
from mitigauge.base.time_zones import zone_named
from mitigauge.control.observations.listing import progress_of
from mitigauge.control.observations.schemas import NewObservation
from mitigauge.control.runs.schemas import NewRun
from mitigauge.control.schedules import cron, firing
from mitigauge.control.schedules.requests import request_of, require_startable
from mitigauge.control.schedules.schemas import FiringView, ScheduleDefinition, ScheduleView, Times
from mitigauge.store.accounts.audit import audit
from mitigauge.store.accounts.makers import api_token_behind
from mitigauge.store.accounts.pauses import record_pause, why_paused
from mitigauge.store.database import now
from mitigauge.store.models.accounts import Role, Token, User
from mitigauge.store.models.schedules import Firing, Schedule, Trigger

_TIMES_SHOWN = 3


def get_schedule(db: Session, schedule_id: int, *, lock: bool = False) -> Schedule:
    schedule = db.get(Schedule, schedule_id, with_for_update={"key_share": True} if lock else None)
    if schedule is None:
        raise NotFound(f"There is no schedule {schedule_id}.")
    return schedule


def own_schedule(db: Session, schedule_id: int, user: User, role: Role) -> Schedule:
    """Returns the schedule, locked, if the user is its owner or an admin."""
    schedule = get_schedule(db, schedule_id, lock=True)
    if schedule.owner_id != user.id and role != "admin":
        raise Forbidden(f"This needs the schedule's owner, {schedule.owner.name}, or an admin.")
    return schedule


def save_schedule(
    db: Session, schedule: Schedule | None, given: ScheduleDefinition, user: User, role: Role, credential: Token
) -> Schedule:
    if not given.cron and not given.on_change:
        raise UserError("Say when it fires: at the times of a cron expression, on a change, or both.")
    zone_named(given.time_zone)
    due_at = cron.next_time(given.cron, given.time_zone, now()) if given.cron else None
    require_startable(db, given.request, role)

    action = "schedule.change" if schedule else "schedule.create"
    schedule = schedule or Schedule(paused=False)
    if (schedule.cron, schedule.time_zone) != (given.cron, given.time_zone) and not schedule.paused:
        schedule.due_at = due_at
    if schedule.on_change and not given.on_change:
        _forget_triggers(db, schedule)
    schedule.name, schedule.request = given.name, given.request.model_dump(mode="json")
    schedule.observes = given.observation is not None
    schedule.cron, schedule.time_zone, schedule.on_change = given.cron, given.time_zone, given.on_change
    _give(db, schedule, user, credential)
    db.add(schedule)
    try:
        db.flush()
    except IntegrityError:
        raise Conflict(f"There is already a schedule called {given.name}.") from None
    audit(db, user, action, schedule=schedule.name, definition=given.model_dump_json(exclude_defaults=True))
    return schedule


def pause(db: Session, schedule: Schedule, user: User) -> None:
    if not schedule.paused:
        schedule.paused, schedule.due_at = True, None
        record_pause(db, schedule, user)


def resume(db: Session, schedule: Schedule, user: User, role: Role) -> None:
    """Makes a paused schedule active again. It does not make up for the times and changes that it missed."""
    if schedule.ownerless:
        raise Conflict(f"{schedule.ownerless} Take the schedule over, which also resumes it.")
    if schedule.paused:
        require_startable(db, request_of(schedule), role)
        _forget_triggers(db, schedule)
        schedule.paused = False
        schedule.due_at = cron.next_time(schedule.cron, schedule.time_zone, now()) if schedule.cron else None
        audit(db, user, "schedule.resume", schedule=schedule.name)


def take_over(db: Session, schedule_id: int, user: User, role: Role, credential: Token) -> Schedule:
    """Makes the user its owner. One that was paused for want of an owner is resumed."""
    schedule = get_schedule(db, schedule_id, lock=True)
    was_ownerless, previous = schedule.ownerless, schedule.owner.name
    if not was_ownerless:
        own_schedule(db, schedule_id, user, role)
    require_startable(db, request_of(schedule), role)
    _give(db, schedule, user, credential)
    audit(db, user, "schedule.take-over", schedule=schedule.name, previous_owner=previous)
    if was_ownerless:
        resume(db, schedule, user, role)
    return schedule


def fire_now(db: Session, schedule: Schedule, user: User, role: Role) -> FiringView:
    if run := firing.live_run(db, schedule):
        raise Conflict(f"Its last run, {run.id}, is still {run.state}. Wait for it, or cancel it.")
    return _firing_view(db, firing.start(db, schedule, user, role, f"Started by {user.name}"))


def delete_schedule(db: Session, schedule: Schedule, user: User) -> None:
    audit(db, user, "schedule.delete", schedule=schedule.name)
    db.delete(schedule)


def coming_times(expression: str, time_zone: str) -> Times:
    times = [now()]
    for _ in range(_TIMES_SHOWN):
        times.append(cron.next_time(expression, time_zone, times[-1]))
    return Times(in_words=cron.in_words(expression), times=times[1:])


def schedule_views(db: Session) -> list[ScheduleView]:
    return [schedule_view(db, each) for each in db.scalars(select(Schedule).order_by(Schedule.name)).all()]


def schedule_view(db: Session, schedule: Schedule) -> ScheduleView:
    is_due = db.scalar(select(exists().where(Schedule.id == schedule.id, firing.is_due())))
    in_the_way = firing.live_run(db, schedule) if is_due else None
    last, request = firing.last_firing(db, schedule), request_of(schedule)
    return ScheduleView(
        id=schedule.id,
        name=schedule.name,
        owner=schedule.owner.name,
        run=request if isinstance(request, NewRun) else None,
        observation=request if isinstance(request, NewObservation) else None,
        cron=schedule.cron,
        cron_in_words=cron.in_words(schedule.cron) if schedule.cron else None,
        time_zone=schedule.time_zone,
        on_change=schedule.on_change,
        paused=schedule.paused,
        why_paused=why_paused(db, schedule),
        ownerless=schedule.ownerless,
        due_at=schedule.due_at,
        waits_for_run=in_the_way.id if in_the_way else None,
        last_firing=_firing_view(db, last) if last else None,
    )


def firing_views(db: Session, schedule: Schedule, limit: int) -> list[FiringView]:
    own = select(Firing).filter_by(schedule_id=schedule.id).options(joinedload(Firing.run))
    return [_firing_view(db, each) for each in db.scalars(own.order_by(Firing.id.desc()).limit(limit))]


def _give(db: Session, schedule: Schedule, user: User, credential: Token) -> None:
    """Makes the user the schedule's owner, and ties it to the API token that they are using, if any."""
    token = api_token_behind(db, credential)
    schedule.owner, schedule.scope, schedule.ownerless = user, credential.scope, None
    schedule.token_ids = [token.id] if token else []


def _forget_triggers(db: Session, schedule: Schedule) -> None:
    db.execute(delete(Trigger).filter_by(schedule_id=schedule.id))


def _firing_view(db: Session, fired: Firing) -> FiringView:
    run_id, state = (fired.run.id, fired.run.state) if fired.run and not fired.run.deleted_at else (None, None)
    return FiringView(
        at=fired.at,
        reason=fired.reason,
        run_id=run_id,
        run_state=state,
        observation_id=fired.observation_id,
        observation=progress_of(db, fired.observation_id) if fired.observation_id else None,
        problem=fired.problem,
    )
