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
    """What a cron expression means, and when it is next due."""
    return service.coming_times(cron, time_zone)


@router.post("/schedules", status_code=201)
def add_schedule(body: ScheduleDefinition, db: Db, user: Runner, role: ActingRole, token: Credential) -> ScheduleView:
    """You must be able to start its run now. It is paused when your API token or your right to do so ends."""
    return service.schedule_view(db, service.save_schedule(db, None, body, user, role, token))


@router.put("/schedules/{schedule_id}")
def replace_schedule(
    schedule_id: int, body: ScheduleDefinition, db: Db, user: Runner, role: ActingRole, token: Credential
) -> ScheduleView:
    """For its owner, or for an admin, who then owns it."""
    schedule = service.own_schedule(db, schedule_id, user, role)
    return service.schedule_view(db, service.save_schedule(db, schedule, body, user, role, token))


@router.delete("/schedules/{schedule_id}", status_code=204)
def delete_schedule(schedule_id: int, db: Db, user: Runner, role: ActingRole) -> None:
    """For its owner or an admin. Its runs stay, and a live one goes on."""
    service.delete_schedule(db, service.own_schedule(db, schedule_id, user, role), user)


@router.post("/schedules/{schedule_id}/pause", status_code=204)
def pause_schedule(schedule_id: int, db: Db, user: Runner) -> None:
    """Any runner may pause any schedule, as they may cancel any run."""
    service.pause(db, service.get_schedule(db, schedule_id, lock=True), user)


@router.post("/schedules/{schedule_id}/resume", status_code=204)
def resume_schedule(schedule_id: int, db: Db, user: Runner, role: ActingRole) -> None:
    """For its owner or an admin."""
    service.resume(db, service.own_schedule(db, schedule_id, user, role), user, role)


@router.post("/schedules/{schedule_id}/take-over")
def take_over_schedule(schedule_id: int, db: Db, user: Runner, role: ActingRole, token: Credential) -> ScheduleView:
    """Makes it yours. You must be able to start its run, and be its owner or an admin unless it is `ownerless`.

    An ownerless one is also resumed.
    """
    return service.schedule_view(db, service.take_over(db, schedule_id, user, role, token))


@router.get("/schedules/{schedule_id}/firings")
def list_firings(schedule_id: int, db: Db, limit: Limit = 50) -> list[FiringView]:
    """The newest first."""
    return service.firing_views(db, service.get_schedule(db, schedule_id), limit)


@router.post("/schedules/{schedule_id}/firings", status_code=201)
def fire_schedule(schedule_id: int, db: Db, user: Runner, role: ActingRole) -> FiringView:
    """Starts its run now, with your rights. For its owner or an admin."""
    return service.fire_now(db, service.own_schedule(db, schedule_id, user, role), user, role)
