"""Finds what changed from one point of a track to the next."""

import uuid
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.base.grouping import groups_of
from mitigauge.insight.states.changes import Change, Situation, changes_between
from mitigauge.store.models.machines import StoredState
from mitigauge_core.protocol import Params, State

_STATE = TypeAdapter(State)
# In dated rows, these parameters are circumstances that change over time.
_VERSION_COLUMNS = ("kernel", "microcode")
States = dict[uuid.UUID | None, State]


def load_states(db: Session, ids: Iterable[uuid.UUID | None]) -> States:
    rows = db.execute(select(StoredState.id, StoredState.observed).where(StoredState.id.in_(set(ids) - {None})))
    return {row.id: _STATE.validate_python(row.observed) for row in rows}


def changes_along(points: Sequence[Any], states: States) -> dict[int, list[Change]]:
    """Lists the changes by the index of the point that first shows them. A point that observed nothing hides none."""
    found = {}
    known, known_state = Situation({}, None), None
    for index, point in enumerate(points):
        if point.state_id in (None, known_state) and point.circumstances.items() <= known.circumstances.items():
            continue
        present = Situation({**known.circumstances, **point.circumstances}, states.get(point.state_id, known.state))
        if changes := changes_between(known, present):
            found[index] = changes
        known, known_state = present, point.state_id or known_state
    return found


def without_versions(params: Params) -> Params:
    """Removes the parameters that give a kernel's or a microcode's version.

    A value with no digit, such as kernel=triad, is no version.
    """
    return {
        name: value
        for name, value in params.items()
        if name.casefold() not in _VERSION_COLUMNS or not any(map(str.isdigit, str(value)))
    }


def datable(points: Sequence[Any]) -> Sequence[Any]:
    """Picks the points that have a date, or all if none has. Undated imports can be ordered only among themselves."""
    return [each for each in points if each.is_dated] or points


def one_per_run(points: Sequence[Any]) -> list[Any]:
    """Keeps the median point where several instances of a machine were in one run. An import's days stay apart."""
    kept = []
    for own in groups_of(points, lambda each: each.run_id):
        if len({each.track_id for each in own}) == 1:
            kept += own
            continue
        for alike in groups_of(own, lambda each: each.measured_at.date()):
            kept.append(sorted(alike, key=lambda each: each.value)[(len(alike) - 1) // 2])
    return sorted(kept, key=lambda each: each.measured_at)
