"""Turns a tool's parsed report into measurements, under the same names and units that an import gives them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mitigauge_core.errors import WorkloadError
from mitigauge_core.protocol import Measurement, Params

if TYPE_CHECKING:
    from mitigauge_core.formats.parsed import ParsedFile

# An imported report only earns a caution for these. Here one is enough to fail.
_FAULTS = ("request_errors", "stopped_early")


def require_success(report: ParsedFile) -> ParsedFile:
    """Raises WorkloadError if the report tells of a failure, which a tool may do and still exit with 0."""
    if report.failed_runs:
        raise WorkloadError(report.failed_runs[0].cause)
    for caution in report.cautions:
        if caution.code in _FAULTS:
            raise WorkloadError(caution.message)
    return report


def measurements_of(*reports: ParsedFile, case: Params | None = None) -> list[Measurement]:
    """Pools the samples of these reports, as one measurement for each metric.

    A metric that any report lacks is left out, such as a latency rounded to zero, since the rest would mislead.
    """
    runs = [{result.metric: result for result in require_success(report).results} for report in reports]
    return [
        Measurement(
            metric,
            first.unit,
            first.better,
            [sample for run in runs for sample in run[metric].samples],
            case or {},
            first.primary,
            resolution=max(run[metric].last_digit or 0 for run in runs) or None,
        )
        for metric, first in runs[0].items()
        if first.better and all(metric in run for run in runs)
    ]
