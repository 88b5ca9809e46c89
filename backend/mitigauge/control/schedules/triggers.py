"""Remembers a new kernel or microcode for the schedules that want to measure it. The tick fires them."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.store.models.machines import Machine
from mitigauge.store.models.schedules import Schedule, Trigger


def note_change(db: Session, machine: Machine, change: str) -> None:
    # The weakest lock: it keeps a schedule from being deleted, and does not wait for one that is firing.
    watching = select(Schedule).where(Schedule.on_change, ~Schedule.paused).with_for_update(read=True, key_share=True)
    for schedule in db.scalars(watching).all():
        if covers(schedule, machine):
            db.add(Trigger(schedule_id=schedule.id, machine_id=machine.id, change=change))


def covers(schedule: Schedule, machine: Machine) -> bool:
    """Says whether the schedule's run names the machine or chooses it by its labels."""
    labels = set(schedule.request["labels"])
    return machine.name in schedule.request["machines"] or (bool(labels) and labels <= set(machine.labels))
