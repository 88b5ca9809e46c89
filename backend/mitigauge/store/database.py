"""Connects to PostgreSQL, and defines the base of all models. Only `transaction` commits: once per request or task."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any, ClassVar, cast

import psycopg
from psycopg.pq import Format
from pydantic_core import from_json
from sqlalchemy import (
    BigInteger,
    Connection,
    DateTime,
    Double,
    Engine,
    Identity,
    MetaData,
    Text,
    create_engine,
    event,
    func,
    make_url,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.engine.default import DefaultExecutionContext
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import DeclarativeBase, Session, mapped_column

from mitigauge.base.config import config
from mitigauge.base.errors import UserError

DATABASE_ERRORS = (OperationalError, psycopg.OperationalError)
Json = dict[str, Any]
SerialKey = Annotated[int, mapped_column(BigInteger, Identity(), primary_key=True)]
UuidKey = Annotated[uuid.UUID, mapped_column(primary_key=True, default=uuid.uuid4)]
CreationTime = Annotated[datetime, mapped_column(server_default=func.now())]


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pkey",
            "fk": "%(table_name)s_%(column_0_name)s_fkey",
            "uq": "%(table_name)s_%(column_0_N_name)s_key",
            "ix": "%(table_name)s_%(column_0_N_name)s_idx",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        float: Double,
        datetime: DateTime(timezone=True),
        Json: JSONB(none_as_null=True),
        list[Json]: JSONB(none_as_null=True),
        list[str]: ARRAY(Text),
        list[float]: ARRAY(Double),
    }


def now() -> datetime:
    return datetime.now(UTC)


def moment_of(seconds: float) -> datetime:
    """Converts a Unix time that an agent sent, and refuses one that is out of range."""
    try:
        return datetime.fromtimestamp(seconds, UTC)
    except (OverflowError, OSError, ValueError):
        raise UserError(f"{seconds} is not a time.") from None


def connect(url: str) -> Engine:
    made = create_engine(
        make_url(url).set(drivername="postgresql+psycopg"),
        pool_pre_ping=True,
        json_deserializer=from_json,  # several times quicker than the standard library's
        hide_parameters=True,  # or a traceback would show them
        pool_size=10,
        max_overflow=30,
        connect_args={"connect_timeout": 5},
    )
    event.listen(made, "do_execute", _choose_format)
    return made


def _choose_format(cursor: psycopg.Cursor, _statement: str, _values: object, context: DefaultExecutionContext) -> None:
    """Provides the execution option `binary`, with which numbers and times are not spelled out and parsed again."""
    if context is not None and context.execution_options.get("binary"):
        cursor.format = Format.BINARY


@cache
def engine() -> Engine:
    url = config().database_url
    if url is None:
        raise UserError("MITIGAUGE_DATABASE_URL is not set.")
    return connect(url)


def driver_of(connection: Connection) -> psycopg.Connection:
    return cast(psycopg.Connection, connection.connection.driver_connection)


@contextmanager
def transaction(bind: Engine | None = None) -> Iterator[Session]:
    """Opens a session, commits it unless the block raises, and then runs its `after_commit` actions."""
    with Session(bind or engine(), expire_on_commit=False) as db:
        with db.begin():
            yield db
        for action in db.info.get("after_commit", []):
            action()


def after_commit(db: Session, action: Callable[[], None]) -> None:
    """Runs `action` once the transaction has committed, and never if it fails."""
    db.info.setdefault("after_commit", []).append(action)
