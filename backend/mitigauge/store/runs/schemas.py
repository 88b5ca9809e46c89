"""Describes a stored run in the API, and the edits that people may make to it."""

import uuid
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, TypeAdapter

from mitigauge.stats.model import Stopping
from mitigauge.store.machines.schemas import Name, NewLabel, NewName
from mitigauge.store.models.runs import RunKind, RunState
from mitigauge_core.protocol import WorkloadOffer

OFFERS = TypeAdapter(list[WorkloadOffer])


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
    rounds: int | None = Field(description="The planned rounds or, once the run has ended, those that ran.")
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


class RunChange(BaseModel):
    """An edit of a run. A field that is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    name: NewName | None = None
    tags: list[NewLabel] | None = Field(default=None, max_length=50)
    notes: str | None = Field(default=None, max_length=10_000)
    protected: list[Name] | None = Field(default=None, max_length=64, description="Empty lets the evidence decide.")


class Reason(BaseModel):
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
