"""Decides when errors spoil a run of an HTTP load generator, which counts a quick error as a request served."""

from typing import Optional

from mitigauge_core.formats.parsing.readings import Readings

_SPOILING_SHARE = 0.25
# A server that closes each connection causes one socket error per good response.
_SPOILING_SOCKET_ERRORS_PER_RESPONSE = 2


def failure_by_errors(readings: Readings, line: int, responses: int, errors: int, socket_errors: int) -> Optional[str]:
    """Says why the errors fail the run, if they do. Fewer errors only add a caution to `readings`."""
    if not responses:
        return "No request was answered."
    if errors >= _SPOILING_SHARE * responses:
        return f"{errors:,} of {responses:,} responses were errors."
    if socket_errors > _SPOILING_SOCKET_ERRORS_PER_RESPONSE * responses:
        return f"There were {socket_errors:,} socket errors for {responses:,} responses."
    if errors or socket_errors:
        readings.caution(
            "request_errors",
            f"Some runs had errors; the one at line {line} had {errors + socket_errors:,} for {responses:,} responses.",
            "Errors distort the rate and the latency. Lower the load until there are none.",
        )
    return None
