"""Finds the runs that measured a machine's twins, in the state that the machine has now."""

import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from mitigauge.control.coverage.vectors import Use
from mitigauge.insight.advice.exposure import count_openings
from mitigauge.insight.advice.measured import MeasuredSetting, measured_settings
from mitigauge.insight.advice.performance import Measurements, measurements_of
from mitigauge.insight.advice.schemas import Advice
from mitigauge.insight.advice.service import advise
from mitigauge.insight.answers.classes import is_microbenchmark
from mitigauge.insight.inventory.members import Member
from mitigauge.insight.inventory.snapshots import postures_of_snapshots
from mitigauge.insight.inventory.twins import TwinKey, twin_key_of
from mitigauge.store.models.machines import Machine, Snapshot
from mitigauge.store.models.runs import FrozenSetting, Run, Trial
from mitigauge.store.results.classes import declared_classes
from mitigauge.store.visibility import NOT_DELETED
from mitigauge_core.settings.switches import MACHINE_KINDS


@dataclass(eq=False)
class TwinRun:
    """One machine's part of a run, seen from the setting that gave the twins' state. It loads what is asked of it."""

    db: Session
    run_id: uuid.UUID
    machine: str
    key: TwinKey
    # The class that agents declared for each workload.
    classes: Mapping[str, str]
    _advice: dict[tuple[Use, str | None], Advice] = field(default_factory=dict)

    @cached_property
    def run(self) -> Run:
        return self.db.get_one(Run, self.run_id)

    @cached_property
    def settings(self) -> dict[str, MeasuredSetting]:
        return {each.name: each for each in measured_settings(self.db, self.run, self.machine)}

    @cached_property
    def present(self) -> MeasuredSetting | None:
        """Returns the setting that had the twins' state in every trial, and switched nothing that a state hides."""
        alike = [
            each
            for each in self.settings.values()
            if shows_in_the_state(each) and all(twin_key_of(each.facts, state) == self.key for state in each.states)
        ]
        return min(alike, key=lambda each: each.name != self.run.baseline, default=None)

    @cached_property
    def measurements(self) -> Measurements:
        """Returns every other setting's ratios against the present one."""
        if self.present is None:
            return Measurements([], [], [])
        return measurements_of(self.db, self.run, self.machine, self.present.name)

    @cached_property
    def applications(self) -> list[str]:
        return [name for name in self.run.workloads if not is_microbenchmark(name, self.classes.get(name))]

    def openings(self, setting: str) -> int:
        return count_openings(self.settings[setting].exposures)

    def advice(self, use: Use, workload: str | None = None) -> Advice:
        if (use, workload) not in self._advice:
            self._advice[use, workload] = advise(self.db, self.run, use, self.machine, [workload] if workload else [])
        return self._advice[use, workload]


def shows_in_the_state(setting: MeasuredSetting) -> bool:
    """Says whether a setting changes only the measured machine itself, and neither its processes nor its host."""
    return all(each["mechanism"] in MACHINE_KINDS for each in setting.frozen.switches)


def twin_runs_of(db: Session, members: Sequence[Member]) -> Mapping[TwinKey, list[TwinRun]]:
    """Lists for each group of twins the ended runs in which one of them had its state and another, the newest first."""
    seen = (
        select(Run.id, Machine.name, func.array_agg(Snapshot.id.distinct()))
        .select_from(Trial)
        .join(Run)
        .join(FrozenSetting, FrozenSetting.id == Trial.setting_id)
        .join(Machine, Machine.id == FrozenSetting.machine_id)
        .join(Snapshot, Snapshot.id == Trial.snapshot_id)
        .where(NOT_DELETED, ~Run.is_example, Run.finished_at.is_not(None))
        .where(Trial.status == "finished", Trial.excluded_at.is_(None))
        .group_by(Run.id, Machine.name)
        .having(func.count(Snapshot.state_id.distinct()) > 1)
        .order_by(func.max(Trial.finished_at).desc().nulls_last(), Run.created_at.desc(), Machine.name)
    )
    rows = db.execute(seen).all()
    postures = postures_of_snapshots(db, {each for *_, snapshot_ids in rows for each in snapshot_ids})
    keys, classes = {each.twin_key for each in {member.posture for member in members}}, declared_classes(db)
    found = defaultdict(list)
    for run_id, machine, snapshot_ids in rows:
        own = {postures[each].twin_key for each in snapshot_ids}
        for key in own if len(own) > 1 else ():
            if key and key in keys:
                found[key].append(TwinRun(db, run_id, machine, key, classes))
    return dict(found)
