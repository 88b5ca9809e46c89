"""Exports a run as it stood at one moment."""

import uuid
from collections.abc import Callable
from typing import IO

from psycopg.errors import SerializationFailure
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from mitigauge.base.errors import Conflict
from mitigauge.present.exports.as_archive import write_archive
from mitigauge.present.exports.as_csv import write_csv
from mitigauge.present.exports.as_html import write_html
from mitigauge.present.exports.as_json import write_json
from mitigauge.present.exports.formats import ExportFormat, FormatName
from mitigauge.store.database import engine, transaction
from mitigauge.store.models.runs import Run
from mitigauge.store.runs.lifecycle import get_run

_WRITERS: dict[FormatName, Callable[[Session, Run, IO[bytes]], None]] = {
    "csv": write_csv,
    "json": write_json,
    "html": write_html,
    "archive": write_archive,
}
_ATTEMPTS = 5


def export_run(run_id: uuid.UUID, wanted: ExportFormat, file: IO[bytes]) -> str:
    """Writes a run into `file`, and returns a name for the file."""
    for _ in range(_ATTEMPTS):
        file.seek(0)
        file.truncate()
        try:
            with transaction(engine().execution_options(isolation_level="REPEATABLE READ")) as db:
                run = get_run(db, run_id)
                _WRITERS[wanted.name](db, run, file)
            return wanted.file_name(run.name, run.id)
        except OperationalError as error:
            # Another request cached the run's comparisons while this one computed them.
            if not isinstance(error.orig, SerializationFailure):
                raise
    raise Conflict("The run kept changing while it was exported. Try again.")
