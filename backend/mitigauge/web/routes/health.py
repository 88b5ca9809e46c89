"""The open route that says whether the service can take work."""

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel
from sqlalchemy import select

from mitigauge import __version__
from mitigauge.base.config import config
from mitigauge.store.models.machines import Machine
from mitigauge.web.dependencies import Db

router = APIRouter(tags=["service"])


class Health(BaseModel):
    status: str
    version: str


@router.get("/health")
def health(request: Request, db: Db) -> Health:
    """Needs PostgreSQL but not Redis, without which runs still start and results are still stored."""
    awaited = config().await_machine
    last_seen_at = db.scalar(select(Machine.last_seen_at).where(Machine.name == awaited))
    if awaited and (last_seen_at is None or last_seen_at < request.app.state.started_at):
        raise HTTPException(503, f"Waiting for the agent of {awaited}.", headers={"Retry-After": "1"})
    return Health(status="ok", version=__version__)
