"""The tables of imports, and of their uploaded bytes."""

import uuid
from datetime import datetime
from typing import Literal

from sqlalchemy import BigInteger, ForeignKey, LargeBinary, Text, Uuid
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from mitigauge.store.database import Base, CreationTime, Json, UuidKey

ImportState = Literal["uploading", "queued", "reading", "storing", "previewed", "imported", "failed"]
AT_WORK: tuple[ImportState, ...] = ("queued", "reading", "storing")


class Import(Base):
    """Uploaded files on their way to becoming a run. Afterwards it keeps the report on them."""

    __tablename__ = "imports"

    id: Mapped[UuidKey]
    state: Mapped[ImportState] = mapped_column(Text, index=True)
    uploads: Mapped[list[Json]]
    choices: Mapped[Json] = mapped_column(default=dict)
    dry_run: Mapped[bool] = mapped_column(default=True)
    # How often a worker has begun the present request.
    attempts: Mapped[int] = mapped_column(default=0)
    done: Mapped[int] = mapped_column(default=0)
    total: Mapped[int] = mapped_column(default=0)
    report: Mapped[Json | None]
    problem: Mapped[str | None]
    run_id: Mapped[uuid.UUID | None] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    already_imported: Mapped[bool] = mapped_column(default=False)
    # The digests of the files whose results it stored.
    file_digests: Mapped[list[uuid.UUID]] = mapped_column(ARRAY(Uuid), default=list, deferred=True)
    created_by: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    created_at: Mapped[CreationTime]
    touched_at: Mapped[datetime]


class Chunk(Base):
    """A piece of an upload. It is kept here because the API and the worker need not share a disk."""

    __tablename__ = "import_chunks"

    import_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("imports.id", ondelete="CASCADE"), primary_key=True)
    upload: Mapped[int] = mapped_column(primary_key=True)
    offset: Mapped[int] = mapped_column("first_byte", BigInteger, primary_key=True)
    data: Mapped[bytes] = mapped_column(LargeBinary)
