"""Defines a planned run, and each machine's share of it."""

from dataclasses import dataclass, field, replace

from mitigauge.control.runs.for_use import UseChoice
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
    adjustable: list[list[str]]  # likewise: the parameters of length that later rounds may lower
    trials: list[PlannedTrial]
    # In a screening, the setting that switches each factor.
    screened: list[Setting] = field(default_factory=list)
    # In a run for a use, why its settings were chosen.
    choice: UseChoice | None = None
    # Where further stages follow by the round, how many rounds there may be in all.
    most_rounds: int | None = None
    # Whether the first round is a stage of its own, from which the others are sized. They take this long at most.
    first_round_alone: bool = False

    @property
    def first_stage(self) -> "MachinePlan":
        return replace(self, trials=[each for each in self.trials if each.round == 1 or not self.first_round_alone])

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
