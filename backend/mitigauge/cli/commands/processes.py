"""Implements `mitigauge migrate`, `api`, `worker` and `scheduler`, each of which runs one part of `serve`."""

from pathlib import Path
from typing import Annotated

import typer

from mitigauge.base.locations import DEFAULT_HOST, DEFAULT_PORT
from mitigauge.cli.options.common import ListenHost, ListenPort

AliveFile = Annotated[
    Path | None, typer.Option(dir_okay=False, help="Touch this file while all is well, for a health check.")
]


def migrate() -> None:
    """Bring the database in MITIGAUGE_DATABASE_URL up to this release, and exit."""
    from mitigauge.embedded.standalone import run_migration

    run_migration()


def api(host: ListenHost = DEFAULT_HOST, port: ListenPort = DEFAULT_PORT) -> None:
    """Run only the API and the dashboard. Needs MITIGAUGE_DATABASE_URL and MITIGAUGE_REDIS_URL."""
    from mitigauge.embedded.standalone import run_api

    run_api(host, port)


def worker(alive_file: AliveFile = None) -> None:
    """Run only a worker. Needs MITIGAUGE_DATABASE_URL and MITIGAUGE_REDIS_URL."""
    from mitigauge.embedded.standalone import run_worker

    run_worker(alive_file)


def scheduler(alive_file: AliveFile = None) -> None:
    """Run only the scheduler. Needs MITIGAUGE_DATABASE_URL and MITIGAUGE_REDIS_URL."""
    from mitigauge.embedded.standalone import run_scheduler

    run_scheduler(alive_file)
