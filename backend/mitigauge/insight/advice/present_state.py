"""Finds what a machine runs now, and what taking a setting would change about that."""

from dataclasses import replace

from pydantic import TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.base.spelling import list_briefly
from mitigauge.control.settings.names import AS_IS
from mitigauge.insight.advice.measured import MeasuredSetting
from mitigauge.insight.states.differences import Observed, summary_of
from mitigauge.store.models.machines import Machine, StoredState
from mitigauge.store.models.runs import Run, Trial
from mitigauge_core.protocol import State
from mitigauge_core.settings.arguments import mitigation_arguments, spell

_STATE = TypeAdapter(State)


def present_state(db: Session, run: Run, name: str, settings: list[MeasuredSetting]) -> State | None:
    """Gives the machine's state as its agent last saw it outside a run.

    With no agent, it is the state of newer results, or else of this run's `as-is`.
    """
    machine = db.scalars(select(Machine).filter_by(name=name)).one()
    state_id = machine.resting_state_id
    of_this_run = select(Trial.id).filter_by(run_id=run.id, snapshot_id=machine.snapshot_id).limit(1)
    if state_id is None and machine.snapshot and db.scalar(of_this_run) is None:
        measured_with_it = select(Trial.run_id).filter_by(snapshot_id=machine.snapshot_id)
        # A run of several settings does not show which of them the machine was left in.
        lone = select(Run.id).where(Run.id.in_(measured_with_it), Run.baseline.is_(None)).limit(1)
        state_id = machine.snapshot.state_id if machine.last_seen_at or db.scalar(lone) else None
    if state_id:
        return _STATE.validate_python(db.get_one(StoredState, state_id).observed)
    return next((each.states[-1] for each in settings if each.name == AS_IS), None)


def changes_from(present: State, wanted: State) -> list[str]:
    """Describes how `wanted` differs from `present`, but not in kernel or microcode, which advice never changes."""
    had, has = (spell(mitigation_arguments(each.cmdline or "")) for each in (present, wanted))
    changes = []
    if present.cmdline is not None and wanted.cmdline is not None and had != has:
        changes.append(f"It now boots with {f'`{had}`' if had else 'no mitigation argument'}.")
    # Another kernel words its reports differently, and knows of other vulnerabilities.
    if present.kernel == wanted.kernel and (
        own := summary_of(Observed(replace(wanted, microcode=None)), Observed(present))
    ):
        changes.append(f"It would then have {list_briefly(own, most=6)}.")
    return changes
