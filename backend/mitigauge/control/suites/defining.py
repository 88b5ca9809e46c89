"""Provides the shorthand in which the built-in suites are written."""

from mitigauge.control.suites.schemas import SuiteView
from mitigauge_core.protocol import Scalar, WorkloadRequest

_SHORT_NOTICE = "A short suite shows that its tools work here. Its sizes are too small for figures to act on."


def workload(name: str, /, **params: Scalar) -> WorkloadRequest:
    return WorkloadRequest(name, params)


def with_short_variant(
    name: str, description: str, full: list[WorkloadRequest], short: list[WorkloadRequest]
) -> list[SuiteView]:
    """Makes two suites: `name` with the full workloads, and `name-short` for trying its tools."""
    briefly = f"The workloads of {name}, small enough to try in a few minutes."
    return [
        SuiteView(name=name, description=description, workloads=full),
        SuiteView(name=f"{name}-short", description=briefly, workloads=short, notice=_SHORT_NOTICE),
    ]
