"""Keeps the list of which machine has points of which workload. Every view of one machine starts from it."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, FromClause, Select, delete, func, select, true
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge.store.models.history import Point, StoredHolding, Track
from mitigauge.store.models.runs import Run


def newest_point(*only: ColumnElement[bool]) -> FromClause:
    """Selects each track's newest point. That takes one probe of the index, however long the track's history is."""
    newest_first = (each.desc() for each in (Point.is_dated, Point.measured_at, Point.run_id))
    own = select(Point).where(Point.track_id == Track.id, *only).order_by(*newest_first)
    return (
        own.with_only_columns(*(each for each in Point.__table__.c if each.name != "circumstances")).limit(1).lateral()
    )


def renew_holdings(db: Session, machine_ids: Sequence[int] | Select[int]) -> None:
    """Rebuilds the list for these machines. The caller must hold a lock that keeps others from doing the same."""
    point = newest_point()
    found = (
        select(
            Track.machine_id,
            Track.workload,
            func.bool_or(Track.params.has_key("query")).label("has_query"),
            func.bool_or(Track.against.is_not(None)).label("has_cost"),
            func.bool_and(Run.is_example).label("is_example"),
            func.max(point.c.measured_at).label("newest"),
            func.count().label("tracks"),
        )
        .select_from(Track)
        .join(point, true())
        .join(Run, Run.id == point.c.run_id)
        .where(Track.machine_id.in_(machine_ids))
        .group_by(Track.machine_id, Track.workload)
    )
    db.execute(delete(StoredHolding).where(StoredHolding.machine_id.in_(machine_ids)))
    db.execute(insert(StoredHolding).from_select(found.selected_columns.keys(), found))
