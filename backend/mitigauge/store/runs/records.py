"""What the writer takes. A source of runs translates its input into these. The models explain the columns."""

import uuid
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from mitigauge.base.digests import content_id
from mitigauge.stats.model import Stopping, Summary
from mitigauge.store.database import Json
from mitigauge.store.models.runs import FrozenSetting, RunKind, RunState, TrialStatus
from mitigauge_core.formats.values import canonical_params
from mitigauge_core.protocol import Measurement, Params


@dataclass(kw_only=True)
class RunRecord:
    id: uuid.UUID = field(default_factory=uuid.uuid4)
    name: str
    kind: RunKind
    state: RunState
    machines: list[str]
    settings: list[str]
    workloads: list[str]
    baseline: str | None
    protected: list[str] = field(default_factory=list)
    rounds: int | None = None
    stopping: Stopping = "fixed"
    brief: Json | None = None
    known_noise: list[Json] = field(default_factory=list)
    seed: int | None = None
    suite: str | None = None
    max_parallel: int | None = None
    left_out: list[Json] = field(default_factory=list)
    notes: str = ""
    tags: list[str] = field(default_factory=list)
    credit: str | None = None
    import_digest: uuid.UUID | None = None
    cautions: list[Json] = field(default_factory=list)
    # None leaves the time to the database.
    created_at: datetime | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    cancelled_at: datetime | None = None


@dataclass(kw_only=True)
class TrialRecord:
    id: uuid.UUID = field(default_factory=uuid.uuid4)
    setting: FrozenSetting
    round: int | None
    position: int
    status: TrialStatus = "finished"
    state_id: uuid.UUID | None = None
    host_state_id: uuid.UUID | None = None
    snapshot_id: int | None = None
    job_id: uuid.UUID | None = None
    estimated_seconds: float | None = None
    attempt: int | None = None
    problem: str | None = None
    boot_id: str | None = None
    boot_seconds: float | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    excluded_at: datetime | None = None
    exclusion_reason: str | None = None


@dataclass(kw_only=True)
class ExecutionRecord:
    trial_id: uuid.UUID
    position: int
    workload: str
    params: Params
    status: Literal["finished", "failed"]
    problem: str | None
    tool_version: str | None
    output: str | None
    # The rest is known only where an agent ran the workload.
    likeness: uuid.UUID | None = None
    seconds: float | None = None
    resolved: Params = field(default_factory=dict)
    processes: list[Json] = field(default_factory=list)
    thunks: list[str] | None = None
    usage: Json | None = None
    conditions: Json | None = None
    method: Json | None = None
    cautions: list[Json] = field(default_factory=list)


@dataclass
class ResultRecord:
    """One series in one trial."""

    trial_id: uuid.UUID
    setting: FrozenSetting
    workload: str
    measurement: Measurement
    measured_at: datetime
    summary: Summary | None = None
    execution_id: int | None = None
    last_digit: float | None = None
    # The row of its series. A source with many results of each series may make it once, and pass it.
    series: Json = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.series = self.series or series_row(self.setting, self.workload, self.measurement)


def series_row(setting: FrozenSetting, workload: str, measurement: Measurement) -> Json:
    """Makes the row of a measurement's series. Its `params` must hold every parameter that identifies the case.

    The row's `id` is a digest of the other columns, so stored ids depend on these names.
    """
    row = {
        "machine_id": setting.machine_id,
        "setting": setting.name,
        "workload": workload,
        "params": canonical_params(measurement.params),
        "metric": measurement.metric,
        "unit": measurement.unit,
        "better": measurement.better,
    }
    return {"id": content_id(row), **row}
