from fastapi import APIRouter, Depends
from sqlalchemy import exists, func, select

from mitigauge.control.suites import service
from mitigauge.control.suites.schemas import SuiteDefinition, SuiteView
from mitigauge.store.accounts.roles import require_role
from mitigauge.store.models.schedules import Schedule
from mitigauge.web.dependencies import ActingRole, Db, Runner, may_read

router = APIRouter(prefix="/suites", tags=["suites"], dependencies=[Depends(may_read)])


@router.get("")
def list_suites(db: Db) -> list[SuiteView]:
    return list(service.all_suites(db).values())


@router.post("", status_code=201)
def save_suite(body: SuiteDefinition, db: Db, user: Runner) -> SuiteView:
    return service.save_suite(db, body, user)


@router.delete("/{name}", status_code=204)
def delete_suite(name: str, db: Db, user: Runner, role: ActingRole) -> None:
    """Runs keep the workloads that it had when they started. One that another's schedule names takes an operator."""
    naming = func.lower(Schedule.request["suite"].astext) == name.lower()
    if db.scalar(select(exists().where(naming, Schedule.owner_id != user.id))):
        # Or a runner could save another in its place, and so choose what runs with that owner's rights.
        require_role(role, "operator", "Deleting a suite that another's schedule runs")
    service.delete_suite(db, name, user)
