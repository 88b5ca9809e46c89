"""Checks the PostgreSQL and the Redis that the service is given. No message here may show a password."""

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from mitigauge.base.errors import UserError, first_line
from mitigauge.store.database import connect


def check_database(url: str) -> None:
    if not _is_postgres_url(url):
        raise _malformed("MITIGAUGE_DATABASE_URL", "postgresql://USER:PASSWORD@HOST:PORT/DATABASE")
    engine = connect(url)
    try:
        engine.connect().close()
    except DBAPIError as error:
        cause = first_line(error)
        raise UserError(f"Cannot reach the database in MITIGAUGE_DATABASE_URL: {cause}") from None
    finally:
        engine.dispose()


def check_redis(url: str) -> None:
    try:
        with redis.Redis.from_url(
            url, socket_connect_timeout=5, socket_timeout=5, retry=Retry(NoBackoff(), 0)
        ) as client:
            client.ping()
    except (ValueError, TypeError):
        raise _malformed("MITIGAUGE_REDIS_URL", "redis://:PASSWORD@HOST:PORT/0 or unix:///PATH") from None
    except redis.RedisError as error:
        raise UserError(f"Cannot reach the Redis in MITIGAUGE_REDIS_URL: {first_line(error)}") from None


def _is_postgres_url(url: str) -> bool:
    try:
        parts = make_url(url)
    except (ArgumentError, ValueError):
        return False
    # After an unescaped @, the rest of a password would be taken for the host, and shown as such.
    return parts.get_backend_name() in ("postgres", "postgresql") and "@" not in f"{parts.host}{parts.database}"


def _malformed(variable: str, form: str) -> UserError:
    return UserError(f"{variable} must look like {form}, with any @, / or # in the password percent-encoded.")
