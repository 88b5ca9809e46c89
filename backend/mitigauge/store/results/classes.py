"""Keeps the classes that agents declare for their workloads. If two machines disagree, the later run decides."""

from collections.abc import Mapping

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge.store.models.results import WorkloadClass
from mitigauge_core.protocol import CLASSES


def declared_classes(db: Session) -> dict[str, str]:
    return dict(db.execute(select(WorkloadClass.workload, WorkloadClass.category)).all())


def declare_classes(db: Session, classes: Mapping[str, str | None]) -> None:
    known = declared_classes(db)
    # Each row written stays locked, so write only what is new, and in one order.
    for name, category in sorted(classes.items()):
        if category in CLASSES and known.get(name) != category:
            adding = insert(WorkloadClass).values(workload=name, category=category)
            db.execute(adding.on_conflict_do_update(index_elements=["workload"], set_={"category": category}))
