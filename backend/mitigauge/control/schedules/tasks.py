"""Holds the tick's task for schedules, which fires each one that is due in a transaction of its own."""

from sqlalchemy import select

from mitigauge.control.schedules import firing, ownership
from mitigauge.store.database import transaction
from mitigauge.store.models.schedules import Schedule


def fire_due_schedules() -> None:
    with transaction() as db:
        ownership.review_all_schedules(db)
        due = db.scalars(select(Schedule.id).where(firing.is_due()).order_by(Schedule.due_at)).all()
    for schedule_id in due:
        with transaction() as db:
            firing.fire_if_due(db, schedule_id)
