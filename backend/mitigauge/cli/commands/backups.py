"""Implements `mitigauge backup` and `restore`."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from mitigauge.base.errors import UserError, first_line
from mitigauge.base.plain_text import printable
from mitigauge.cli.connection.direct import DataDir, direct_database, secret_keys

_STREAM = Path("-")


def backup(
    file: Annotated[
        Path,
        typer.Argument(dir_okay=False, allow_dash=True, help="Where to save the backup. Give - for standard output."),
    ],
    data_dir: DataDir = None,
) -> None:
    """Save the whole database as it is at one moment. The service can keep running."""
    from mitigauge.store.backups.writing import write_backup

    with _errors_in_one_line("No backup was made"), _destination(file) as output, direct_database(data_dir) as engine:
        manifest = write_backup(engine, output)
    _say(f"Backed up {len(manifest.tables)} tables (runs: {manifest.rows_of('runs')}). Keep the file secret.")
    if manifest.readable_destinations:
        _say(
            f"It shows the passwords of alert destinations ({manifest.readable_destinations}). They are encrypted once "
            "this release has started with a key, so back up again then, and delete this file."
        )
    elif manifest.rows_of("alert_destinations"):
        _say(
            "The key of its alert destinations is not in it. Keep MITIGAUGE_SECRET_KEY, or the file secret-key of "
            "`mitigauge serve`, in another place."
        )


def restore(
    file: Annotated[
        Path, typer.Argument(dir_okay=False, allow_dash=True, help="The backup to load. Give - for standard input.")
    ],
    data_dir: DataDir = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Restore even if the service has runs or users. They will be lost.")
    ] = False,
) -> None:
    """Load a backup into an empty service. Either all of it is loaded, or nothing."""
    from mitigauge.store.backups.reading import Backup
    from mitigauge.store.backups.restoring import restore_backup

    with _errors_in_one_line("Nothing was restored"), _source(file) as source:
        saved = Backup(source)
        with direct_database(data_dir) as engine:
            restored = restore_backup(engine, saved, replace, secret_keys(data_dir))
    _say(
        f"Restored the backup of {saved.manifest.made_at:%Y-%m-%d %H:%M} UTC (runs: {saved.manifest.rows_of('runs')})."
    )
    for name in restored.cancelled_runs:
        _say(f"Cancelled {name}, which was under way and would have changed its machines again.")
    for name in restored.held_machines:
        _say(f"{name} was being changed when the backup was made. Check it, and then release it on its run's page.")
    if restored.paused_schedules:
        _say(f"Paused these schedules, for you to resume: {', '.join(restored.paused_schedules)}.")
    for problem in restored.key_problems:
        _say(problem)
    if restored.foreign_tables:
        _say(f"Left out the tables that are not mitigauge's: {', '.join(restored.foreign_tables)}.")
    if not restored.has_admin:
        _say("None of its users is still an admin. `mitigauge admin` makes one.")
    _say("Users, tokens and links are now the backup's, less what this database had revoked or changed since.")
    _say("If `mitigauge serve` is running, start it again.")


@contextmanager
def _destination(file: Path) -> Iterator[IO[bytes]]:
    """Opens the backup for writing. A file appears only once it is whole, and only its owner can read it."""
    if file == _STREAM:
        if sys.stdout.isatty():
            raise UserError("A backup is not for a terminal. Name a file, or redirect the output.")
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if not file.parent.is_dir() or (file.exists() and not file.is_file()):
        raise UserError(f"{file} is not a place for a file. With -, the backup goes to standard output.")
    descriptor, draft = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")
    try:
        with os.fdopen(descriptor, "wb") as output:
            yield output
            output.flush()
            os.fsync(descriptor)
        Path(draft).replace(file)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def _source(file: Path) -> Iterator[IO[bytes]]:
    """Opens the backup for reading. One from a pipe is first copied to a temporary file."""
    with sys.stdin.buffer if file == _STREAM else file.open("rb") as given:
        if given.seekable():
            yield given
            return
        # A ZIP file is read from its end.
        with tempfile.TemporaryFile(prefix="mitigauge-restore-") as copy:
            shutil.copyfileobj(given, copy)
            yield copy


@contextmanager
def _errors_in_one_line(prefix: str) -> Iterator[None]:
    """Turns an error of the database or the file system into one line that starts with `prefix`."""
    import psycopg
    from sqlalchemy.exc import DBAPIError

    try:
        yield
    except (DBAPIError, psycopg.Error, OSError) as error:
        raise UserError(f"{prefix}: {first_line(error)}") from None


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr)
