"""Reads how noisy a plan's workloads were on its machine, when they were measured in the same way."""

import math

from sqlalchemy.orm import Session

from mitigauge.control.runs.plans import MachinePlan
from mitigauge.stats.model import Noise
from mitigauge.store.results import known_noise
from mitigauge.store.runs.writer import likeness


def earlier_noise(db: Session, plan: MachinePlan) -> list[list[Noise]]:
    """Returns for each workload the noise of each of its primary cases. The list is empty where none is known."""
    machine_id, switchings = plan.machine.id, plan.switchings
    switched = known_noise.Switched(
        machine_id, switchings.disrupts, switchings.own.mechanism is not None, switchings.pairing is not None
    )
    keys = [likeness(machine_id, workload) for workload in plan.workloads]
    found = known_noise.earlier_noise(db, [switched], dict(zip(keys, plan.methods, strict=True)))
    # A round's ratio holds the noise of two trials.
    return [
        [Noise(each.deviation / math.sqrt(2), each.freedom) for each in found if each.likeness == key] for key in keys
    ]
