"""The route that says whether the service can take work. It needs no token."""

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel

from mitigauge import __version__
from mitigauge.web.dependencies import Db
from mitigauge.web.monitoring.readiness import awaited_machine

router = APIRouter(tags=["service"])


class Health(BaseModel):
    status: str
    version: str


@router.get("/health")
def health(request: Request, db: Db) -> Health:
    """Says whether the service can take work.

    That needs PostgreSQL but not Redis, without which runs still start and results are still stored.
    """
    if awaited := awaited_machine(db, request.app.state.started_at):
        raise HTTPException(503, f"Waiting for the agent of {awaited}.", headers={"Retry-After": "1"})
    return Health(status="ok", version=__version__)
