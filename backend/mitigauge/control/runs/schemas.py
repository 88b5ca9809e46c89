"""Defines the request for a new run, and the parts of its plan and progress that the API shows."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from mitigauge.control.coverage.vectors import Use
from mitigauge.control.suites.schemas import MAX_WORKLOADS
from mitigauge.stats.model import MAX_ROUNDS, Stopping
from mitigauge.store.machines.schemas import Label, Name
from mitigauge_core.protocol import WorkloadRequest

# How far a run may overrun the time that was asked for, before its remaining rounds are given up.
_OVERRUN = 1.2


class NewRun(BaseModel):
    model_config = ConfigDict(extra="forbid")

    machines: list[Name] = Field(default=[], max_length=1000)
    labels: list[Label] = Field(default=[], max_length=20, description="Adds every machine that has all of them.")
    workloads: list[WorkloadRequest] = Field(default=[], max_length=MAX_WORKLOADS)
    suite: Name | None = None
    settings: list[Name] = Field(
        default=[],
        max_length=64,
        description="Names, or names joined by +, among them kernel=VERSION and host:NAME. "
        "With none and no factors, all on offer that leave the machine itself alone.",
    )
    factors: list[Annotated[list[Name], Field(min_length=1, max_length=64)]] = Field(
        default=[],
        max_length=6,
        description="Adds every combination of one setting from each list. A list of one means without and with it.",
    )
    baseline: Name | None = Field(default=None, description="If absent, the first setting.")
    rounds: int | None = Field(
        default=None,
        ge=1,
        le=MAX_ROUNDS,
        description="If absent, 5, or up to 20 where rounds are short. "
        "With `until`, the most; if absent there, 30, or up to 120 where rounds are short.",
    )
    time_seconds: float | None = Field(
        default=None,
        ge=1,
        le=366 * 86400,
        description="The time to spend on each machine, in place of `rounds` and `until`. "
        "As many rounds as fit are planned.",
    )
    name: Name | None = None
    seed: int | None = Field(default=None, ge=0, lt=2**53, description="Fixes the order within each round.")
    mechanism: Name | None = Field(default=None, description="How to boot. If absent, each machine's own choice.")
    max_parallel: int | None = Field(
        default=None, ge=1, le=1000, description="Machines at a time. If absent, one if the run changes them, else all."
    )
    budget_seconds: float | None = Field(
        default=None, ge=1, le=366 * 86400, description="The most time for each machine. It never adds rounds."
    )
    interleave: bool = Field(
        default=True,
        description="Let settings that change only a workload's processes take turns in short slices, on fixed CPUs. "
        "If false, each trial is one long block on any CPU.",
    )
    find_costs: bool | None = Field(
        default=None,
        description="Screen the factors, then measure on where the answer is open. `settings` are the switches to "
        "screen, and if absent each machine's own. It chooses its rounds itself.",
    )
    for_use: Use | None = Field(
        default=None,
        description="Measure default and the few settings that are forecast to cover this use, as chosen for each "
        "machine. It takes the place of `settings`, `factors` and `baseline`.",
    )
    until: float | None = Field(
        default=None,
        ge=0.001,
        le=0.5,
        description="Add rounds until every primary interval is within this, such as 0.02 for ±2%. "
        "With `find_costs`, the smallest cost that is worth more trials; 0.03 if absent.",
    )

    @property
    def stopping(self) -> Stopping:
        if self.find_costs:
            return "screening"
        return "until" if self.until else "fixed"

    @property
    def limit_seconds(self) -> float | None:
        """The time at which each machine stops, even if rounds are left."""
        limits = (self.budget_seconds, self.time_seconds and _OVERRUN * self.time_seconds)
        return min(filter(None, limits), default=None)

    @property
    def seconds_to_fill(self) -> float | None:
        """The time to spend, if one was given, but no more than the time budget."""
        return self.time_seconds and min(self.time_seconds, self.budget_seconds or self.time_seconds)

    @model_validator(mode="after")
    def _require_time_alone(self) -> Self:
        if self.time_seconds and (self.rounds or self.stopping != "fixed"):
            raise ValueError(
                "a time to spend decides the rounds, so it cannot go with rounds, a precision or a search for costs. "
                "To limit one of those, give a time budget"
            )
        return self

    @model_validator(mode="after")
    def _require_use_alone(self) -> Self:
        if self.for_use and (self.settings or self.factors or self.baseline or self.find_costs):
            raise ValueError(
                "a use decides the settings, so it cannot go with settings, factors, a baseline or a search for costs"
            )
        return self


class NotApplicable(BaseModel):
    machine: str
    setting: str
    workload: str
    reason: str


class LeftOut(BaseModel):
    machine: str
    setting: str | None = Field(description="Null if the whole machine is.")
    reason: str


class Progress(BaseModel):
    trials_done: int
    trials: int
    fraction: float
    seconds_left: float | None
