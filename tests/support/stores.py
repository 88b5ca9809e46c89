"""The one PostgreSQL of a test run. Each in-process service gets a database in it, copied from a migrated one."""

import secrets
import uuid
from contextlib import contextmanager

import psycopg

from mitigauge.store.database import connect
from mitigauge.store.migrate import migrate
from tests.support.external_servers import new_database, running_servers

_TEMPLATE = "migrated"
# Nothing in it has to outlast a crash, and every pytest worker brings a pool of connections.
_POSTGRES_OPTIONS = ("--fsync=off", "--full_page_writes=off", "--max_connections=400", "--log_min_messages=panic")


@contextmanager
def running_stores():
    """Starts PostgreSQL and Valkey, and yields the two variables that name them."""
    with running_servers(secrets.token_hex(), postgres_options=_POSTGRES_OPTIONS) as (stores, *_):
        engine = connect(new_database(stores, _TEMPLATE)["MITIGAUGE_DATABASE_URL"])
        migrate(engine)
        engine.dispose()
        yield stores


@contextmanager
def migrated_database(stores):
    """Yields the same variables, with a database that has every table and no row."""
    name = f"test_{uuid.uuid4().hex}"
    yield new_database(stores, name, _TEMPLATE)
    with psycopg.connect(stores["MITIGAUGE_DATABASE_URL"], autocommit=True) as db:
        db.execute(f"DROP DATABASE {name} WITH (FORCE)")
