"""The table of the suites that users saved."""

from sqlalchemy.orm import Mapped, mapped_column

from mitigauge.store.database import Base, CreationTime, Json, SerialKey


class SavedSuite(Base):
    __tablename__ = "suites"

    id: Mapped[SerialKey]
    name: Mapped[str] = mapped_column(unique=True)
    description: Mapped[str]
    workloads: Mapped[list[Json]]
    created_at: Mapped[CreationTime]
