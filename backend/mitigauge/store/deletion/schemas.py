"""Describes a deleted run in the API."""

from datetime import datetime

from pydantic import Field

from mitigauge.store.runs.schemas import RunSummary


class DeletedRun(RunSummary):
    deleted_at: datetime
    deleted_by: str | None
    purge_at: datetime = Field(description="Until then it can be restored.")
