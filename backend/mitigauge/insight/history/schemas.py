"""Describes a search of the runs, and its results."""

from datetime import date, datetime

from pydantic import BaseModel, Field

from mitigauge.store.runs.schemas import RunSummary


class ListedRun(RunSummary):
    author: str | None
    complete: bool | None = Field(description="Whether its answer is. Null until the worker has analysed it.")
    measured_at: datetime = Field(description="Of its latest result, which for an import may be long before it.")


class RunSearch(BaseModel):
    limit: int = Field(default=50, ge=1, le=1000)
    offset: int = Field(default=0, ge=0, lt=2**31)
    id_prefix: str | None = None
    q: str | None = Field(
        default=None,
        max_length=200,
        description="Words that all occur in its name, notes, credit, tags, machines, CPUs, settings or workloads. "
        "Case and accents do not count.",
    )
    machine: str | None = None
    cpu: str | None = None
    kernel: str | None = None
    setting: str | None = None
    workload: str | None = None
    tag: str | None = None
    author: str | None = None
    since: date | None = Field(default=None, description="Measured on this day or later.")
    until: date | None = Field(default=None, description="Measured on this day or earlier.")
    time_zone: str = Field(default="UTC", description="The IANA zone of the days `since` and `until`.")
    live: bool | None = None


class RunFacets(BaseModel):
    """Lists the values that each filter of the runs can take."""

    machine: list[str]
    cpu: list[str]
    kernel: list[str]
    setting: list[str]
    workload: list[str]
    tag: list[str]
    author: list[str]
