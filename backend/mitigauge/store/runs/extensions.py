"""Records each time that rounds were added to a finished run, and reopens the run for them."""

from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import delete
from sqlalchemy.orm import Session

from mitigauge.stats.model import Stopping
from mitigauge.store.models.runs import Job, Run


class Extension(BaseModel):
    # A digest of who asked for what, and the request's idempotency key. They tell a repeat from a new request.
    request: str
    key: str | None
    until: float | None
    # The most rounds that it may add on each machine.
    rounds: int
    # The position of its first job among the run's.
    first_job: int
    # These three are what the run had before.
    earlier_rounds: int | None
    earlier_stopping: Stopping
    earlier_end: datetime | None


def extensions_of(run: Run) -> list[Extension]:
    return [Extension.model_validate(each) for each in (run.brief or {}).get("extensions", [])]


def reopen(run: Run, extension: Extension) -> None:
    """Makes a finished run wait for the jobs of the extension. From now on its tests are stricter."""
    _keep(run, [*extensions_of(run), extension])
    run.stopping, run.state, run.finished_at = "extended", "queued", None
    run.revision += 1


def last_started_at(run: Run) -> datetime | None:
    """Returns when the run began or, if rounds were added, when the last of those began. It is None until then."""
    if not (extensions := extensions_of(run)):
        return run.started_at
    return min((job.started_at for job in run.jobs[extensions[-1].first_job :] if job.started_at), default=None)


def withdraw_unstarted(db: Session, run: Run) -> bool:
    """Takes back the latest extension if none of its jobs has started, and says whether it did.

    Nothing new has been seen then, so the run is again as it was.
    """
    extensions = extensions_of(run)
    if not extensions or last_started_at(run):
        return False
    last = extensions.pop()
    db.execute(delete(Job).where(Job.run_id == run.id, Job.position >= last.first_job))
    db.expire(run, ["jobs"])
    _keep(run, extensions)
    run.rounds, run.stopping, run.finished_at = last.earlier_rounds, last.earlier_stopping, last.earlier_end
    run.state = "finished"
    run.revision += 1
    return True


def _keep(run: Run, extensions: list[Extension]) -> None:
    run.brief = (run.brief or {}) | {"extensions": [each.model_dump(mode="json") for each in extensions]}
