"""Queues tasks for Celery. A message is only a hint: what must happen is in PostgreSQL, where the tick finds it."""

import logging
from functools import cache
from urllib.parse import parse_qs, parse_qsl, urlencode, urlsplit

from celery import Celery
from kombu.exceptions import OperationalError
from sqlalchemy.orm import Session

from mitigauge.base.config import config
from mitigauge.store.database import after_commit

logger = logging.getLogger(__name__)
# These are redis-py's defaults. Celery would verify nothing.
_VERIFYING = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
# The names of the tasks, which the worker registers.
ANALYSE_RUN = "results.analyse_run"
DELIVER = "alerts.deliver"
MAKE_VIEWS_AHEAD = "views.make_ahead"
RENEW_COST_METRICS = "monitoring.renew_cost_metrics"
RENEW_VIEW = "views.renew"
WORK_ON_IMPORT = "imports.work_on_import"


def broker_url(redis_url: str) -> str:
    """Converts a redis-py URL to Celery's spelling."""
    parts = urlsplit(redis_url)
    if parts.scheme == "rediss":
        return parts._replace(query=urlencode(_VERIFYING | dict(parse_qsl(parts.query)))).geturl()
    if parts.scheme != "unix":
        return redis_url
    database = parse_qs(parts.query).get("db", ["0"])[0]
    return f"redis+socket://{parts.netloc}{parts.path}?virtual_host={database}"


@cache
def celery_app() -> Celery:
    app = Celery("mitigauge", broker=broker_url(config().redis_url or "redis://"))
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        worker_enable_remote_control=False,
    )
    return app


def enqueue(db: Session, task: str, *arguments: str) -> None:
    """Sends the task once the transaction has committed. If Redis is down, that is only logged."""

    def send() -> None:
        app = celery_app()
        impatient = {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 2}
        try:
            with app.connection_for_write(transport_options=impatient) as connection:
                app.send_task(task, arguments, connection=connection, ignore_result=True)
        except OperationalError as error:
            logger.warning("Could not queue %s: %s", task, error)

    after_commit(db, send)
