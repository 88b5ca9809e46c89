"""Defines names, labels, upgrades, saved states and aliases as the API takes and shows them."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, StringConstraints

from mitigauge.store.models.machines import AliasKind
from mitigauge_core.control_characters import has_controls
from mitigauge_core.protocol import Facts, State

MOST_LABELS = 50
# Clocks differ, and a date may lack its zone. A state that is dated later than this would never go stale.
MOST_AHEAD = timedelta(days=1)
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


class Upgrade(BaseModel):
    """The upgrade without which a machine's agent gets no new job."""

    of: Literal["agent", "service"] = Field(description="Whichever has the older protocol version.")
    message: str
    command: str | None = Field(description="For an agent. It prints the command to run as root on the machine.")


class SavedState(BaseModel):
    model_config = ConfigDict(extra="forbid")

    machine: NewName
    observed_at: AwareDatetime
    facts: Facts
    state: State
    labels: list[NewLabel] = Field(default=[], max_length=MOST_LABELS, description="They are added to its own.")


class SavedStates(BaseModel):
    model_config = ConfigDict(extra="forbid")

    states: list[SavedState] = Field(min_length=1, max_length=1000)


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
