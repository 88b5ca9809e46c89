"""The tables of the observations that were asked for, and of the rates that agents have observed."""

import uuid
from datetime import datetime

from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from mitigauge.store.database import Base, Json, UuidKey


class ObservationRequest(Base):
    """One machine's part of an observation. A machine has at most one that has not ended."""

    __tablename__ = "observation_requests"
    __table_args__ = (
        Index(None, "machine_id", "due_at"),
        Index(
            "observation_requests_one_open_idx", "machine_id", unique=True, postgresql_where=text("ended_at IS NULL")
        ),
    )

    # Its rates get the same id, and so are stored once.
    id: Mapped[UuidKey]
    # The machines that were asked together share this.
    observation_id: Mapped[uuid.UUID] = mapped_column(index=True)
    machine_id: Mapped[int] = mapped_column(ForeignKey("machines.id", ondelete="CASCADE"))
    seconds: Mapped[int]
    # The agent gets it at its first poll after this.
    due_at: Mapped[datetime]
    # When the agent got it. It is emptied again if a run interrupts the agent.
    started_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None] = mapped_column(index=True)
    # Why it ended with no rates.
    problem: Mapped[str | None]


class ObservedRates(Base):
    """One observation of a machine that no run held."""

    __tablename__ = "observed_rates"
    __table_args__ = (Index(None, "machine_id", "ended_at"),)

    id: Mapped[uuid.UUID] = mapped_column(primary_key=True)
    machine_id: Mapped[int] = mapped_column(ForeignKey("machines.id", ondelete="CASCADE"))
    ended_at: Mapped[datetime]
    # The machine's state meanwhile.
    state_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("states.id"))
    # A RateObservation.
    observation: Mapped[Json]
