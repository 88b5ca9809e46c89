"""Inserts many rows at once, where SQLAlchemy would send a statement for each."""

import json
import uuid
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from psycopg.sql import SQL, Identifier
from sqlalchemy import text
from sqlalchemy.orm import Session

from mitigauge.store.database import driver_of


def copy_rows(db: Session, table: str, types: Mapping[str, str], rows: Iterable[Sequence[Any]]) -> None:
    """Inserts rows with COPY. `types` has PostgreSQL's type of each column, in the order of a row's values."""
    columns = SQL(", ").join(map(Identifier, types))
    statement = SQL("COPY {} ({}) FROM STDIN (FORMAT BINARY)").format(Identifier(table), columns)
    with driver_of(db.connection()).cursor() as cursor, cursor.copy(statement) as copy:
        copy.set_types(list(types.values()))
        for row in rows:
            copy.write_row(row)


def add_missing(db: Session, table: str, rows: Mapping[uuid.UUID, Mapping[str, Any]]) -> None:
    """Inserts the rows that the table lacks. Its `id` must be a digest of the rest, and a row needs every column."""
    unknown = (
        f"SELECT id FROM unnest(%b::uuid[]) AS wanted (id) WHERE NOT EXISTS (SELECT FROM {table} WHERE id = wanted.id)"
    )
    missing = driver_of(db.connection()).execute(unknown, [list(rows)], binary=True).fetchall()
    if missing:
        # In key order, or two transactions with the same new rows could deadlock.
        given = f"SELECT * FROM jsonb_populate_recordset(NULL::{table}, CAST(:rows AS jsonb)) ORDER BY id"
        adding = text(f"INSERT INTO {table} {given} ON CONFLICT DO NOTHING")
        db.execute(adding, {"rows": json.dumps([rows[key] for (key,) in missing], default=str)})
