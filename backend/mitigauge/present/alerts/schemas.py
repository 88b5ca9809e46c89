"""Describes destinations, alerts and deliveries, as the API takes and shows them."""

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
    url: Url = Field(description="A webhook's address, or an Apprise URL for mail or Slack. It is never returned.")
    events: Events = list(get_args(Event))


class DestinationChange(BaseModel):
    """Changes a destination. A field that is left out stays as it is."""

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
    undelivered: int = Field(description="The number of alerts whose last attempt failed. Tests do not count.")
    key_problem: str | None = Field(description="What to do, if its URL is not encrypted or cannot be decrypted.")


class DeliveryView(BaseModel):
    id: int
    destination: str
    state: DeliveryState
    attempts: int
    due_at: datetime | None = Field(description="When the next attempt is due.")
    sent_at: datetime | None
    problem: str | None


class AlertView(BaseModel):
    id: int
    at: datetime
    event: AlertEvent
    title: str
    body: str
    answer: Answer | None = Field(description="The run's answer, if the alert tells of a run's end.")
    path: str = Field(description="The path of the dashboard's page that tells more.")
    deliveries: list[DeliveryView]
