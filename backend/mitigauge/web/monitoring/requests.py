"""Logs and counts each request by its route. Its URL is never used, since that may hold a token."""

import logging
import time

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# The docs show this name, and log filters rely on it.
logger = logging.getLogger("mitigauge.monitoring.requests")
THIS_PROCESS = CollectorRegistry()
ProcessCollector(registry=THIS_PROCESS)
_REQUESTS = Counter(
    "mitigauge_http_requests", "Requests that this process answered.", ["route", "status"], registry=THIS_PROCESS
)
_SECONDS = Histogram(
    "mitigauge_http_request_seconds",
    "How long this process took to answer.",
    ["route"],
    buckets=(0.025, 0.1, 0.5, 2.5, 10),
    registry=THIS_PROCESS,
)
# These parameters of a path hold no secret, so they may be logged.
_PLAIN_IDS = ("run_id", "machine_id", "job_id", "import_id")
# Machines call these routes every few seconds, so their successes are logged only at the debug level.
_ROUTINE = ("poll", "heartbeat", "health", "read_metrics")


def with_request_log(app: ASGIApp) -> ASGIApp:
    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await app(scope, receive, send)
            return
        status, started = 500, time.monotonic()

        async def send_and_note(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
            await send(message)

        try:
            await app(scope, receive, send_and_note)
        finally:
            _record(scope, status, time.monotonic() - started)

    return wrapped


def _record(scope: Scope, status: int, seconds: float) -> None:
    # A route's name is its operation's id in the OpenAPI document.
    route = getattr(scope.get("route"), "name", scope.get("route_name", "none"))
    _REQUESTS.labels(route, status).inc()
    _SECONDS.labels(route).observe(seconds)
    fields = {"method": scope["method"], "route": route, "status": status, "seconds": round(seconds, 3)}
    fields["client"] = scope["client"][0] if scope.get("client") else "unknown"
    fields |= {name: value for name, value in scope.get("path_params", {}).items() if name in _PLAIN_IDS}
    level = logging.DEBUG if route in _ROUTINE and status < 400 else logging.INFO
    logger.log(level, "%s %s %s from %s", fields["method"], route, status, fields["client"], extra=fields)
