"""Keeps the uses that admins declare for machines and labels, and works out which one holds for a machine."""

from collections.abc import Iterable
from typing import cast

from sqlalchemy import delete, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge.control.coverage.vectors import Use
from mitigauge.store.models.machines import LabelUse, Machine


def label_uses(db: Session) -> dict[str, Use]:
    return cast(dict[str, Use], dict(db.execute(select(LabelUse.label, LabelUse.use)).all()))


def declare_label_use(db: Session, label: str, use: Use | None) -> None:
    """Declares the use of a label, or withdraws it. No machine need have the label yet."""
    if use is None:
        db.execute(delete(LabelUse).filter_by(label=label))
    else:
        adding = insert(LabelUse).values(label=label, use=use)
        db.execute(adding.on_conflict_do_update(index_elements=[LabelUse.label], set_={"use": use}))


def effective_use(own: str | None, labels: Iterable[str], of_labels: dict[str, Use]) -> Use | None:
    """Gives the machine's own use, or else the least use that covers those of all its labels."""
    if own:
        return cast(Use, own)
    declared = {of_labels[label] for label in labels if label in of_labels}
    untrusted = declared - {"trusted"}
    return "tenants" if len(untrusted) > 1 else next(iter(untrusted or declared), None)


def use_of(db: Session, machine_name: str) -> Use | None:
    """Gives the use that holds for the machine of this name, or None if it has none or does not exist."""
    found = db.execute(select(Machine.use, Machine.labels).filter_by(name=machine_name)).first()
    return effective_use(found.use, found.labels, label_uses(db)) if found else None
