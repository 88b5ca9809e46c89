"""Describes the API's document of estimates."""

import uuid
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from mitigauge.insight.answers.model import Answer
from mitigauge.stats.estimates.neighbours import Span
from mitigauge_core.rates import Rates


class EstimatedSetting(BaseModel):
    setting: str
    present: str = Field(description="The twin's setting that had the state which this machine has now.")
    is_weaker: bool | None = Field(description="Whether the setting is less protected than that. Null if neither is.")
    estimated_cost: Span | None = Field(
        description="The share of its performance that the more protected of the two is estimated to lose."
    )
    declined: str | None = Field(description="Why there is no estimate.")
    finding: str
    twin: str
    run_id: uuid.UUID = Field(description="The newest of the twins' runs that measured this setting.")
    calibrated_workloads: int


class BusyService(BaseModel):
    name: str
    kind: Literal["service", "container", "other"]
    entries_per_second: float


class MachineEstimate(BaseModel):
    machine: str
    finding: str
    activity: str | None = Field(description="How often it enters the kernel, and from where, in words.")
    observed_at: datetime | None = Field(description="When the newest of its observations ended.")
    observed_seconds: float
    rates: Rates | None = Field(description="Their mean.")
    entries_per_cpu_second: float | None = Field(description="Its entries into the kernel in a second of busy time.")
    rarely_enters_kernel: bool = Field(description="Whether that is so seldom that measuring is not worth a reboot.")
    settings: list[EstimatedSetting]
    services: list[BusyService] = Field(description="Those that entered the kernel most in its newest observation.")


class Estimates(BaseModel):
    kind: Literal["estimate"] = "estimate"
    answer: Answer
    machines: list[MachineEstimate] = Field(description="The highest estimate first.")
