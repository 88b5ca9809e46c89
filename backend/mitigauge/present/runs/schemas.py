"""Describes a run's progress, jobs, trials and log, as the API shows them."""

import uuid
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from mitigauge.control.runs.schemas import LeftOut, NewRun, NotApplicable, Progress
from mitigauge.insight.states.differences import StateRow
from mitigauge.store.models.runs import JobState, StateRole, TrialStatus
from mitigauge.store.runs.schemas import RunSummary
from mitigauge_core.protocol import Check, Conditions, Params, ProcessState, State, Switch, TrialMethod, Usage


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
    rows: list[StateRow] = Field(description="The states before and after, side by side.")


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
    author: str | None = Field(description="The user who started or imported it.")
    seed: int | None
    notice: str | None
    method: str | None = Field(description="How its workloads were measured, in words. Null where no agent has.")
    progress: Progress
    jobs: list[JobView]
    frozen_settings: list[SettingView]
    not_applicable: list[NotApplicable]
    left_out: list[LeftOut]
    max_parallel: int | None
    problems: list[Problem]
    analysing: bool = Field(description="It has ended, and a worker has yet to compare it and add it to history.")
    again: NewRun | None = Field(description="The request that repeats it. Null for an import.")
    cancelled_at: datetime | None = Field(description="When someone cancelled it. Its agents may not know yet.")
    extendable: bool = Field(description="Whether rounds can be added to it, if its machines are unchanged.")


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
    method: TrialMethod | None = Field(description="How it was measured. Null stands for one long, unpinned block.")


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
