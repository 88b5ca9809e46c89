"""Defines observations as the API takes and shows them."""

import uuid
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from mitigauge.store.machines.schemas import Label, Name
from mitigauge_core.protocol import LONGEST_OBSERVATION_SECONDS
from mitigauge_core.rates import RateObservation

Stage = Literal["waiting", "observing", "finished", "failed"]


class NewObservation(BaseModel):
    model_config = ConfigDict(extra="forbid")

    machines: list[Name] = Field(default=[], max_length=1000, description="Each of these must allow observing.")
    labels: list[Label] = Field(
        default=[], max_length=50, description="Adds each machine that has all of these, and allows observing."
    )
    seconds: int = Field(default=60, ge=1, le=LONGEST_OBSERVATION_SECONDS)


class Omission(BaseModel):
    """The machines that were left out for one reason."""

    reason: str
    machines: list[str]


class StartedObservation(BaseModel):
    id: uuid.UUID
    asked: int = Field(description="How many machines were asked.")
    left_out: list[Omission]


class ObservationProgress(BaseModel):
    """How many of an observation's machines are at each stage."""

    waiting: int = 0
    observing: int = 0
    finished: int = 0
    failed: int = 0


class RequestView(BaseModel):
    stage: Stage
    seconds: int
    since: datetime = Field(description="When it reached this stage or, while it waits, when it is due.")
    problem: str | None = Field(description="Why it failed.")


class MachineRates(BaseModel):
    id: int = Field(description="The machine's.")
    machine: str
    observation: RateObservation | None = Field(description="Null if none has finished.")
    ended_at: datetime | None
    request: RequestView | None = Field(description="What became of the last request. It may be newer than the rates.")
