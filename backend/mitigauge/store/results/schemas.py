"""Describes a stored result as the API gives it."""

import uuid
from dataclasses import dataclass
from datetime import datetime

from mitigauge.stats.case import Case
from mitigauge.store.models.results import ResultStatus


@dataclass(frozen=True)
class ResultView(Case):
    trial_id: uuid.UUID
    execution_id: int | None
    setting: str
    round: int | None
    primary: bool
    status: ResultStatus
    problem: str | None
    samples: list[float]
    n: int
    mean: float | None
    stddev: float | None
    measured_at: datetime
