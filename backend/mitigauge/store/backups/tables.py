"""Asks PostgreSQL what the schema holds, so that there is no list of tables to keep."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import psycopg
from psycopg.sql import SQL, Composed, Identifier

from mitigauge.store.backups.manifest import Table
from mitigauge.store.revisions import VERSION_TABLE

_TABLES = """
    SELECT relname::text, array_agg(attname::text ORDER BY attnum)
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
        AND relkind = 'r' AND relname <> %s AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    GROUP BY relname ORDER BY relname
"""
_COUNTERS = """
    SELECT name, pg_sequence_last_value(pg_get_serial_sequence(quote_ident(%s), name)) FROM unnest(%s::text[]) AS name
"""
_FOREIGN_KEYS = """
    SELECT relname::text, conname::text, pg_get_constraintdef(pg_constraint.oid)
    FROM pg_constraint JOIN pg_class ON pg_class.oid = conrelid
    WHERE contype = 'f' AND relname = ANY(%s) AND pg_table_is_visible(pg_class.oid)
"""
# What COPY writes and reads must not depend on how a server is configured, nor be cut short by its time limits.
_SETTINGS = {
    "client_encoding": "UTF8",
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "extra_float_digits": "3",
    "statement_timeout": "0",
    "idle_in_transaction_session_timeout": "0",
}


def use_portable_text(db: psycopg.Connection) -> None:
    for name, value in _SETTINGS.items():
        db.execute(SQL("SET LOCAL {} = {}").format(Identifier(name), value))


def tables_of(db: psycopg.Connection) -> list[Table]:
    return [Table(name=name, columns=columns) for name, columns in db.execute(_TABLES, [VERSION_TABLE])]


def counters_of(db: psycopg.Connection, table: Table) -> dict[str, int]:
    """Returns the last value drawn for each of the table's columns that number themselves."""
    return {name: last for name, last in db.execute(_COUNTERS, [table.name, table.columns]) if last is not None}


def listed(names: Iterable[str]) -> Composed:
    return SQL(", ").join(map(Identifier, names))


@contextmanager
def foreign_keys_checked_at_the_end(db: psycopg.Connection, tables: Iterable[str]) -> Iterator[None]:
    """Drops the foreign keys and adds them again afterwards. No order of loading would do, as some form a cycle."""
    keys = db.execute(_FOREIGN_KEYS, [list(tables)]).fetchall()
    for table, name, _ in keys:
        db.execute(SQL("ALTER TABLE {} DROP CONSTRAINT {}").format(Identifier(table), Identifier(name)))
    yield
    for table, name, definition in keys:
        db.execute(
            SQL("ALTER TABLE {} ADD CONSTRAINT {} {}").format(Identifier(table), Identifier(name), SQL(definition))
        )
