"""Lists the labels that machines have."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from mitigauge.store.models.machines import Machine


def known_labels(db: Session) -> list[str]:
    return sorted(db.scalars(select(func.unnest(Machine.labels)).distinct()))
