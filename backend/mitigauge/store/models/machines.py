"""The tables of machines, their observed states, their snapshots, their uses, and aliases."""

import uuid
from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from mitigauge.store.database import Base, CreationTime, Json, SerialKey

AliasKind = Literal["machine", "setting", "workload"]


class StoredState(Base):
    """An observed state. Its key is a digest of it, so the thousands of trials that saw it share one row."""

    __tablename__ = "states"

    id: Mapped[uuid.UUID] = mapped_column(primary_key=True)
    observed: Mapped[Json]


class Profile(Base):
    """Facts and a state, without what only tells one machine from the next. Its key is a digest, so alikes share it."""

    __tablename__ = "profiles"

    id: Mapped[uuid.UUID] = mapped_column(primary_key=True)
    facts: Mapped[Json]
    state: Mapped[Json | None]


class Snapshot(Base):
    """A machine's facts and state from `taken_at` until its next snapshot."""

    __tablename__ = "snapshots"

    id: Mapped[SerialKey]
    machine_id: Mapped[int] = mapped_column(ForeignKey("machines.id", ondelete="CASCADE"), index=True)
    taken_at: Mapped[CreationTime]
    facts: Mapped[Json]
    state_id: Mapped[uuid.UUID | None] = mapped_column(ForeignKey("states.id"))
    # Derived from the facts and the state. Where it is empty, the worker fills it in once the inventory needs it.
    profile_id: Mapped[uuid.UUID | None] = mapped_column(ForeignKey("profiles.id"))

    state: Mapped[StoredState | None] = relationship(lazy="joined")


class Machine(Base):
    __tablename__ = "machines"

    id: Mapped[SerialKey]
    name: Mapped[str] = mapped_column(unique=True)
    host_id: Mapped[int | None] = mapped_column(ForeignKey("machines.id", ondelete="SET NULL"))
    labels: Mapped[list[str]] = mapped_column(server_default="{}")
    created_at: Mapped[CreationTime]
    snapshot_id: Mapped[int | None] = mapped_column(ForeignKey("snapshots.id", use_alter=True, ondelete="SET NULL"))
    # The use that was declared for the machine itself. It wins over those of its labels.
    use: Mapped[str | None]
    # The date of the state file that gave `resting_state_id`. It is empty if an agent gave it.
    state_file_at: Mapped[datetime | None]
    # The rest is what its agent last said, and stays empty for a machine known only from imported results.
    last_seen_at: Mapped[datetime | None]
    agent_version: Mapped[str | None]
    protocol: Mapped[int | None]
    policy: Mapped[Json | None]
    catalogue: Mapped[Json | None] = mapped_column(deferred=True)
    on_battery: Mapped[bool] = mapped_column(server_default="false")
    poll_digest: Mapped[uuid.UUID | None]
    # When its present maintenance window ends. This is in the past outside a window, and empty if it has none.
    window_until: Mapped[datetime | None]
    # The last state that it reported while no run held it, or else that of its newest state file.
    resting_state_id: Mapped[uuid.UUID | None] = mapped_column(ForeignKey("states.id"))

    host: Mapped["Machine | None"] = relationship(remote_side="Machine.id")
    snapshot: Mapped[Snapshot | None] = relationship(foreign_keys=snapshot_id)


class LabelUse(Base):
    """The use that was declared for the machines with a label."""

    __tablename__ = "label_uses"

    label: Mapped[str] = mapped_column(primary_key=True)
    use: Mapped[str]


class Review(Base):
    """What the worker found when it last held a machine's state against its use."""

    __tablename__ = "reviews"

    machine_id: Mapped[int] = mapped_column(ForeignKey("machines.id", ondelete="CASCADE"), primary_key=True)
    # A digest of all that the finding depends on. The machine is reviewed again when it changes.
    basis: Mapped[str]
    # The names of its violations. An alert has been raised for each.
    violations: Mapped[list[str]]


class Alias(Base):
    """A declaration that two machines, settings or workloads are the same. It applies on reading."""

    __tablename__ = "aliases"
    __table_args__ = (UniqueConstraint("kind", "name"),)

    id: Mapped[SerialKey]
    kind: Mapped[AliasKind] = mapped_column(Text)
    name: Mapped[str]
    same_as: Mapped[str]
    created_at: Mapped[CreationTime]
