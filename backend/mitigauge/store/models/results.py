"""The tables of results, their series, and the executions that they came from."""

import uuid
from datetime import datetime
from typing import Literal

from sqlalchemy import BigInteger, ForeignKey, Index, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from mitigauge.store.database import Base, Json, SerialKey
from mitigauge.store.models.cases import CaseColumns

ResultStatus = Literal["ok", "timed-out", "failed"]


class Series(CaseColumns, Base):
    """A case under one setting, across all runs. Its key is a digest of the other columns."""

    __tablename__ = "series"
    __table_args__ = (Index(None, "machine_id", "workload"),)

    id: Mapped[uuid.UUID] = mapped_column(primary_key=True)
    machine_id: Mapped[int] = mapped_column(ForeignKey("machines.id"))
    setting: Mapped[str]


class WorkloadClass(Base):
    """A workload's class, as an agent declared it. A workload that is known only from imported files has none."""

    __tablename__ = "workload_classes"

    workload: Mapped[str] = mapped_column(primary_key=True)
    category: Mapped[str]


class StoredExecution(Base):
    """One workload in one trial: how it went, and what was observed of its processes and its binary."""

    __tablename__ = "executions"
    __table_args__ = (UniqueConstraint("trial_id", "position"),)

    id: Mapped[SerialKey]
    trial_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("trials.id", ondelete="CASCADE"))
    position: Mapped[int]
    workload: Mapped[str]
    params: Mapped[Json]
    # A digest of machine, workload and parameters, by which estimates find earlier durations.
    likeness: Mapped[uuid.UUID | None] = mapped_column(index=True)
    status: Mapped[Literal["finished", "failed"]] = mapped_column(Text)
    problem: Mapped[str | None]
    seconds: Mapped[float | None]
    tool_version: Mapped[str | None]
    resolved: Mapped[Json]
    processes: Mapped[list[Json]]
    thunks: Mapped[list[str] | None]
    usage: Mapped[Json | None]
    conditions: Mapped[Json | None]
    cautions: Mapped[list[Json]]
    # How it was measured. None in imports, and from agents that knew only long, unpinned blocks.
    method: Mapped[Json | None]


class RawOutput(Base):
    __tablename__ = "raw_outputs"

    execution_id: Mapped[int] = mapped_column(
        BigInteger, ForeignKey("executions.id", ondelete="CASCADE"), primary_key=True
    )
    text: Mapped[str]


class Result(Base):
    """One series in one trial."""

    __tablename__ = "results"
    __table_args__ = (UniqueConstraint("trial_id", "series_id"), Index(None, "series_id", "measured_at"))

    id: Mapped[SerialKey]
    trial_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("trials.id", ondelete="CASCADE"))
    series_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("series.id"))
    execution_id: Mapped[int | None] = mapped_column(
        BigInteger, ForeignKey("executions.id", ondelete="CASCADE"), index=True
    )
    measured_at: Mapped[datetime]
    is_primary: Mapped[bool]
    status: Mapped[ResultStatus] = mapped_column(Text)
    problem: Mapped[str | None]
    # Empty where only n, mean and deviation are known.
    samples: Mapped[list[float]]
    n: Mapped[int]
    mean: Mapped[float | None]
    stddev: Mapped[float | None]
    resolution: Mapped[float | None]
    last_digit: Mapped[float | None]
    answer: Mapped[str | None]
    plan: Mapped[str | None]
    # The means of equal, successive parts of a lone sample. Only the sizing of the run's later trials reads them.
    course: Mapped[list[float] | None]


class CachedAnalysis(Base):
    __tablename__ = "cached_analyses"

    run_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    # A digest of baseline, options and analysis version.
    question: Mapped[uuid.UUID] = mapped_column(primary_key=True)
    revision: Mapped[int]
    # The JSON, gzipped.
    document: Mapped[bytes]
