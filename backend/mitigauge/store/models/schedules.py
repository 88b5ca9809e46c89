"""The tables of schedules, of the changes that trigger them, and of their firings."""

import uuid
from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey, Text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column, relationship

from mitigauge.store.database import Base, CreationTime, Json, SerialKey
from mitigauge.store.models.accounts import Role, User
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.runs import Run


class Schedule(Base):
    __tablename__ = "schedules"

    id: Mapped[SerialKey]
    name: Mapped[str] = mapped_column(unique=True)
    owner_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    # The scope of the token that saved it, so that a schedule is no way around that scope.
    scope: Mapped[Role | None] = mapped_column(Text)
    # The API token that saved it, if one did. An earlier release did not record which, so there may be several.
    token_ids: Mapped[list[int]] = mapped_column(ARRAY(BigInteger), server_default="{}")
    # Why it was paused for someone to take over. Empty while its owner and token may start its run.
    ownerless: Mapped[str | None]
    # Whether it starts observations, and not runs.
    observes: Mapped[bool] = mapped_column(server_default="false")
    # A NewRun or a NewObservation. Its labels, suite and settings are resolved each time that it fires.
    request: Mapped[Json]
    cron: Mapped[str | None]
    time_zone: Mapped[str]
    on_change: Mapped[bool]
    paused: Mapped[bool] = mapped_column(server_default="false")
    # Empty if it is paused or has no cron. In the past while an earlier run of it is live.
    due_at: Mapped[datetime | None]
    created_at: Mapped[CreationTime]

    owner: Mapped[User] = relationship()


class Trigger(Base):
    """A new kernel or microcode that a schedule has yet to measure."""

    __tablename__ = "schedule_triggers"

    id: Mapped[SerialKey]
    schedule_id: Mapped[int] = mapped_column(ForeignKey("schedules.id", ondelete="CASCADE"), index=True)
    machine_id: Mapped[int] = mapped_column(ForeignKey("machines.id", ondelete="CASCADE"))
    change: Mapped[str]

    machine: Mapped[Machine] = relationship()


class Firing(Base):
    """A run or an observation that a schedule started, or why it could not."""

    __tablename__ = "schedule_firings"

    id: Mapped[SerialKey]
    schedule_id: Mapped[int] = mapped_column(ForeignKey("schedules.id", ondelete="CASCADE"), index=True)
    at: Mapped[CreationTime]
    reason: Mapped[str]
    run_id: Mapped[uuid.UUID | None] = mapped_column(ForeignKey("runs.id", ondelete="SET NULL"), index=True)
    observation_id: Mapped[uuid.UUID | None]
    problem: Mapped[str | None]

    run: Mapped[Run | None] = relationship()
