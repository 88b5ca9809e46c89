"""Builds the commands that start the service's own processes: the API, the Celery worker and its scheduler."""

import os
import signal
import socket
import sys
from pathlib import Path

import httpx

from mitigauge.base.config import config
from mitigauge.embedded.child import Command

_CELERY = (sys.executable, "-m", "celery", "--app", "mitigauge.embedded.worker", "--quiet")
# The worker runs several tasks at a time, so that a long import does not hold up the tick.
WORKER_ARGUMENTS = (
    "worker",
    "--pool=threads",
    "--concurrency=4",
    "--without-gossip",
    "--without-mingle",
    "--without-heartbeat",
)
SCHEDULER_ARGUMENTS = ("beat", "--scheduler=celery.beat:Scheduler")


def api_command(listener: socket.socket, awaited_machine: str | None) -> Command:
    uvicorn = [
        sys.executable,
        "-m",
        "uvicorn",
        "mitigauge.web.app:create_app",
        "--factory",
        f"--fd={listener.fileno()}",
    ]
    # An access log would hold sign-in links.
    options = ["--no-access-log", "--log-level=warning", "--timeout-graceful-shutdown=5", "--workers=1"]
    options.append(f"--forwarded-allow-ips={config().trusted_proxies}")
    environment = {**_environment(), "MITIGAUGE_AWAIT_MACHINE": awaited_machine or ""}
    return Command("The API", [*uvicorn, *options], environment, descriptors=[listener.fileno()])


def worker_command(logs: Path) -> Command:
    return Command("The worker", [*_CELERY, *WORKER_ARGUMENTS], _environment(), log=logs / "worker.log")


def scheduler_command(logs: Path) -> Command:
    # It keeps its schedule in memory and only sends ticks, so it has nothing to finish when it stops.
    arguments = [*_CELERY, *SCHEDULER_ARGUMENTS]
    return Command("The scheduler", arguments, _environment(), log=logs / "scheduler.log", stop_signal=signal.SIGKILL)


def is_healthy(client: httpx.Client) -> bool:
    try:
        return client.get("/api/v1/health").status_code == 200
    except httpx.TransportError:
        return False


def _environment() -> dict[str, str]:
    """Returns this process's environment without the variables of Celery and Uvicorn.

    Those were meant for some other application, and would override our options.
    """
    return {name: value for name, value in os.environ.items() if not name.startswith(("CELERY_", "UVICORN_"))}
