"""The tables of runs, with their frozen settings, jobs, trials and log."""

import uuid
from datetime import datetime
from typing import Literal

from sqlalchemy import BigInteger, ForeignKey, Index, Text, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from mitigauge.stats.model import Stopping
from mitigauge.store.database import Base, CreationTime, Json, SerialKey, UuidKey
from mitigauge.store.models.machines import Machine, Snapshot, StoredState

RunKind = Literal["measured", "imported"]
RunState = Literal["queued", "running", "paused", "cancelling", "overdue", "lost", "finished", "cancelled", "failed"]
JobState = Literal[
    "queued", "running", "paused", "overdue", "lost", "unrestored", "finished", "cancelled", "failed", "released"
]
# unconfirmed: a guest has measured it, and the report of its host is still missing.
TrialStatus = Literal["planned", "running", "unconfirmed", "finished", "void", "failed", "skipped"]
StateRole = Literal["measured", "host"]

WAITING: tuple[JobState, ...] = ("queued", "paused")
LEASED: tuple[JobState, ...] = ("running", "overdue", "lost")
# In these states nobody has shown that the machine is as it was, so it gets no other job.
HOLDING: tuple[JobState, ...] = (*LEASED, "unrestored")
REPORTED: tuple[TrialStatus, ...] = ("unconfirmed", "finished", "void", "failed")
# A job's problem has these words if its trials were measured, and count as skipped only for want of their reports.
NEVER_ARRIVED = "trials never arrived"
# A job's conclusion ends in these words if the run has reached the precision that it aimed at.
AS_NARROW_AS_ASKED = "as narrow as was asked."


class Run(Base):
    __tablename__ = "runs"
    __table_args__ = (
        Index("runs_one_import_idx", "import_digest", unique=True, postgresql_where=text("deleted_at IS NULL")),
        Index("runs_deleted_idx", "deleted_at", postgresql_where=text("deleted_at IS NOT NULL")),
    )

    id: Mapped[UuidKey]
    name: Mapped[str]
    kind: Mapped[RunKind] = mapped_column(Text)
    state: Mapped[RunState] = mapped_column(Text)
    baseline: Mapped[str | None]
    # The settings that a person said are the protected side.
    protected: Mapped[list[str]] = mapped_column(default=list, server_default="{}")
    rounds: Mapped[int | None]
    stopping: Mapped[Stopping] = mapped_column(Text, default="fixed", server_default="fixed")
    # What later stages and repeats are planned from: the `request`, the workloads of its `suite`, and by machine the
    # `screened` switches. Earlier releases kept none of these for a run of fixed length. `extensions` lists each time
    # that rounds were added.
    brief: Mapped[Json | None]
    # What it borrowed about noise from earlier runs. It is frozen at the start, so that its verdicts never change.
    known_noise: Mapped[list[Json]] = mapped_column(default=list, server_default="[]", deferred=True)
    seed: Mapped[int | None] = mapped_column(BigInteger)
    suite: Mapped[str | None]
    machines: Mapped[list[str]]
    settings: Mapped[list[str]]
    workloads: Mapped[list[str]]
    notes: Mapped[str] = mapped_column(server_default="")
    tags: Mapped[list[str]] = mapped_column(server_default="{}")
    credit: Mapped[str | None]
    is_example: Mapped[bool] = mapped_column(default=False, server_default="false")
    # A digest of what was imported, so that importing it again adds nothing.
    import_digest: Mapped[uuid.UUID | None]
    # Warnings about the files that it was imported from.
    cautions: Mapped[list[Json]] = mapped_column(default=list, server_default="[]")
    max_parallel: Mapped[int | None]
    # If set, even jobs that change nothing wait for a maintenance window, since nobody is there to watch them.
    keeps_to_windows: Mapped[bool] = mapped_column(default=False, server_default="false")
    # The machines, and the settings on single machines, that were asked for and cannot be run.
    left_out: Mapped[list[Json]] = mapped_column(default=list, server_default="[]")
    # Raised by anything that can change its answer.
    revision: Mapped[int] = mapped_column(default=0)
    created_by: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="SET NULL"))
    created_at: Mapped[CreationTime] = mapped_column(index=True)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    cancelled_at: Mapped[datetime | None]
    # A query that lists runs must leave the deleted ones out: see `visibility`.
    deleted_at: Mapped[datetime | None]
    deleted_by: Mapped[str | None]

    jobs: Mapped[list["Job"]] = relationship(back_populates="run", order_by="Job.position")


class FrozenSetting(Base):
    """What a setting's name meant on one machine in one run."""

    __tablename__ = "settings"
    __table_args__ = (UniqueConstraint("run_id", "machine_id", "name"),)

    id: Mapped[UuidKey]
    run_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"))
    machine_id: Mapped[int] = mapped_column(ForeignKey("machines.id"))
    name: Mapped[str]
    position: Mapped[int]
    factors: Mapped[Json]
    switches: Mapped[list[Json]] = mapped_column(default=list)
    expected: Mapped[Json] = mapped_column(default=dict)

    run: Mapped[Run] = relationship()
    machine: Mapped[Machine] = relationship()


class Job(Base):
    """The trials that one agent is to do in one go."""

    __tablename__ = "jobs"
    __table_args__ = (
        Index("jobs_one_holder_idx", "machine_id", unique=True, postgresql_where=text(f"state IN {HOLDING}")),
        Index("jobs_waiting_idx", "machine_id", "created_at", postgresql_where=text(f"state IN {WAITING}")),
    )

    id: Mapped[UuidKey]
    run_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    machine_id: Mapped[int] = mapped_column(ForeignKey("machines.id"))
    position: Mapped[int]
    state: Mapped[JobState] = mapped_column(Text)
    # A host's job has no trials of its own: it holds the settings of its partner's.
    role: Mapped[StateRole] = mapped_column(Text, server_default="measured")
    partner_id: Mapped[uuid.UUID | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"))
    disrupts: Mapped[bool] = mapped_column(server_default="false")
    weakens: Mapped[bool] = mapped_column(server_default="false")
    # The job as it goes to the agent, and the schemas of its workloads at the time.
    order: Mapped[Json] = mapped_column("job_order")
    offers: Mapped[list[Json]] = mapped_column(deferred=True)
    preparation_seconds: Mapped[float]
    # These four are from the last heartbeat.
    activity: Mapped[str | None]
    weakened: Mapped[bool] = mapped_column(server_default="false")
    instruction: Mapped[str | None]
    visit: Mapped[str | None]
    problem: Mapped[str | None]
    # In a run of stages, what the data said after this one, and what followed.
    conclusion: Mapped[str | None]
    created_at: Mapped[CreationTime]
    started_at: Mapped[datetime | None]
    leased_at: Mapped[datetime | None]
    # These two count only the maintenance windows before the present one.
    spent_seconds: Mapped[float] = mapped_column(server_default="0")
    pauses: Mapped[int] = mapped_column(server_default="0")
    # When a running job turns overdue, or an overdue one turns lost.
    deadline: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]
    restored: Mapped[bool | None]
    checks: Mapped[list[Json]] = mapped_column(default=list, server_default="[]")
    state_before_id: Mapped[uuid.UUID | None] = mapped_column(ForeignKey("states.id"))
    state_after_id: Mapped[uuid.UUID | None] = mapped_column(ForeignKey("states.id"))

    run: Mapped[Run] = relationship(back_populates="jobs")
    machine: Mapped[Machine] = relationship()
    trials: Mapped[list["Trial"]] = relationship(back_populates="job", order_by="Trial.position")
    partner: Mapped["Job | None"] = relationship(remote_side="Job.id", post_update=True)
    state_before: Mapped[StoredState | None] = relationship(foreign_keys=state_before_id)
    state_after: Mapped[StoredState | None] = relationship(foreign_keys=state_after_id)

    @property
    def measuring_job(self) -> "Job":
        """Returns the job that has the trials: the guest's if this is a host's job, or else this one."""
        return self.partner if self.role == "host" and self.partner else self

    def due_trials(self) -> list["Trial"]:
        return [trial for trial in self.measuring_job.trials if trial.status not in REPORTED]


class Trial(Base):
    __tablename__ = "trials"

    id: Mapped[UuidKey]
    run_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    job_id: Mapped[uuid.UUID | None] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), index=True)
    setting_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("settings.id", ondelete="CASCADE"), index=True)
    round: Mapped[int | None]
    position: Mapped[int]
    status: Mapped[TrialStatus] = mapped_column(Text)
    attempt: Mapped[int | None]
    problem: Mapped[str | None]
    boot_id: Mapped[str | None]
    snapshot_id: Mapped[int | None] = mapped_column(ForeignKey("snapshots.id"))
    # This includes the boots that lead to the trial.
    estimated_seconds: Mapped[float | None]
    boot_seconds: Mapped[float | None]
    host_visit: Mapped[str | None]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    excluded_at: Mapped[datetime | None]
    excluded_by: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="SET NULL"))
    exclusion_reason: Mapped[str | None]

    job: Mapped[Job | None] = relationship(back_populates="trials")
    setting: Mapped[FrozenSetting] = relationship()
    snapshot: Mapped[Snapshot | None] = relationship()
    states: Mapped[list["TrialState"]] = relationship()

    def observed(self, role: StateRole = "measured") -> Json | None:
        """Returns the state that was observed on the measured machine, or on its host."""
        return next((link.state.observed for link in self.states if link.role == role), None)


class TrialState(Base):
    __tablename__ = "trial_states"

    trial_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("trials.id", ondelete="CASCADE"), primary_key=True)
    role: Mapped[StateRole] = mapped_column(Text, primary_key=True)
    state_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("states.id"))

    state: Mapped[StoredState] = relationship(lazy="selectin")


class LogEntry(Base):
    __tablename__ = "log_entries"
    __table_args__ = (UniqueConstraint("job_id", "line_id"),)

    id: Mapped[SerialKey]
    job_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))
    line_id: Mapped[str]
    at: Mapped[datetime]
    text: Mapped[str]
