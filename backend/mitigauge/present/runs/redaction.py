"""Finds the kernel lines that were observed in some runs, so that no output about those runs quotes them."""

import uuid
from collections.abc import Sequence
from typing import Any

from sqlalchemy import CompoundSelect, func, select, union
from sqlalchemy.orm import Session

from mitigauge.base.config import config
from mitigauge.insight.states.kernel_lines import Redaction
from mitigauge.store.models.machines import Snapshot, StoredState
from mitigauge.store.models.runs import Job, Run, Trial, TrialState


def observed_states(run_ids: Sequence[uuid.UUID]) -> CompoundSelect[Any]:
    """Selects the ids of all states of these runs: in trials, in snapshots, and before and after jobs."""
    return union(
        select(TrialState.state_id).join(Trial).where(Trial.run_id.in_(run_ids)),
        select(Snapshot.state_id).join(Trial).where(Trial.run_id.in_(run_ids)),
        select(Job.state_before_id).where(Job.run_id.in_(run_ids)),
        select(Job.state_after_id).where(Job.run_id.in_(run_ids)),
    )


def redaction_for(db: Session, run_ids: Sequence[uuid.UUID]) -> Redaction:
    cmdline = StoredState.observed["cmdline"].astext
    cmdlines = db.scalars(select(cmdline).where(StoredState.id.in_(observed_states(run_ids))).distinct())
    settings = db.scalars(select(func.unnest(Run.settings)).where(Run.id.in_(run_ids)).distinct())
    return Redaction(filter(None, cmdlines), settings, next(iter(config().secret_keys), None))
