"""Checks that this release knows the database's schema. It does without Alembic, so any process can afford it."""

import logging
import os
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, func, select, text
from sqlalchemy.exc import DBAPIError

from mitigauge import __version__
from mitigauge.base.config import config
from mitigauge.base.errors import UserError
from mitigauge.store.database import engine

logger = logging.getLogger(__name__)
_PACKAGE = Path(__file__).parent
# Inside the package when installed from a wheel, at the top of a checkout.
MIGRATIONS = _PACKAGE / "migrations" if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parents[2] / "migrations"
VERSION_TABLE = "alembic_version"
# Read once: a process keeps the code that it started with, whatever is installed over it.
KNOWN_REVISIONS = frozenset(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/*.py"))


def known_revision(connection: Connection) -> str | None:
    """Returns the database's revision, or None if it has none yet. Refuses any that this release does not know."""
    if connection.scalar(select(func.to_regclass(VERSION_TABLE))) is None:
        return None
    revision: str | None = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if revision and revision not in KNOWN_REVISIONS:
        raise UserError(
            "The database belongs to a newer release, or to another program: "
            f"mitigauge {__version__} does not know its schema, {revision}."
        )
    return revision


def guard_against_newer_database() -> None:
    """Ends this process now, or within a tick of a newer release migrating the database under it."""
    if refusal := _refusal():
        raise SystemExit(refusal)
    threading.Thread(target=_watch, name="schema", daemon=True).start()


def _watch() -> None:
    while not (refusal := _refusal()):
        time.sleep(config().tick_seconds)
    logger.critical("%s Stopping.", refusal)
    os.kill(os.getpid(), signal.SIGTERM)


def _refusal() -> str | None:
    try:
        # An outage is no reason to stop.
        with suppress(DBAPIError), engine().connect() as connection:
            known_revision(connection)
    except UserError as error:
        return str(error)
    return None
