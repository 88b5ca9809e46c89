"""Notices that a machine's own state has changed: the one that it has while no run holds it.

What a run does in between is never compared, so its boots and knobs raise no alert and set off no trigger.
"""

from dataclasses import asdict

from pydantic import TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.base.digests import content_id
from mitigauge.control.runs.dispatch import is_held
from mitigauge.control.schedules.triggers import note_change
from mitigauge.insight.states.changes import Change, Situation, changes_between
from mitigauge.store.alerts.outbox import raise_alert
from mitigauge.store.machines.service import store_state
from mitigauge.store.models.machines import Machine, StoredState
from mitigauge.store.models.runs import Job, Run
from mitigauge_core.protocol import State

_STATE = TypeAdapter(State)


def rests_in_new_state(db: Session, machine: Machine, state: State) -> bool:
    """Says whether an idle machine's state differs from the one on record.

    Ask before a poll leases a job, which then holds the machine.
    """
    is_new = machine.state_file_at is not None or machine.resting_state_id != content_id(asdict(state))
    return is_new and not is_held(db, machine)


def record_resting_state(db: Session, machine: Machine, state: State) -> None:
    """Stores an idle machine's state. A change raises an alert, and an update sets off the waiting schedules."""
    # A state file says less than an agent, so the agent's first state would always seem to be a change.
    is_comparable = machine.resting_state_id and machine.state_file_at is None
    earlier = db.get(StoredState, machine.resting_state_id) if is_comparable else None
    machine.resting_state_id, machine.state_file_at = store_state(db, state), None
    changes = _changes(earlier, state) if earlier else []
    if not changes or _is_left_by_a_run(db, machine, state):
        return
    title = f"State changed outside a run: {machine.name}"
    raise_alert(db, "state-changed", title, (each.text for each in changes), f"/machines/{machine.id}")
    if updates := [each.text for each in changes if each.kind in ("kernel", "microcode")]:
        note_change(db, machine, ", ".join(updates))


def _changes(earlier: StoredState, state: State) -> list[Change]:
    return changes_between(_situation(_STATE.validate_python(earlier.observed)), _situation(state))


def _situation(state: State) -> Situation:
    versions = {"kernel": state.kernel, "microcode": state.microcode}
    return Situation({name: version for name, version in versions.items() if version}, state)


def _is_left_by_a_run(db: Session, machine: Machine, state: State) -> bool:
    """Says whether the last job explains this state.

    A machine that an admin released may still be as its job left it, or have just been put back.
    """
    ended = select(Job).where(Job.machine_id == machine.id, Job.started_at.is_not(None), Job.ended_at.is_not(None))
    job = db.scalar(ended.join(Job.run).where(Run.kind == "measured").order_by(Job.ended_at.desc()).limit(1))
    if job is None or job.state != "released":
        return False
    return any(each and not _changes(each, state) for each in (job.state_before, job.state_after))
