"""Notes each tick in Redis. A recent tick shows that the scheduler, Redis and a worker are all at work."""

import logging
import time
from dataclasses import dataclass
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from mitigauge.base.config import config

logger = logging.getLogger(__name__)
_LAST_TICK, _QUEUE = "mitigauge:last-tick", "celery"


@dataclass(frozen=True)
class Pulse:
    waiting_tasks: int
    last_tick: float | None


def note_tick() -> None:
    try:
        with _redis() as client:
            client.set(_LAST_TICK, time.time())
    except redis.RedisError as error:
        logger.warning("Could not note the tick: %s", error)


def read_pulse() -> Pulse | None:
    """Returns the length of the task queue and the time of the last tick, or None if Redis does not answer."""
    try:
        with _redis() as client:
            last_tick = client.get(_LAST_TICK)
            return Pulse(client.llen(_QUEUE), float(last_tick) if last_tick else None)
    except redis.RedisError:
        return None


def _redis() -> Any:
    url = config().redis_url or "redis://"
    return redis.Redis.from_url(url, socket_connect_timeout=2, socket_timeout=2, retry=Retry(NoBackoff(), 0))
