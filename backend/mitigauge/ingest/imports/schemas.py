"""Describes imports in the API."""

import uuid

from pydantic import BaseModel, ConfigDict, Field

from mitigauge.ingest.imports.choices import Choices
from mitigauge.ingest.imports.limits import CHUNK_BYTES
from mitigauge.ingest.imports.report import ImportReport
from mitigauge.store.models.imports import ImportState


class Upload(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(min_length=1, max_length=1000, description="The name of the file, archive or folder.")
    size: int = Field(ge=0)
    folder: bool = Field(default=False, description="The bytes are a zip or tar of this folder's contents.")


class NewImport(BaseModel):
    model_config = ConfigDict(extra="forbid")

    uploads: list[Upload] = Field(min_length=1)


class ImportRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    choices: Choices = Choices()
    dry_run: bool = Field(default=False, description="Only report what would be stored.")


class ImportView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: uuid.UUID
    state: ImportState
    uploads: list[Upload]
    chunk_bytes: int = Field(default=CHUNK_BYTES, description="Send each upload in pieces of exactly this size.")
    choices: Choices
    done: int = Field(description="How many of `total` are done: files while reading, and results while storing.")
    total: int
    report: ImportReport | None
    problem: str | None = Field(description="Why it failed. Nothing was stored, and it may be started again.")
    run_id: uuid.UUID | None
    already_imported: bool = Field(description="`run_id` held the same results before, so nothing was added.")


class ShippedManifest(BaseModel):
    name: str
    title: str
    credit: str | None
