"""Writes every table as it was at one moment, while the service goes on."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import psycopg
from psycopg.sql import SQL, Identifier
from sqlalchemy import Connection, Engine, func, select

from mitigauge import __version__
from mitigauge.base.errors import UserError
from mitigauge.store.backups.manifest import FORMAT, MANIFEST, BackupManifest, Table
from mitigauge.store.backups.tables import counters_of, listed, tables_of, use_portable_text
from mitigauge.store.database import driver_of, now
from mitigauge.store.migrate import MIGRATION_LOCK
from mitigauge.store.revisions import known_revision

_BUFFER_BYTES = 2**18


def write_backup(engine: Engine, file: IO[bytes]) -> BackupManifest:
    """Writes a backup. It migrates nothing, so a new release can back up the database before it upgrades it."""
    with engine.connect() as connection, _no_migration(connection):
        db = driver_of(connection)
        revision, tables = known_revision(connection), tables_of(db)
        if revision is None:
            raise UserError("This database holds nothing of mitigauge, so there is nothing to back up.")
        connection.rollback()
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        use_portable_text(db)
        # Before the first query fixes the moment: a TRUNCATE after it would empty a table for us too.
        db.execute(SQL("LOCK {} IN ACCESS SHARE MODE").format(listed(table.name for table in tables)))
        manifest = BackupManifest(format=FORMAT, release=__version__, revision=revision, made_at=now(), tables=tables)
        manifest.readable_destinations = _readable_destinations(db, tables)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            for table in manifest.tables:
                _write_table(db, table, archive)
            # Last, so that a backup that failed on the way has none.
            archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
        return manifest


@contextmanager
def _no_migration(connection: Connection) -> Iterator[None]:
    connection.execute(select(func.pg_advisory_lock_shared(MIGRATION_LOCK)))
    try:
        yield
    finally:
        connection.invalidate()  # closing it frees the lock, in whatever state a failure has left it


def _readable_destinations(db: psycopg.Connection, tables: list[Table]) -> int:
    """Counts the URLs that are not encrypted. Their column has had two names, and the schema may be an earlier one."""
    columns = {column for table in tables if table.name == "alert_destinations" for column in table.columns}
    counting = SQL("SELECT count({}) FROM alert_destinations")
    return sum(
        count for name in columns & {"url", "plain_url"} for (count,) in db.execute(counting.format(Identifier(name)))
    )


def _write_table(db: psycopg.Connection, table: Table, archive: zipfile.ZipFile) -> None:
    statement = SQL("COPY {} ({}) TO STDOUT").format(Identifier(table.name), listed(table.columns))
    with (
        archive.open(table.member, "w", force_zip64=True) as member,
        io.BufferedWriter(member, _BUFFER_BYTES) as buffered,
        db.cursor() as cursor,
    ):
        with cursor.copy(statement) as rows:
            for row in rows:
                buffered.write(row)
        table.rows = cursor.rowcount
    table.counters = counters_of(db, table)
