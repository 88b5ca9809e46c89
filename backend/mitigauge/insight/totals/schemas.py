"""Describes the API's document of a fleet's cost."""

import uuid
from typing import Literal

from pydantic import BaseModel, Field

from mitigauge.control.coverage.vectors import Use
from mitigauge.insight.answers.model import Answer
from mitigauge.stats.estimates.neighbours import Span

MOST_CORE_PRICE = 10**9


class Size(BaseModel):
    machines: int
    cores: int = Field(description="Their logical CPUs, as far as those are known.")
    all_cores_known: bool


class Amount(BaseModel):
    cores: Span
    money: Span | None = Field(description="In the currency and for the period of the price, if one was given.")


class Part(Size):
    cost: Amount = Field(description="What mitigations take when these machines are fully busy.")
    can_win_back: Amount = Field(description="The part of that which none of them needs in order to cover its use.")


class CostGroup(Part):
    """Holds twins that have the same use, and whose cost is known in the same way."""

    kind: Literal["measured", "estimate"]
    basis: str
    finding: str
    names: str = Field(description="The first few machines, in words.")
    twins: str = Field(description="The id of their group of twins in the inventory.")
    cpu: str
    use: Use | None
    against: str = Field(description="The weakest setting that was measured, which the cost is against.")
    setting_to_take: str | None
    twin: str
    run_id: uuid.UUID


class UnknownGroup(Size):
    reason: str
    names: str = Field(description="The first few machines, in words.")


class FleetCost(BaseModel):
    """No field adds the measured part to the estimated one, since they are not equally sure."""

    answer: Answer
    measured: Part
    estimated: Part
    unknown: Size
    switched_off: Size = Field(description="The machines that run with their mitigations off, and so pay for none.")
    groups: list[CostGroup] = Field(description="The measured ones, and then the estimated. The dearest come first.")
    unknown_groups: list[UnknownGroup]
    applications: list[str] = Field(description="Those that were measured on a twin, and that `like` may name.")
    assumptions: list[str]
