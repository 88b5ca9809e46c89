"""Alembic's entry point. `mitigauge.store.migrate` hands it a connection; from the command line it makes its own."""

from alembic import context
from sqlalchemy import Connection

from mitigauge.store.database import engine
from mitigauge.store.models import Base


def _run(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=Base.metadata)
    context.run_migrations()


if "connection" in context.config.attributes:
    _run(context.config.attributes["connection"])
else:
    with engine().begin() as own:
        _run(own)
