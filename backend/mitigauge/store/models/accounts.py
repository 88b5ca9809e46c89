"""The tables of users, their credentials and the audit log."""

from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from mitigauge.store.database import Base, CreationTime, Json, SerialKey

# Each may do all that the one before it may.
Role = Literal["viewer", "runner", "operator", "admin"]
TokenKind = Literal["api", "session", "sign-in", "invitation", "enrolment", "agent"]


class User(Base):
    """A person's account. It is never deleted, so that the audit log keeps its names."""

    __tablename__ = "users"

    id: Mapped[SerialKey]
    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[Role] = mapped_column(Text)
    created_at: Mapped[CreationTime]
    password_hash: Mapped[str | None]
    password_set_at: Mapped[datetime | None]
    # The issuer of their single sign-on, a space, and who they are there.
    identity: Mapped[str | None] = mapped_column(unique=True)
    disabled_at: Mapped[datetime | None]
    # When they last stopped being disabled or a viewer. The links that they made before that stay ended.
    rights_regained_at: Mapped[datetime | None]


class FormerUser(Base):
    """A user whom a restore removed. If a later restore brings them back, they get no more than they had."""

    __tablename__ = "former_users"

    name: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[datetime] = mapped_column(primary_key=True)
    role: Mapped[Role] = mapped_column(Text)
    password_set_at: Mapped[datetime | None]
    disabled_at: Mapped[datetime | None]
    rights_regained_at: Mapped[datetime | None]


class Token(Base):
    """Any credential. Only its digest is kept."""

    __tablename__ = "tokens"

    id: Mapped[SerialKey]
    kind: Mapped[TokenKind] = mapped_column(Text)
    digest: Mapped[str] = mapped_column(unique=True)
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    machine_id: Mapped[int | None] = mapped_column(ForeignKey("machines.id", ondelete="CASCADE"), index=True)
    # What an enrolment token gives each machine that joins with it.
    labels: Mapped[list[str]] = mapped_column(server_default="{}")
    created_at: Mapped[CreationTime]
    expires_at: Mapped[datetime | None]
    revoked_at: Mapped[datetime | None]
    name: Mapped[str | None]
    # The highest role that it acts with. One that has a scope manages no credentials, and so cannot outlive itself.
    scope: Mapped[Role | None] = mapped_column(Text)
    # The API token or session that it was first traded for, and ends with.
    parent_id: Mapped[int | None] = mapped_column(ForeignKey("tokens.id", ondelete="CASCADE"), index=True)

    # The admin who issued an invitation. It ends when they stop being an admin.
    issued_by: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))

    user: Mapped[User | None] = relationship(foreign_keys=user_id)


class Revocation(Base):
    """A revoked link or token. This outlives its row, so that no restore can make it work again."""

    __tablename__ = "revocations"

    digest: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[CreationTime]


class FailedSignIn(Base):
    __tablename__ = "failed_sign_ins"

    id: Mapped[SerialKey]
    at: Mapped[CreationTime] = mapped_column(index=True)
    # A digest, since people type their password into the wrong field.
    name_digest: Mapped[str]
    address: Mapped[str]


class AuditEvent(Base):
    __tablename__ = "audit_events"

    id: Mapped[SerialKey]
    at: Mapped[CreationTime]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="SET NULL"))
    action: Mapped[str]
    details: Mapped[Json]

    user: Mapped[User | None] = relationship()
