"""Defines schedules and their firings as the API takes and shows them."""

import uuid
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from mitigauge.control.runs.schemas import NewRun
from mitigauge.store.machines.schemas import Name, NewName
from mitigauge.store.models.runs import RunState
from mitigauge_core.control_characters import has_controls

Cron = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class ScheduleDefinition(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: NewName
    run: NewRun = Field(description="Its labels, suite and settings are resolved each time that it fires.")
    cron: Cron | None = Field(default=None, description="Minute, hour, day of month, month and day of week.")
    time_zone: Name = "UTC"
    on_change: bool = Field(default=False, description="Measure a machine when its kernel or microcode changes.")

    @field_validator("run")
    @classmethod
    def _plain_name(cls, run: NewRun) -> NewRun:
        if has_controls(run.name or ""):
            raise ValueError("its name holds a control character")
        return run


class Times(BaseModel):
    in_words: str
    times: list[datetime]


class FiringView(BaseModel):
    at: datetime
    reason: str
    run_id: uuid.UUID | None = Field(description="Null if none was started, or if it was deleted.")
    run_state: RunState | None
    problem: str | None = Field(description="Why no run was started.")


class ScheduleView(BaseModel):
    id: int
    name: str
    owner: str
    run: NewRun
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
