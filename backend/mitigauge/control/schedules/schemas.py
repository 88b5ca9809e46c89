"""Defines schedules and their firings as the API takes and shows them."""

import uuid
from datetime import datetime
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

from mitigauge.control.observations.schemas import NewObservation, ObservationProgress
from mitigauge.control.runs.schemas import NewRun
from mitigauge.store.machines.schemas import Name, NewName
from mitigauge.store.models.runs import RunState
from mitigauge_core.control_characters import has_controls

Cron = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class ScheduleDefinition(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: NewName
    run: NewRun | None = Field(
        default=None, description="Its labels, suite and settings are resolved each time that it fires."
    )
    observation: NewObservation | None = Field(default=None, description="What it starts in place of a run.")
    cron: Cron | None = Field(default=None, description="Minute, hour, day of month, month and day of week.")
    time_zone: Name = "UTC"
    on_change: bool = Field(default=False, description="Measure a machine when its kernel or microcode changes.")

    @field_validator("run")
    @classmethod
    def _plain_name(cls, run: NewRun | None) -> NewRun | None:
        if run and has_controls(run.name or ""):
            raise ValueError("its name holds a control character")
        return run

    @model_validator(mode="after")
    def _starts_one_thing(self) -> Self:
        if (self.run is None) == (self.observation is None):
            raise ValueError("give either a run or an observation")
        return self

    @property
    def request(self) -> NewRun | NewObservation:
        request = self.run or self.observation
        assert request
        return request


class Times(BaseModel):
    in_words: str
    times: list[datetime]


class FiringView(BaseModel):
    at: datetime
    reason: str
    run_id: uuid.UUID | None = Field(description="Null if none was started, or if it was deleted.")
    run_state: RunState | None
    observation_id: uuid.UUID | None
    observation: ObservationProgress | None = Field(description="Null if none was started, or a week after its end.")
    problem: str | None = Field(description="Why nothing was started.")


class ScheduleView(BaseModel):
    id: int
    name: str
    owner: str
    run: NewRun | None
    observation: NewObservation | None
    cron: str | None
    cron_in_words: str | None
    time_zone: str
    on_change: bool
    paused: bool
    why_paused: str | None = Field(description="Who or what paused it, unless `ownerless` says so.")
    ownerless: str | None = Field(description="Why it is paused until someone takes it over.")
    due_at: datetime | None
    waits_for_run: uuid.UUID | None = Field(description="It is due, and fires when this run of its own has ended.")
    last_firing: FiringView | None
