"""Starts a run once, however often its request arrives. A second run would reboot the machines again."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from mitigauge.base.digests import content_id
from mitigauge.base.errors import UserError
from mitigauge.control.runs.planning import plan_run
from mitigauge.control.runs.schemas import NewRun
from mitigauge.control.runs.service import start_run
from mitigauge.store.database import Json
from mitigauge.store.models.accounts import Role, User
from mitigauge.store.models.runs import Run
from mitigauge.store.runs.lifecycle import get_run
from mitigauge_core.control_characters import has_controls


def start_once(db: Session, request: NewRun, user: User, role: Role, key: str | None) -> tuple[Run, bool]:
    """Starts the run unless this request is a repeat. Returns the run, and whether an earlier request started it.

    With a key, a repeat is the same request with the same key. Without one, it is the same request while its run lasts.
    """
    if has_controls(request.name or ""):
        raise UserError("The name: it holds a control character.")
    asked = request.model_dump(mode="json")
    # Waits for the first attempt, which may still be under way.
    db.execute(select(func.pg_advisory_xact_lock(content_id(user.id, asked).int >> 66)))
    run_id = content_id(user.id, key, asked) if key else None
    earlier = db.get(Run, run_id) if run_id else _under_way(db, user, asked)
    if earlier:
        return get_run(db, earlier.id), True  # this raises if the run was deleted
    return start_run(db, plan_run(db, request), user, role, run_id), False


def _under_way(db: Session, user: User, asked: Json) -> Run | None:
    """Finds the user's open run of the same request.

    A schedule's does not count, since it waits for a window. Nor does one that is open again for added rounds.
    """
    live = select(Run).filter_by(created_by=user.id, finished_at=None, cancelled_at=None, keeps_to_windows=False)
    same = (Run.brief["request"] == asked, Run.stopping != "extended")
    return db.scalar(live.where(*same).order_by(Run.created_at.desc()).limit(1))
