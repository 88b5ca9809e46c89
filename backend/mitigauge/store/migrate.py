"""Brings the database up to this release's schema."""

import logging

from alembic import command
from alembic.config import Config as AlembicConfig
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, func, select

from mitigauge.store.revisions import MIGRATIONS, known_revision

logger = logging.getLogger(__name__)
MIGRATION_LOCK = 0x6D697469


def alembic_config(connection: Connection) -> AlembicConfig:
    alembic = AlembicConfig(attributes={"connection": connection})
    alembic.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return alembic


def migrate(engine: Engine) -> None:
    """Migrates the database if it needs it. Of several processes that start together, one does and the others wait."""
    with engine.connect() as connection:
        head = ScriptDirectory.from_config(alembic_config(connection)).get_current_head()
        # This is checked before locking, so that a running backup does not delay a start.
        if known_revision(connection) == head:
            return
    with engine.begin() as connection:
        connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        found = known_revision(connection)
        upgrade(connection)
    if found != head:
        logger.info("Migrated the database from %s to %s.", found or "nothing", head)


def upgrade(connection: Connection, revision: str = "head") -> None:
    """Runs the migrations in the caller's transaction, which must hold `MIGRATION_LOCK`."""
    known_revision(connection)
    command.upgrade(alembic_config(connection), revision)
