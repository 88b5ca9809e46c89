"""Describes the API's documents of advice and capacity."""

import uuid

from pydantic import BaseModel, Field

from mitigauge.control.coverage.vectors import Use, Vector
from mitigauge.insight.advice.capacity import Range
from mitigauge.insight.advice.choice import Candidate
from mitigauge.insight.advice.performance import Performance
from mitigauge.insight.answers.model import Answer

MOST_MACHINES = 1_000_000


class Advice(BaseModel):
    run_id: uuid.UUID
    answer: Answer
    machine: str
    workloads: list[str]
    microbenchmarks: list[str] = Field(description="The workloads that only explain a cost, and decide nothing.")
    use: Use
    needs: list[Vector] = Field(description="The attack vectors that must be closed for this use.")
    reference: str = Field(description="What each setting's performance is against: `default`, if that was measured.")
    cheapest: str | None = Field(description="The setting that measured fastest among those that cover the use.")
    recommended: str | None = Field(description="The cheapest, unless its gain is unproven or not worth a risk.")
    headline: str
    reasons: list[str]
    steps: list[str] = Field(description="How to set what is recommended. Nothing applies it but you.")
    caveats: list[str]
    limits: list[str] = Field(description="The limits that hold for all advice.")
    settings: list[Candidate]


class WorkloadShare(BaseModel):
    workload: str
    share: float
    performance: Performance


class Capacity(BaseModel):
    run_id: uuid.UUID
    answer: Answer
    machine: str
    baseline: str
    setting: str
    machines_before: int
    utilisation_before: float
    mix: list[WorkloadShare]
    demand: Range = Field(description="The CPU time for the same work, as a multiple of that under the baseline.")
    utilisation: Range = Field(description="The peak utilisation on as many machines as before.")
    machines: Range = Field(description="The machines that it takes to keep the same utilisation as before.")
    headline: str
    details: list[str]
    assumptions: list[str]
