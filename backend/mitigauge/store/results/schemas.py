import uuid
from datetime import datetime

from pydantic import (
    BaseModel,
)

from mitigauge.store.models.results import ResultStatus
from mitigauge_core.protocol import Better, Params


class ResultView(BaseModel):
    trial_id: uuid.UUID
    execution_id: int | None
    machine: str
    setting: str
    round: int | None
    workload: str
    params: Params
    metric: str
    unit: str
    better: Better
    primary: bool
    status: ResultStatus
    problem: str | None
    samples: list[float]
    n: int
    mean: float | None
    stddev: float | None
    measured_at: datetime
