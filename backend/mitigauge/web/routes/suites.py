"""Routes for suites, which are named lists of workloads."""

from fastapi import APIRouter, Depends

from mitigauge.control.suites import service
from mitigauge.control.suites.rights import require_right_to_delete
from mitigauge.control.suites.schemas import SuiteDefinition, SuiteView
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
    """Deletes a saved suite. Runs that used it keep their workloads.

    If someone else's schedule runs the suite, only an operator or an admin may delete it.
    """
    require_right_to_delete(db, name, user, role)
    service.delete_suite(db, name, user)
