"""The table of the rates that agents have observed."""

import uuid
from datetime import datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from mitigauge.store.database import Base, Json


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
