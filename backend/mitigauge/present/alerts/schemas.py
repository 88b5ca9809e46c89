from datetime import datetime
from typing import Annotated, get_args

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from mitigauge.insight.answers.model import Answer
from mitigauge.store.machines.schemas import Name
from mitigauge.store.models.alerts import AlertEvent, DeliveryState, Event

Url = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Events = Annotated[list[Event], Field(max_length=50)]


class NewDestination(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    url: Url = Field(description="An Apprise URL for mail, Slack or a webhook. It is never returned.")
    events: Events = list(get_args(Event))


class DestinationChange(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    name: Name | None = None
    url: Url | None = None
    events: Events | None = None


class DestinationView(BaseModel):
    id: int
    name: str
    address: str = Field(description="Its URL, without anything that may be secret.")
    events: list[Event]
    last_sent_at: datetime | None
    undelivered: int = Field(description="Alerts whose last attempt failed.")
    key_problem: str | None = Field(description="What to do, if its URL is not encrypted or cannot be decrypted.")


class DeliveryView(BaseModel):
    id: int
    destination: str
    state: DeliveryState
    attempts: int
    due_at: datetime | None = Field(description="Of the next attempt.")
    sent_at: datetime | None
    problem: str | None


class AlertView(BaseModel):
    id: int
    at: datetime
    event: AlertEvent
    title: str
    body: str
    answer: Answer | None = Field(description="Of the run whose end it tells of.")
    path: str = Field(description="Of the dashboard's page that tells more.")
    deliveries: list[DeliveryView]
