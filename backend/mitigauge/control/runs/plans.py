"""Defines a planned run, and each machine's share of it."""

from dataclasses import dataclass, field

from mitigauge.control.runs.schemas import LeftOut, NewRun
from mitigauge.control.runs.switching import Switchings
from mitigauge.store.models.machines import Machine
from mitigauge_core.protocol import PlannedTrial, Setting, TrialMethod, WorkloadOffer, WorkloadRequest


@dataclass(frozen=True)
class MachinePlan:
    switchings: Switchings
    workloads: list[WorkloadRequest]
    offers: list[WorkloadOffer]  # one for each of `workloads`
    methods: list[TrialMethod]  # likewise
    trials: list[PlannedTrial]
    # In a screening, the setting that switches each factor.
    screened: list[Setting] = field(default_factory=list)
    # In a run that goes on until its intervals are narrow, how many rounds it may have in all.
    most_rounds: int | None = None

    @property
    def machine(self) -> Machine:
        return self.switchings.own.offer.machine

    @property
    def settings(self) -> list[Setting]:
        return self.switchings.own.settings

    @property
    def rounds(self) -> int:
        return len({trial.round for trial in self.trials})


@dataclass(frozen=True)
class Plan:
    request: NewRun
    settings: list[str]
    baseline: str
    seed: int
    machines: list[MachinePlan]
    left_out: list[LeftOut]

    @property
    def max_parallel(self) -> int | None:
        return self.request.max_parallel or (1 if any(each.switchings.disrupts for each in self.machines) else None)
