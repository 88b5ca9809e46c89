"""Routes for schedules, which repeat a run or an observation at set times or after a change to a machine."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from mitigauge.control.schedules import service
from mitigauge.control.schedules.schemas import FiringView, ScheduleDefinition, ScheduleView, Times
from mitigauge.web.dependencies import ActingRole, Credential, Db, Runner, may_read
from mitigauge.web.parameters import Limit

router = APIRouter(tags=["schedules"], dependencies=[Depends(may_read)])
Short = Annotated[str, Query(max_length=200)]


@router.get("/schedules")
def list_schedules(db: Db) -> list[ScheduleView]:
    return service.schedule_views(db)


@router.get("/schedule-times")
def read_schedule_times(cron: Short, time_zone: Short = "UTC") -> Times:
    """Says in words what a cron expression means, and when it is next due."""
    return service.coming_times(cron, time_zone)


@router.post("/schedules", status_code=201)
def add_schedule(body: ScheduleDefinition, db: Db, user: Runner, role: ActingRole, token: Credential) -> ScheduleView:
    """Saves a schedule. You must be allowed to start its run now.

    It is paused when you lose that right, or when the API token that made it ends.
    """
    return service.schedule_view(db, service.save_schedule(db, None, body, user, role, token))


@router.put("/schedules/{schedule_id}")
def replace_schedule(
    schedule_id: int, body: ScheduleDefinition, db: Db, user: Runner, role: ActingRole, token: Credential
) -> ScheduleView:
    """Replaces a schedule. Only its owner may do so, or an admin, who then becomes its owner."""
    schedule = service.own_schedule(db, schedule_id, user, role)
    return service.schedule_view(db, service.save_schedule(db, schedule, body, user, role, token))


@router.delete("/schedules/{schedule_id}", status_code=204)
def delete_schedule(schedule_id: int, db: Db, user: Runner, role: ActingRole) -> None:
    """Deletes a schedule. Only its owner or an admin may. Its runs stay, and one that is under way goes on."""
    service.delete_schedule(db, service.own_schedule(db, schedule_id, user, role), user)


@router.post("/schedules/{schedule_id}/pause", status_code=204)
def pause_schedule(schedule_id: int, db: Db, user: Runner) -> None:
    """Pauses a schedule. Any runner may pause any schedule, just as they may cancel any run."""
    service.pause(db, service.get_schedule(db, schedule_id, lock=True), user)


@router.post("/schedules/{schedule_id}/resume", status_code=204)
def resume_schedule(schedule_id: int, db: Db, user: Runner, role: ActingRole) -> None:
    """Resumes a paused schedule. Only its owner or an admin may."""
    service.resume(db, service.own_schedule(db, schedule_id, user, role), user, role)


@router.post("/schedules/{schedule_id}/take-over")
def take_over_schedule(schedule_id: int, db: Db, user: Runner, role: ActingRole, token: Credential) -> ScheduleView:
    """Makes you the schedule's owner. You must be allowed to start its run.

    If it is `ownerless`, it is also resumed. If it is not, only its owner or an admin may take it over.
    """
    return service.schedule_view(db, service.take_over(db, schedule_id, user, role, token))


@router.get("/schedules/{schedule_id}/firings")
def list_firings(schedule_id: int, db: Db, limit: Limit = 50) -> list[FiringView]:
    """Lists when the schedule fired and why, the newest first."""
    return service.firing_views(db, service.get_schedule(db, schedule_id), limit)


@router.post("/schedules/{schedule_id}/firings", status_code=201)
def fire_schedule(schedule_id: int, db: Db, user: Runner, role: ActingRole) -> FiringView:
    """Starts the schedule's run or observation now, with your rights. Only its owner or an admin may."""
    return service.fire_now(db, service.own_schedule(db, schedule_id, user, role), user, role)
