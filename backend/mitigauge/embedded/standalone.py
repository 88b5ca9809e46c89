"""Runs one process of the service by itself, for a container or a systemd unit. It starts no PostgreSQL or Redis."""

import logging
import os
import signal
from pathlib import Path
from typing import Any

from sqlalchemy.exc import DBAPIError

from mitigauge import __version__
from mitigauge.base.config import checked_config, config
from mitigauge.base.errors import UserError, first_line
from mitigauge.base.logs import set_up_logging
from mitigauge.embedded import external
from mitigauge.embedded.application import SCHEDULER_ARGUMENTS, WORKER_ARGUMENTS
from mitigauge.embedded.listener import listen, local_url
from mitigauge.store.alerts.encryption import encrypt_stored_urls
from mitigauge.store.database import engine, transaction
from mitigauge.store.migrate import migrate

logger = logging.getLogger(__name__)
_ALIVE_SECONDS = 10


def run_migration() -> None:
    _prepare("migrate", needs_redis=False)
    logger.info("The database is ready for mitigauge %s.", __version__)


def run_api(host: str, port: int) -> None:
    import uvicorn

    from mitigauge.control.agents.authority import agents_authority

    _prepare("api")
    agents_authority()  # so that a bad file is noticed now
    with listen(host, port, patience_seconds=0) as listener:
        options = uvicorn.Config(
            "mitigauge.web.app:create_app",
            factory=True,
            workers=1,
            log_config=None,
            access_log=False,  # it would hold sign-in links
            forwarded_allow_ips=config().trusted_proxies,
            timeout_graceful_shutdown=5,
        )
        logger.info(
            "mitigauge %s is serving %s", __version__, local_url(listener), extra={"port": listener.getsockname()[1]}
        )
        # Uvicorn stops in order, and then raises the signal again. That is a clean end.
        signal.signal(signal.SIGTERM, lambda *_: None)
        uvicorn.Server(options).run([listener])


def run_worker(alive_file: Path | None) -> None:
    from celery import signals

    def keep_touching(sender: Any, **_: object) -> None:
        if alive_file:
            alive_file.touch()
            # This timer runs in the loop that takes tasks, so the touching stops if that loop hangs.
            sender.timer.call_repeatedly(_ALIVE_SECONDS, alive_file.touch)

    signals.worker_ready.connect(keep_touching, weak=False)
    _run_celery("worker", WORKER_ARGUMENTS, alive_file)


def run_scheduler(alive_file: Path | None) -> None:
    from celery import signals

    if alive_file:
        signals.after_task_publish.connect(lambda **_: alive_file.touch(), weak=False)
    _run_celery("scheduler", SCHEDULER_ARGUMENTS, alive_file)


def _run_celery(service: str, arguments: tuple[str, ...], alive_file: Path | None) -> None:
    from celery import signals

    if alive_file and not os.access(alive_file.parent, os.W_OK):
        raise UserError(f"{alive_file.parent} is not a folder that can be written to.")
    _prepare(service)
    external.check_redis(config().redis_url or "")
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]  # meant for some other application, and it would override our options
    from mitigauge.embedded.worker import app

    # Celery leaves logging alone once anything listens to this.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    logger.info("The %s of mitigauge %s is starting.", service, __version__)
    app.start(["--quiet", *arguments])


def _prepare(service: str, needs_redis: bool = True) -> None:
    """Checks the configuration, sets up logging, and brings the database up to this release."""
    given = checked_config()
    if not given.database_url:
        raise UserError("MITIGAUGE_DATABASE_URL is not set. `mitigauge serve` brings a database of its own.")
    if needs_redis and not given.redis_url:
        raise UserError("MITIGAUGE_REDIS_URL is not set. `mitigauge serve` brings a Redis of its own.")
    set_up_logging(service)
    external.check_database(given.database_url)
    try:
        migrate(engine())
        with transaction() as db:
            for problem in encrypt_stored_urls(db, given.secret_keys):
                logger.warning("%s", problem)
    except DBAPIError as error:
        raise UserError(f"Cannot set up the database: {first_line(error)}") from None
