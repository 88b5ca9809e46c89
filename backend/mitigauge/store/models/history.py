"""The tables that views across runs read instead of samples. All of it is derived, and can be made again."""

import uuid
from datetime import date, datetime

from sqlalchemy import ForeignKey, Index, Integer, Text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from mitigauge.stats.model import Outcome
from mitigauge.store.database import Base, CreationTime, Json
from mitigauge.store.models.cases import CaseColumns


class Track(CaseColumns, Base):
    """What history follows: a series' own level, or its cost against a less protected setting.

    Its key is a digest of the other columns.
    """

    __tablename__ = "tracks"
    __table_args__ = (Index(None, "machine_id", "workload"),)

    id: Mapped[uuid.UUID] = mapped_column(primary_key=True)
    machine_id: Mapped[int] = mapped_column(ForeignKey("machines.id", ondelete="CASCADE"))
    setting: Mapped[str]
    # The less protected setting of a cost. It is empty for a level.
    against: Mapped[str | None]


class Point(Base):
    """A track's value in one run. An import with several dates has a point for each."""

    __tablename__ = "points"
    __table_args__ = (Index("points_newest_idx", "track_id", "is_dated", "measured_at", "run_id"),)

    track_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("tracks.id", ondelete="CASCADE"), primary_key=True)
    measured_at: Mapped[datetime] = mapped_column(primary_key=True)
    run_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True, index=True)
    value: Mapped[float]
    low: Mapped[float | None]
    high: Mapped[float | None]
    is_primary: Mapped[bool]
    # A point from undated files bears the date of their import, and never takes the place of a dated point.
    is_dated: Mapped[bool] = mapped_column(server_default="true")
    occasion: Mapped[date | None]
    caveats: Mapped[list[str]] = mapped_column(server_default="{}")
    widening: Mapped[float] = mapped_column(server_default="1")
    # The fields of its `UsedMethod`. None stands for long, unpinned blocks.
    method: Mapped[Json | None]
    # Only a cost has these three. A cost of greater breadth spans more of the mitigations.
    outcome: Mapped[Outcome | None] = mapped_column(Text)
    breadth: Mapped[list[int] | None] = mapped_column(ARRAY(Integer))
    by_round: Mapped[Json | None]
    # For a cost, these two describe the more protected side.
    state_id: Mapped[uuid.UUID | None]
    circumstances: Mapped[Json]


class StoredHolding(Base):
    """Says that a machine has points of a workload, and what its tracks' newest points have in common."""

    __tablename__ = "holdings"

    machine_id: Mapped[int] = mapped_column(ForeignKey("machines.id", ondelete="CASCADE"), primary_key=True)
    workload: Mapped[str] = mapped_column(primary_key=True)
    has_query: Mapped[bool]
    has_cost: Mapped[bool]
    is_example: Mapped[bool]
    newest: Mapped[datetime]
    tracks: Mapped[int]


class KeptView(Base):
    """A cached copy of a view, or of the metrics, that reads every machine."""

    __tablename__ = "kept_views"

    # A digest of the next two.
    question: Mapped[uuid.UUID] = mapped_column(primary_key=True)
    # A digest of the view's name and time zone.
    subject: Mapped[uuid.UUID]
    # The choices that were asked for, and then the same with their defaults. As JSON text, they may hold any character.
    asked: Mapped[str]
    chosen: Mapped[str]
    # These four are its `Origin`.
    basis: Mapped[uuid.UUID]
    progress: Mapped[uuid.UUID]
    tracked_runs: Mapped[int]
    made_at: Mapped[datetime]
    gzipped: Mapped[bytes]


class TrackedRun(Base):
    """A run whose points are stored."""

    __tablename__ = "tracked_runs"

    run_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    revision: Mapped[int]
    analysis_version: Mapped[int]
    # The time of its latest result, which for an import may be years before the run was made.
    measured_at: Mapped[datetime | None]
    # Why it has no points, if the worker failed on it.
    problem: Mapped[str | None]
    shifts_due: Mapped[bool]
    # Whether its answer is complete, and the caveats that belong to no single point.
    complete: Mapped[bool | None]
    caveats: Mapped[list[Json]] = mapped_column(server_default="[]")


class StoredShift(Base):
    """A step in a track from one level to another."""

    __tablename__ = "shifts"

    track_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("tracks.id", ondelete="CASCADE"), primary_key=True)
    # These two name the first point at the new level.
    measured_at: Mapped[datetime] = mapped_column(primary_key=True, index=True)
    run_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True, index=True)
    earlier_run_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    before: Mapped[float]
    after: Mapped[float]
    is_clear: Mapped[bool]
    causes: Mapped[list[str]]
    found_at: Mapped[CreationTime]
