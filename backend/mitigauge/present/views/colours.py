"""Gives each setting its place in the charts' palette, for good."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge.store.models.settings import SettingColour


def colour_slots(db: Session, names: Sequence[str], slot_count: int) -> dict[str, int]:
    slots = _stored_or_new(db, names, slot_count)
    return {name: slots[name] for name in names}


def _stored_or_new(db: Session, names: Sequence[str], slot_count: int) -> dict[str, int]:
    """A new setting takes a slot that the others named here do not have, and that few have at all."""
    wanted = sorted(set(names))  # one order for everyone, or two requests could deadlock
    stored = select(SettingColour.name, SettingColour.slot).where(SettingColour.name.in_(wanted))
    slots = dict(db.execute(stored).all())
    if len(slots) == len(wanted):
        return slots
    everywhere = Counter(dict(db.execute(select(SettingColour.slot, func.count()).group_by(SettingColour.slot)).all()))
    here = Counter(slots.values())
    for name in wanted:
        if name not in slots:
            slot = min(range(slot_count), key=lambda each: (here[each], everywhere[each]))
            here[slot] += 1
            db.execute(insert(SettingColour).values(name=name, slot=slot).on_conflict_do_nothing())
    return dict(db.execute(stored).all())
