"""Writes results in bulk, whoever measured them."""

import math
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy.orm import Session

from mitigauge.base.digests import content_id
from mitigauge.stats.model import Summary
from mitigauge.store.bulk import add_missing, copy_rows
from mitigauge.store.models.results import Result, Series
from mitigauge_core.formats.values import canonical_params
from mitigauge_core.protocol import Measurement, Params, WorkloadRequest

_COLUMNS = {
    **{"trial_id": "uuid", "series_id": "uuid", "execution_id": "int8", "measured_at": "timestamptz"},
    **{"is_primary": "bool", "status": "text", "problem": "text", "samples": "float8[]"},
    **{"n": "int4", "mean": "float8", "stddev": "float8"},
    **{"resolution": "float8", "last_digit": "float8", "answer": "text", "plan": "text"},
}


@dataclass(frozen=True)
class NewResult:
    trial_id: uuid.UUID
    series: dict[str, Any]
    measurement: Measurement
    measured_at: datetime
    summary: Summary | None = None
    execution_id: int | None = None
    last_digit: float | None = None


def series_row(
    machine_id: int, setting: str, workload: str, shared: Params, measurement: Measurement
) -> dict[str, Any]:
    row = {
        "machine_id": machine_id,
        "setting": setting,
        "workload": workload,
        "params": canonical_params({**shared, **measurement.params}),
        "metric": measurement.metric,
        "unit": measurement.unit,
        "better": measurement.better,
    }
    return {"id": content_id(row), **row}


def store_results(db: Session, results: Sequence[NewResult]) -> None:
    if not results:
        return
    db.flush()
    add_missing(db, Series.__tablename__, {result.series["id"]: result.series for result in results})
    copy_rows(db, Result.__tablename__, _COLUMNS, map(_row, results))


def _row(result: NewResult) -> tuple[Any, ...]:
    each = result.measurement
    return (
        *(result.trial_id, result.series["id"], result.execution_id, result.measured_at),
        *(each.primary, each.status, each.problem, each.samples),
        *_reduce(result),
        *(each.resolution, result.last_digit, each.answer, each.plan),
    )


def _reduce(result: NewResult) -> tuple[int, float | None, float | None]:
    if result.summary:
        return result.summary.n, result.summary.mean, result.summary.stddev
    samples = result.measurement.samples
    n = len(samples)
    if n == 0:
        return 0, None, None
    mean = sum([sample / n for sample in samples])
    return n, mean, math.dist(samples, [mean] * n) / math.sqrt(n - 1) if n > 1 else None


def likeness(machine_id: int, workload: WorkloadRequest) -> uuid.UUID:
    return content_id(machine_id, workload.name, workload.params)
