"""The tables of saved views and share links."""

import uuid
from datetime import datetime

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column, relationship

from mitigauge.store.database import Base, CreationTime, Json, SerialKey
from mitigauge.store.models.accounts import User
from mitigauge.store.models.runs import Run


class SavedView(Base):
    """A page of the dashboard with its choices. It shows the newest figures that meet them."""

    __tablename__ = "saved_views"

    id: Mapped[SerialKey]
    name: Mapped[str] = mapped_column(unique=True)
    view: Mapped[str]
    choices: Mapped[Json]
    created_by: Mapped[int] = mapped_column(ForeignKey("users.id"))
    created_at: Mapped[CreationTime]

    author: Mapped[User] = relationship()


class Share(Base):
    """A link that lets anyone read one run or one saved view. Only its digest is kept."""

    __tablename__ = "shares"
    __table_args__ = (CheckConstraint("num_nonnulls(run_id, saved_view_id) = 1", name="shares_one_subject"),)

    id: Mapped[SerialKey]
    digest: Mapped[str] = mapped_column(unique=True)
    run_id: Mapped[uuid.UUID | None] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    saved_view_id: Mapped[int | None] = mapped_column(ForeignKey("saved_views.id", ondelete="CASCADE"), index=True)
    host_names: Mapped[bool]
    states: Mapped[bool]
    raw_output: Mapped[bool]
    created_by: Mapped[int] = mapped_column(ForeignKey("users.id"))
    created_at: Mapped[CreationTime]
    # The API token that made it, if one did. An earlier release did not record which, so there may be several.
    token_ids: Mapped[list[int]] = mapped_column(ARRAY(BigInteger), server_default="{}")
    expires_at: Mapped[datetime]
    revoked_at: Mapped[datetime | None]

    run: Mapped[Run | None] = relationship()
    saved_view: Mapped[SavedView | None] = relationship()
    author: Mapped[User] = relationship()
