"""Defines machines, their uses and the inventory as the API takes and shows them."""

import uuid
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from mitigauge.control.coverage.vectors import Use
from mitigauge.insight.advice.exposure import Exposure
from mitigauge.insight.inventory.groups import Twins
from mitigauge.insight.inventory.members import Verdict
from mitigauge.insight.inventory.words import Tally
from mitigauge.store.machines.schemas import MOST_LABELS, Label, NewLabel, Upgrade
from mitigauge_core.protocol import Catalogue, Facts, Policy, State, Vulnerability

Standing = Literal["violates", "covers", "mitigations-off", "exposed", "undeclared", "stale", "no-state"]


class MachineChange(BaseModel):
    """A change to a machine. A field that is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    host: str | None = Field(default=None, max_length=200, description="The machine that this guest runs on.")
    labels: list[NewLabel] = Field(default_factory=list, max_length=MOST_LABELS)
    use: Use | None = Field(default=None, description="Who runs code on it. With null, its labels decide.")


class LabelUseChange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    label: NewLabel
    use: Use | None = Field(description="Who runs code on the machines with this label. Null withdraws it.")


class LabelView(BaseModel):
    label: str
    use: Use | None
    machines: int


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
    cpu: str = Field(description="The CPU's short name.")
    use: Use | None = Field(description="Its own use, or else that of its labels.")
    own_use: Use | None
    vulnerabilities: dict[str, Vulnerability] = Field(description="As in its state outside runs, if that is known.")
    violations: list[str] = Field(description="The names of the open vulnerabilities that matter to its use.")
    verdict: Verdict
    mitigations_off: bool
    state_at: datetime | None = Field(description="When its state outside runs was last known to hold.")
    state_age: str | None = Field(description="The time since then, in words.")
    state_from_file: bool
    stale: bool
    twin_group: str | None


class MachineDetail(MachineView):
    catalogue: Catalogue | None
    finding: str = Field(description="Its verdict in words.")
    violation_details: list[Exposure]


class Filters(BaseModel):
    """Chooses machines of the inventory. One must match every filter that is given."""

    label: list[Label] = []
    use: Use | None = None
    show: Standing | None = None
    vulnerability: str | None = Field(default=None, description="Those whose state does not show it to be closed.")
    name: str | None = Field(default=None, description="A part of the name, in any case.")
    twins: str | None = Field(default=None, description="The id of a group of twins.")


class PagedFilters(Filters):
    limit: int = Field(default=50, ge=1, le=1000)
    offset: int = Field(default=0, ge=0)


class Column(BaseModel):
    name: str
    title: str
    violations: list[str] = Field(description="The names of the violations that belong in this column.")


class Inventory(BaseModel):
    headline: str = Field(description="Sums up the whole fleet, whatever the filters.")
    tally: Tally
    labels: list[LabelView]
    vulnerabilities: list[Column] = Field(description="Those that affect any machine of the fleet.")
    matching: int
    machines: list[MachineView] = Field(description="One page of those that match, the most urgent first.")
    twins: Twins = Field(description="The groups among all that match.")
