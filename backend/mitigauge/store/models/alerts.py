"""The tables of alerts, their destinations and their deliveries."""

import uuid
from datetime import datetime
from typing import Literal

from sqlalchemy import CheckConstraint, ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from mitigauge.base.digests import content_id
from mitigauge.store.database import Base, CreationTime, SerialKey

Event = Literal[
    "run-finished", "run-failed", "machine-overdue", "machine-unrestored", "cost-shift", "state-changed", "use-violated"
]
AlertEvent = Literal[Event, "test"]
DeliveryState = Literal["pending", "sent", "failed"]


class Destination(Base):
    __tablename__ = "alert_destinations"
    __table_args__ = (CheckConstraint("num_nonnulls(plain_url, encrypted_url) = 1", name="alert_destinations_one_url"),)

    id: Mapped[SerialKey]
    name: Mapped[str] = mapped_column(unique=True)
    # The URL holds passwords and tokens, so only the sender uses it. Everyone else gets `address`.
    encrypted_url: Mapped[str | None]
    # An earlier release stored the URL unencrypted. It stays here until a process that has a key encrypts it.
    plain_url: Mapped[str | None]
    address: Mapped[str]
    events: Mapped[list[str]]
    # Where its admin reached the service. Links are built on it while there is no public URL.
    base_url: Mapped[str]
    created_at: Mapped[CreationTime]

    @property
    def digest(self) -> str:
        """Returns its key in the table of revocations, by which a restore knows that it was deleted."""
        return content_id("destination", self.id, self.created_at.timestamp()).hex


class Alert(Base):
    __tablename__ = "alerts"

    id: Mapped[SerialKey]
    at: Mapped[CreationTime]
    event: Mapped[AlertEvent] = mapped_column(Text)
    # Names a cause that may be noticed more than once, so that it raises only one alert.
    key: Mapped[str | None] = mapped_column(unique=True)
    title: Mapped[str]
    body: Mapped[str]
    # The path of the dashboard's page that tells more.
    path: Mapped[str]
    # The run whose answer its messages quote.
    run_id: Mapped[uuid.UUID | None] = mapped_column(ForeignKey("runs.id", ondelete="SET NULL"), index=True)

    deliveries: Mapped[list["Delivery"]] = relationship(back_populates="alert", order_by="Delivery.id")


class Delivery(Base):
    """One alert on its way to one destination."""

    __tablename__ = "alert_deliveries"

    id: Mapped[SerialKey]
    alert_id: Mapped[int] = mapped_column(ForeignKey("alerts.id", ondelete="CASCADE"), index=True)
    destination_id: Mapped[int] = mapped_column(ForeignKey("alert_destinations.id", ondelete="CASCADE"), index=True)
    attempts: Mapped[int] = mapped_column(server_default="0")
    # Empty once it was sent, or given up on.
    due_at: Mapped[datetime | None] = mapped_column(index=True)
    sent_at: Mapped[datetime | None]
    # Why the last attempt failed.
    problem: Mapped[str | None]

    alert: Mapped[Alert] = relationship(back_populates="deliveries")
    destination: Mapped[Destination] = relationship()

    @property
    def state(self) -> DeliveryState:
        if self.sent_at:
            return "sent"
        return "pending" if self.due_at else "failed"
