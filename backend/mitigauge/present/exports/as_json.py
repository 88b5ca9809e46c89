"""Writes a run's description, results and comparisons as one JSON document, with each entry on a line of its own."""

import json
import math
from collections.abc import Iterable
from datetime import UTC
from functools import partial
from typing import IO

from pydantic_core import to_jsonable_python
from sqlalchemy.orm import Session

from mitigauge.insight.analyses.service import analysis_of
from mitigauge.insight.states.kernel_lines import Redaction
from mitigauge.present.exports.rows import AnyRow, factor_levels, results_of, streamed
from mitigauge.present.runs.redaction import redaction_for
from mitigauge.store.database import Json
from mitigauge.store.models.runs import Run
from mitigauge.store.runs.schemas import RunSummary

_NAMES = ("machine", "setting", "round", "workload", "params", "metric", "unit", "better", "primary")


def write_json(db: Session, run: Run, file: IO[bytes]) -> None:
    analysis, redaction = analysis_of(db, run), redaction_for(db, [run.id])
    encoded = partial(_encoded, redaction)
    file.write(b'{"run_id": %b,\n"name": %b,\n"baseline": %b' % tuple(map(encoded, (run.id, run.name, run.baseline))))
    # The results come early, since an import recognises the file by them.
    _write_list(file, "results", (encoded(_result(row)) for row in streamed(db, results_of(run))))
    _write_list(file, "comparisons", map(encoded, analysis.comparisons))
    _write_list(file, "warnings", map(encoded, analysis.warnings))
    if run.known_noise:
        _write_list(file, "known_noise", map(encoded, run.known_noise))
    description = {**RunSummary.model_validate(run).model_dump(), "notes": run.notes, "tags": run.tags}
    file.write(b',\n"answer": %b' % encoded(analysis.answer))
    file.write(b',\n"factors": %b,\n"run": %b}\n' % (encoded(factor_levels(db, run)), encoded(description)))


def _write_list(file: IO[bytes], key: str, entries: Iterable[bytes]) -> None:
    file.write(f',\n"{key}": ['.encode())
    for number, entry in enumerate(entries):
        file.write((b",\n  " if number else b"\n  ") + entry)
    file.write(b"\n]")


def _encoded(redaction: Redaction, value: object) -> bytes:
    return json.dumps(redaction.document(to_jsonable_python(value, inf_nan_mode="null")), allow_nan=False).encode()


def _result(row: AnyRow) -> Json:
    # JSON has no NaN, and the statistics set those samples aside too.
    samples = [each for each in row.samples if math.isfinite(each)]
    is_summary = not row.samples and row.n and math.isfinite(row.mean)
    status, problem = _status(row, has_figures=bool(samples or is_summary))
    return {
        **{name: getattr(row, name) for name in _NAMES},
        "status": status,
        "problem": problem,
        "date": row.measured_at.astimezone(UTC),
        "tool_version": row.tool_version,
        "method": row.method,
        "resolution": row.resolution or row.last_digit,
        **({"n": row.n, "mean": row.mean, "stddev": row.stddev} if is_summary else {"samples": samples}),
    }


def _status(row: AnyRow, has_figures: bool) -> tuple[str, str | None]:
    """Returns a result's status and problem. The status is ok only if the statistics use the result."""
    if row.status != "ok":
        return row.status, row.problem
    if row.trial_status != "finished":
        return row.trial_status, row.trial_problem
    if row.excluded_at:
        return "excluded", row.exclusion_reason
    return ("ok", row.problem) if has_figures else ("failed", "No sample is a number.")
