"""Decides which of a search's shifts are news, and raises their alerts."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from mitigauge.base.grouping import groups_of
from mitigauge.insight.answers.phrases import cost_shift
from mitigauge.store.alerts.outbox import raise_alert
from mitigauge.store.database import now
from mitigauge.store.models.history import Point, StoredShift, Track
from mitigauge.store.models.machines import Machine

# A history that ended before this, as most imported ones did, holds no news.
_RECENT = timedelta(days=7)
Shift = Mapping[Any, Any]


def clear_cost_shifts(db: Session, tracks: ColumnElement[bool]) -> Sequence[Shift]:
    """Lists the clear shifts of costs, oldest first. Tentative ones are too often wrong to alert anyone of."""
    query = select(StoredShift.__table__, *(each for each in Track.__table__.c if each.name != "id")).join(Track)
    query = query.where(tracks, Track.against.is_not(None), StoredShift.is_clear)
    return db.execute(query.order_by(StoredShift.measured_at, StoredShift.track_id)).mappings().all()


def alert_of_new_shifts(db: Session, before: Sequence[Shift], after: Sequence[Shift]) -> None:
    """Raises one alert for the new shifts of each machine and workload that begin in one run."""
    standing, known = {_place(each) for each in after}, {_place(each) for each in before}
    # Later runs may move a shift's start a little. It is still the same shift.
    moved = {_course(each) for each in before if _place(each) not in standing}
    latest = {each["track_id"]: each for each in after}.values()
    new = [each for each in latest if _place(each) not in known and _course(each) not in moved and _is_recent(db, each)]
    for event in groups_of(new, lambda each: (each["machine_id"], each["workload"], each["run_id"])):
        first = event[0]
        machine = db.get_one(Machine, first["machine_id"])
        causes = dict.fromkeys(cause for each in event for cause in each["causes"])
        lines = [
            f"Since {first['measured_at']:%Y-%m-%d}. What changed then: {'; '.join(causes) or 'nothing observed'}.",
            *map(_describe, event),
        ]
        title = f"Cost shifted: {first['workload']} on {machine.name}"
        same_run = first["earlier_run_id"] == first["run_id"]
        path = f"/runs/{first['run_id']}" if same_run else f"/compare?a={first['earlier_run_id']}&b={first['run_id']}"
        raise_alert(db, "cost-shift", title, lines, path, key=f"{machine.id} {first['run_id']} {first['workload']}")


def _place(shift: Shift) -> tuple[object, ...]:
    return shift["track_id"], shift["run_id"], shift["measured_at"]


def _course(shift: Shift) -> tuple[object, ...]:
    return shift["track_id"], shift["after"] > shift["before"]


def _is_recent(db: Session, shift: Shift) -> bool:
    newest = db.scalars(select(func.max(Point.measured_at)).where(Point.track_id == shift["track_id"])).one()
    return now() - newest < _RECENT


def _describe(shift: Shift) -> str:
    params = ", ".join(f"{name}={value}" for name, value in sorted(shift["params"].items()))
    case = f"{shift['metric']} ({params})" if params else shift["metric"]
    return f"{case}: {cost_shift(shift['setting'], shift['against'], shift['before'], shift['after'])}."
