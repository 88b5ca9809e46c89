"""Gives each setting a lasting place in the charts' palette."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge.insight.answers.marks import Mark
from mitigauge.present.charts.style import PALETTE, Slots
from mitigauge.store.models.settings import SettingColour


def slots_of(db: Session, marks: Sequence[Mark], first: Sequence[str] = ()) -> Slots:
    """Gives each setting of these marks its place in the palette, with baselines before the others."""
    baselines = sorted({each.against for each in marks if each.against})
    return colour_slots(db, [*first, *baselines, *sorted({each.setting for each in marks})], len(PALETTE))


def colour_slots(db: Session, names: Sequence[str], slot_count: int) -> dict[str, int]:
    slots = _stored_or_new(db, names, slot_count)
    return {name: slots[name] for name in names}


def _stored_or_new(db: Session, names: Sequence[str], slot_count: int) -> dict[str, int]:
    """Loads the settings' slots. A new setting gets the slot that is least used among these, and then among all."""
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
