"""Defines suites as the API takes and shows them."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from mitigauge_core.protocol import WorkloadRequest

MAX_WORKLOADS = 100


class SuiteDefinition(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
    description: str = Field(default="", max_length=500)
    workloads: list[WorkloadRequest] = Field(min_length=1, max_length=MAX_WORKLOADS)


class SuiteView(BaseModel):
    name: str
    description: str
    workloads: list[WorkloadRequest]
    notice: str | None = None
    saved: bool = Field(default=False, description="Whether a user defined it.")
