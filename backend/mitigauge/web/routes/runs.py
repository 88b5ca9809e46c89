"""Routes that start, follow, change and cancel runs."""

import uuid
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Response

from mitigauge.control.runs import leases
from mitigauge.control.runs.extensions.schemas import MoreRounds
from mitigauge.control.runs.extensions.service import extend_once
from mitigauge.control.runs.planning import plan_run
from mitigauge.control.runs.schemas import NewRun
from mitigauge.control.runs.starting import start_once
from mitigauge.insight.previews import service as previews
from mitigauge.insight.previews.extensions import ExtensionPreview, preview_extension
from mitigauge.insight.previews.schemas import RunPreview
from mitigauge.present.runs import alarms, documents
from mitigauge.present.runs.schemas import Alarm, LogView, Restoration, RunDetail, TrialView
from mitigauge.store.machines.service import get_machine
from mitigauge.store.runs import editing, lifecycle
from mitigauge.store.runs.schemas import Reason, RunChange
from mitigauge.web.dependencies import ActingRole, Admin, Db, Runner, may_read
from mitigauge.web.parameters import Limit

router = APIRouter(tags=["runs"], dependencies=[Depends(may_read)])
IdempotencyKey = Annotated[str | None, Header(description="The same request with the same key takes effect once.")]


@router.get("/alarms")
def list_alarms(db: Db) -> list[Alarm]:
    """Lists every machine that a run has weakened now, or that is overdue, lost or unrestored."""
    return alarms.alarms(db)


@router.post("/runs/estimate")
def estimate_run(body: NewRun, db: Db) -> RunPreview:
    """Checks a run as starting it would, and says what it would do to each machine. It starts nothing."""
    return previews.preview_run(db, plan_run(db, body))


@router.post("/runs", status_code=201)
def start_run(
    body: NewRun, db: Db, user: Runner, role: ActingRole, response: Response, idempotency_key: IdempotencyKey = None
) -> RunDetail:
    """Starts a run. A run that reboots or changes a machine needs an operator.

    While your run lasts, the same request returns that run again, with the header `Idempotent-Replayed: true`.
    """
    run, is_repeat = start_once(db, body, user, role, idempotency_key)
    if is_repeat:
        response.headers["Idempotent-Replayed"] = "true"
    return documents.run_detail(db, run)


@router.post("/runs/{run_id}/rounds/estimate")
def estimate_rounds(run_id: uuid.UUID, body: MoreRounds, db: Db) -> ExtensionPreview:
    """Says what adding rounds would do, and adds none. With an empty body, it previews the suggested number."""
    return preview_extension(db, lifecycle.get_run(db, run_id), body)


@router.post("/runs/{run_id}/rounds", status_code=201)
def add_rounds(
    run_id: uuid.UUID,
    body: MoreRounds,
    db: Db,
    user: Runner,
    role: ActingRole,
    response: Response,
    idempotency_key: IdempotencyKey = None,
) -> RunDetail:
    """Adds rounds to a finished run, whose tests then become stricter. It needs the role that starting the run does.

    While your rounds last, the same request adds nothing, and has the header `Idempotent-Replayed: true`.
    """
    run, is_repeat = extend_once(db, run_id, body, user, role, idempotency_key)
    if is_repeat:
        response.headers["Idempotent-Replayed"] = "true"
    return documents.run_detail(db, run)


@router.get("/runs/{run_id}")
def read_run(run_id: uuid.UUID, db: Db) -> RunDetail:
    return documents.run_detail(db, lifecycle.get_run(db, run_id))


@router.patch("/runs/{run_id}")
def change_run(run_id: uuid.UUID, body: RunChange, db: Db, user: Runner) -> RunDetail:
    return documents.run_detail(db, editing.change_run(db, run_id, body, user))


@router.post("/runs/{run_id}/cancel")
def cancel_run(run_id: uuid.UUID, db: Db, user: Runner) -> RunDetail:
    """Cancels a run. Any runner may cancel any run, since that only ever leads back to safety."""
    return documents.run_detail(db, lifecycle.cancel_run(db, run_id, user))


@router.get("/runs/{run_id}/log")
def read_log(run_id: uuid.UUID, db: Db, limit: Limit = 100) -> list[LogView]:
    """Returns the last lines of the run's log, the oldest first."""
    return documents.log_tail(db, lifecycle.get_run(db, run_id), limit)


@router.get("/runs/{run_id}/trials")
def list_trials(run_id: uuid.UUID, db: Db, baseline: str | None = None, repeats: bool = True) -> list[TrialView]:
    """Lists a run's trials. Without `repeats`, it gives only the first imported trial of each setting in each state."""
    return documents.trial_views(db, lifecycle.get_run(db, run_id), baseline, repeats)


@router.get("/runs/{run_id}/restorations")
def list_restorations(run_id: uuid.UUID, db: Db) -> list[Restoration]:
    """Lists each machine's state before its job and after it."""
    return documents.restorations(lifecycle.get_run(db, run_id))


@router.put("/runs/{run_id}/trials/{trial_id}/exclusion", status_code=204)
def exclude_trial(run_id: uuid.UUID, trial_id: uuid.UUID, body: Reason, db: Db, user: Runner) -> None:
    """Leaves a trial out of the comparisons, and records the reason."""
    editing.set_exclusion(db, run_id, trial_id, user, body.reason)


@router.delete("/runs/{run_id}/trials/{trial_id}/exclusion", status_code=204)
def include_trial(run_id: uuid.UUID, trial_id: uuid.UUID, db: Db, user: Runner) -> None:
    """Takes an excluded trial back into the comparisons."""
    editing.set_exclusion(db, run_id, trial_id, user, None)


@router.post("/machines/{machine_id}/release", status_code=204)
def release_machine(machine_id: int, body: Reason, db: Db, admin: Admin) -> None:
    """Frees a machine from an overdue, lost or unrestored job, and records that in the audit log."""
    leases.release_machine(db, get_machine(db, machine_id), admin, body.reason)
