"""Finds the runs that an alert is about, from the path of its page. It is hidden and erased with them."""

import re
import uuid

from sqlalchemy import ColumnElement, Text, cast, delete, exists
from sqlalchemy.orm import Session

from mitigauge.store.models.alerts import Alert
from mitigauge.store.models.runs import Run

_RUN_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def runs_of(alert: Alert) -> list[uuid.UUID]:
    return [uuid.UUID(each) for each in _RUN_ID.findall(alert.path)]


def is_shown() -> ColumnElement[bool]:
    return ~exists().where(Run.deleted_at.is_not(None), Alert.path.contains(cast(Run.id, Text))).correlate(Alert)


def erase_alerts_of(db: Session, run: Run) -> None:
    db.execute(delete(Alert).where(Alert.path.contains(str(run.id))))
