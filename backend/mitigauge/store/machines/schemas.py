"""Defines machines and aliases as the API takes and shows them."""

import uuid
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from mitigauge.store.models.machines import AliasKind
from mitigauge_core.control_characters import has_controls
from mitigauge_core.protocol import Catalogue, Facts, Policy, State

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1, max_length=100)]


def _without_controls(text: str) -> str:
    if has_controls(text):
        raise ValueError("it holds a control character")
    return text


# These refuse control characters in what is about to be stored. A name that is only looked up stays a `Name`, since
# earlier releases stored any.
Plain = AfterValidator(_without_controls)
NewName = Annotated[Name, Plain]
NewLabel = Annotated[Label, Plain]


class MachineChange(BaseModel):
    """A change to a machine. A field that is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    host: str | None = Field(default=None, max_length=200, description="The machine that this guest runs on.")
    labels: list[NewLabel] = Field(default_factory=list, max_length=50)


class Upgrade(BaseModel):
    """The upgrade without which a machine's agent gets no new job."""

    of: Literal["agent", "service"] = Field(description="Whichever has the older protocol version.")
    message: str
    command: str | None = Field(description="For an agent. It prints the command to run as root on the machine.")


class MachineView(BaseModel):
    id: int
    name: str
    labels: list[str]
    host: str | None
    enrolled: bool = Field(description="Whether it has an agent whose token works.")
    online: bool
    last_seen_at: datetime | None
    agent_version: str | None
    upgrade: Upgrade | None = Field(description="Null unless its agent speaks another protocol version.")
    on_battery: bool
    policy: Policy | None
    facts: Facts | None
    microarchitecture: str | None
    state: State | None
    state_since: datetime | None
    # The run that holds the machine; others wait for it.
    held_by_run: uuid.UUID | None


class MachineDetail(MachineView):
    catalogue: Catalogue | None


class NewAlias(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: AliasKind
    name: Name
    same_as: NewName = Field(description="The name to show. For cloud instances it may be new, such as their type.")


class AliasView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    kind: AliasKind
    name: str
    same_as: str
