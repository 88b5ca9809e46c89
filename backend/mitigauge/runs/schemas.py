import uuid
from datetime import date, datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from mitigauge.analysis.model import MAX_ROUNDS, Stopping
from mitigauge.machines.schemas import Label, Name, NewLabel, NewName
from mitigauge.runs.models import JobState, RunKind, RunState, StateRole, TrialStatus
from mitigauge.states.differences import StateRow
from mitigauge.suites.schemas import MAX_WORKLOADS
from mitigauge_agent.protocol import (
    Caution,
    Check,
    Conditions,
    Params,
    ProcessState,
    State,
    Switch,
    Usage,
    WorkloadRequest,
)

_MOST_ROUNDS_UNTIL = 30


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
    rounds: int = Field(default=5, ge=1, le=MAX_ROUNDS, description="With `until`, the most; if absent there, 30.")
    name: Name | None = None
    seed: int | None = Field(default=None, ge=0, lt=2**53, description="Fixes the order within each round.")
    mechanism: Name | None = Field(default=None, description="How to boot. If absent, each machine's own choice.")
    max_parallel: int | None = Field(
        default=None, ge=1, le=1000, description="Machines at a time. If absent, one if the run changes them, else all."
    )
    budget_seconds: float | None = Field(default=None, ge=1, le=366 * 86400, description="For each machine.")
    find_costs: bool | None = Field(
        default=None,
        description="Screen the factors, then measure on where the answer is open. `settings` are the switches to "
        "screen, and if absent each machine's own. It chooses its rounds itself.",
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
        return "screening" if self.find_costs else "until" if self.until else "fixed"

    @model_validator(mode="after")
    def _room_to_go_on(self) -> Self:
        if self.stopping == "until" and "rounds" not in self.model_fields_set:
            self.rounds = _MOST_ROUNDS_UNTIL
        return self


class NotApplicable(BaseModel):
    machine: str
    setting: str
    workload: str
    reason: str


class Detectable(BaseModel):
    workload: str
    cost: float | None = Field(description="What the plan finds four times in five; null while the noise is unknown.")


class LeftOut(BaseModel):
    machine: str
    setting: str | None = Field(description="Null if the whole machine is.")
    reason: str


class SettingPreview(BaseModel):
    name: str
    switches: list[Switch] = Field(description="A host's have `host:` before their mechanism.")
    weakens: bool
    changes_nothing: str | None = Field(description="Why its state is expected to be the baseline's or the default's.")


class MachineEstimate(BaseModel):
    machine: str
    trials: int
    seconds: float
    mechanism: str | None
    reboots: int
    proof_reboots: int = Field(description="Those of them that prove, with nothing changed, that a one-shot clears.")
    replaced_arguments: str = Field(description="The machine's own mitigation arguments, which boot settings replace.")
    host: str | None
    host_reboots: int
    settings: list[SettingPreview]
    detectable: list[Detectable]
    disk_bytes: float = Field(description="The most that its workloads hold in the work folder, if none is prepared.")
    free_disk_bytes: int | None


class Estimate(BaseModel):
    seconds: float = Field(description="For all machines. Queueing and closed windows are not included.")
    max_parallel: int | None
    left_out: list[LeftOut]
    machines: list[MachineEstimate]
    not_applicable: list[NotApplicable]
    warnings: list[Caution]


class RunSummary(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: uuid.UUID
    name: str
    kind: RunKind
    state: RunState
    machines: list[str]
    settings: list[str]
    workloads: list[str]
    baseline: str | None
    protected: list[str] = Field(description="The settings that a person said are the protected side.")
    rounds: int | None = Field(description="Those that were planned or, once it has ended, those that ran.")
    stopping: Stopping
    suite: str | None
    credit: str | None = Field(description="Whose measurements these are, if they were made elsewhere.")
    is_example: bool
    tags: list[str]
    notes: str
    revision: int = Field(description="Rises whenever the comparisons may have changed.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class ListedRun(RunSummary):
    author: str | None
    complete: bool | None = Field(description="Whether its answer is. Null until the worker has analysed it.")
    measured_at: datetime = Field(description="Of its latest result, which for an import may be long before it.")


class RunSearch(BaseModel):
    limit: int = Field(default=50, ge=1, le=1000)
    offset: int = Field(default=0, ge=0, lt=2**31)
    id_prefix: str | None = None
    q: str | None = Field(
        default=None,
        max_length=200,
        description="Words that all occur in its name, notes, credit, tags, machines, settings or workloads.",
    )
    machine: str | None = None
    cpu: str | None = None
    kernel: str | None = None
    setting: str | None = None
    workload: str | None = None
    tag: str | None = None
    author: str | None = None
    since: date | None = Field(default=None, description="Measured on this day, in UTC, or later.")
    until: date | None = Field(default=None, description="Measured on this day, in UTC, or earlier.")
    live: bool | None = None


class RunFacets(BaseModel):
    """The values that each filter of the runs can take."""

    machine: list[str]
    cpu: list[str]
    kernel: list[str]
    setting: list[str]
    workload: list[str]
    tag: list[str]
    author: list[str]


class RunChange(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    name: NewName | None = None
    tags: list[NewLabel] | None = Field(default=None, max_length=50)
    notes: str | None = Field(default=None, max_length=10_000)
    protected: list[Name] | None = Field(default=None, max_length=64, description="Empty lets the evidence decide.")


class Progress(BaseModel):
    trials_done: int
    trials: int
    fraction: float
    seconds_left: float | None


class JobView(BaseModel):
    machine: str
    machine_id: int
    state: JobState
    role: StateRole
    mechanism: str | None
    activity: str | None
    instruction: str | None = Field(description="What a person is to do now, under the mechanism manual.")
    weakened: bool
    problem: str | None
    conclusion: str | None = Field(description="In a run of stages, what the data said after this one.")
    restored: bool | None
    state_unchanged: bool | None = Field(description="Whether the state after the job equals the state before it.")
    checks: list[Check] = Field(description="The proof of restoration.")


class Restoration(BaseModel):
    machine: str
    before: State
    after: State
    rows: list[StateRow] = Field(description="The two side by side.")


class Alarm(BaseModel):
    machine: str
    machine_id: int
    run_id: uuid.UUID
    kind: Literal["weakened", "overdue", "lost", "unrestored"]
    may_be_weakened: bool


class Problem(BaseModel):
    machine: str
    setting: str | None = None
    round: int | None = None
    workload: str | None = None
    params: Params = {}
    message: str
    execution_id: int | None = None


class SettingView(BaseModel):
    machine: str
    name: str
    factors: dict[str, str]
    switches: list[Switch]
    expected: dict[str, str]


class RunDetail(RunSummary):
    seed: int | None
    notice: str | None
    progress: Progress
    jobs: list[JobView]
    frozen_settings: list[SettingView]
    not_applicable: list[NotApplicable]
    left_out: list[LeftOut]
    max_parallel: int | None
    problems: list[Problem]
    again: NewRun | None = Field(description="The request that repeats it. Null for an import.")


class ExecutionView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    workload: str
    params: Params
    status: str
    problem: str | None
    seconds: float | None
    tool_version: str | None
    resolved: Params
    processes: list[ProcessState]
    thunks: list[str] | None
    usage: Usage | None
    conditions: Conditions | None


class TrialView(BaseModel):
    id: uuid.UUID
    machine: str
    setting: str
    round: int | None
    status: TrialStatus
    attempt: int | None
    problem: str | None
    boot_id: str | None
    started_at: datetime | None
    finished_at: datetime | None
    exclusion_reason: str | None
    boot_seconds: float | None
    state: State | None
    host_state: State | None
    executions: list[ExecutionView]
    differences: list[str] = Field(description="How it differed from the baseline's first trial, in a few words each.")
    expected: list[StateRow] = Field(description="For a void trial, what was expected beside what was observed.")


class LogView(BaseModel):
    id: int
    machine: str
    at: datetime
    text: str


class Reason(BaseModel):
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
