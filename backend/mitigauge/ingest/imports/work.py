"""A worker's part of an import. The run and the import's new state commit together, or not at all."""

import logging
import tempfile
import time
import uuid
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path, PurePosixPath
from typing import Any

import psycopg
from pydantic import TypeAdapter
from sqlalchemy import delete, func, select, update
from sqlalchemy.exc import DataError
from sqlalchemy.orm import Session

from mitigauge.base.errors import UserError, first_line
from mitigauge.base.plain_text import has_controls
from mitigauge.ingest.imports.archive.reading import open_archive
from mitigauge.ingest.imports.archive.recognising import lone_archive
from mitigauge.ingest.imports.archive.storing import run_from, shared_names, store_archive
from mitigauge.ingest.imports.archive.survey import survey
from mitigauge.ingest.imports.choices import Choices
from mitigauge.ingest.imports.report import ImportReport
from mitigauge.ingest.imports.sources import Given
from mitigauge.ingest.imports.storing import store_study
from mitigauge.ingest.imports.study import OnProgress, Study
from mitigauge.store.accounts.audit import audit
from mitigauge.store.database import DATABASE_ERRORS, driver_of, now, transaction
from mitigauge.store.models.accounts import User
from mitigauge.store.models.imports import AT_WORK, Chunk, Import, ImportState
from mitigauge.store.models.runs import Run
from mitigauge.store.runs.editing import say_protected
from mitigauge.store.visibility import NOT_DELETED, run_holding
from mitigauge_core.protocol import Caution

logger = logging.getLogger(__name__)
_CHOICES = TypeAdapter(Choices)
_MOST_ATTEMPTS = 3
_PROGRESS_SECONDS = 0.3


def work_on(import_id: uuid.UUID) -> None:
    with transaction() as db:
        # Not the row's lock, which would shut out the progress that is written beside this transaction.
        if not db.scalar(select(func.pg_try_advisory_xact_lock(import_id.int >> 65))):
            return
        job = db.get(Import, import_id)
        if job is None or job.state not in AT_WORK:
            return
        _note(job, state="reading", attempts=job.attempts + 1)
        outcome = _attempt(db, job)
        db.execute(update(Import).filter_by(id=job.id).values(touched_at=now(), **outcome))
        if outcome["state"] == "imported":
            db.execute(delete(Chunk).filter_by(import_id=job.id))


def _attempt(db: Session, job: Import) -> dict[str, Any]:
    if job.attempts >= _MOST_ATTEMPTS:
        return _failed(f"A worker stopped {_MOST_ATTEMPTS} times on these files, perhaps for lack of memory.")
    try:
        with db.begin_nested(), tempfile.TemporaryDirectory(prefix="mitigauge-upload-") as folder:
            givens = _fetched(db, job, Path(folder))
            archive = lone_archive(givens)
            return _import_archive(db, job, archive) if archive else _import_files(db, job, givens)
    except UserError as error:
        return _failed(str(error))
    except (DataError, psycopg.DataError, UnicodeEncodeError) as error:
        return _failed(f"The files hold a value that cannot be stored: {first_line(error)}")
    except DATABASE_ERRORS:
        raise  # the sweep queues it again
    except Exception as error:
        logger.exception("Import %s failed", job.id)
        return _failed(f"The worker failed, and its log says more: {first_line(error)}")


def _import_files(db: Session, job: Import, givens: list[Given]) -> dict[str, Any]:
    user = db.get_one(User, job.created_by)
    with Study(givens, _CHOICES.validate_python(job.choices), _progress(job, "reading")) as study:
        report = study.report()
        if problem := study.problem or _unfit_name(report):
            report = replace(report, problem=problem)
            return _outcome(job, report) if job.dry_run else {**_failed(problem), "report": asdict(report)}
        digests = list({file.digest for file in study.intake.files if file.digest})
        if held := run_holding(db, study.digest) or _under_another_name(db, study, digests):
            return _outcome(job, report, held, already_imported=True)
        overlaps = _overlaps(db, digests)
        report = replace(report, warnings=[*report.warnings, *overlaps])
        if job.dry_run:
            return _outcome(job, report)
        run = store_study(db, study, user, _progress(job, "storing"))
        run.cautions = [*run.cautions, *map(asdict, overlaps)]
        audit(db, user, "import.store", run=str(run.id))
        return {**_outcome(job, report, run), "file_digests": digests}


def _unfit_name(report: ImportReport) -> str | None:
    """These names may come from a path or from the request, where no reader of a format has checked them."""
    found = (name for each in report.found for name in (each.machine, each.setting, each.workload))
    unfit = next(filter(has_controls, (report.name, *found)), None)
    return unfit and f"The name {unfit!r} holds a control character."


def _import_archive(db: Session, job: Import, given: Given) -> dict[str, Any]:
    user = db.get_one(User, job.created_by)
    with open_archive(given.location, given.shown) as archive:
        choices = _CHOICES.validate_python(job.choices)
        report = survey(archive, choices, _progress(job, "reading"))
        if report.problem:
            return _outcome(job, report) if job.dry_run else {**_failed(report.problem), "report": asdict(report)}
        if held := run_from(db, archive):
            return _outcome(job, report, held, already_imported=True)
        report = replace(report, warnings=[*report.warnings, *shared_names(db, archive)])
        if job.dry_run:
            return _outcome(job, report)
        run = store_archive(db, archive, report, user, _progress(job, "storing"))
        if choices.protected:
            say_protected(db, run, choices.protected)
        audit(db, user, "import.store", run=str(run.id))
        return _outcome(job, report, run)


def _outcome(
    job: Import, report: ImportReport, run: Run | None = None, already_imported: bool = False
) -> dict[str, Any]:
    state = "previewed" if job.dry_run else "imported"
    return {"state": state, "report": asdict(report), "run_id": run and run.id, "already_imported": already_imported}


def _failed(problem: str) -> dict[str, Any]:
    printable = problem.encode(errors="replace").decode().replace("\0", "?")
    return {"state": "failed", "problem": printable, "report": None, "run_id": None, "already_imported": False}


def _fetched(db: Session, job: Import, folder: Path) -> list[Given]:
    givens = []
    for position, upload in enumerate(job.uploads):
        path = folder / str(position)
        with path.open("wb") as file:
            file.writelines(_chunks(db, job, position))
        givens.append(Given(path, upload["name"], PurePosixPath(upload["name"]), upload["folder"]))
    return givens


def _chunks(db: Session, job: Import, position: int) -> Iterator[bytes]:
    """In binary. SQLAlchemy would fetch them as hex, of which the driver holds several copies, each twice the size."""
    connection = driver_of(db.connection())
    query = f"SELECT data FROM {Chunk.__tablename__} WHERE import_id = %s AND upload = %s ORDER BY first_byte"
    with connection.cursor("chunks", binary=True) as cursor:
        cursor.execute(query, (job.id, position))
        while row := cursor.fetchone():
            yield row[0]


def _under_another_name(db: Session, study: Study, digests: list[uuid.UUID]) -> Run | None:
    """A copy of a folder is the same results, although its name would make another machine."""
    earlier = db.scalars(select(Run).join(Import).where(Import.file_digests.overlap(digests), NOT_DELETED))
    return next((run for run in earlier if run.import_digest in set(map(study.digest_on, run.machines))), None)


def _overlaps(db: Session, digests: list[uuid.UUID]) -> list[Caution]:
    earlier = select(Run.name, Import.file_digests).join(Run).where(Import.file_digests.overlap(digests), NOT_DELETED)
    return [
        Caution(
            "imported_before",
            f"{len(set(theirs).intersection(digests)):,} of the files are in the run {name!r} already.",
            "Undo that import, or history holds their results twice.",
        )
        for name, theirs in db.execute(earlier.order_by(Run.created_at.desc()).limit(3))
    ]


def _progress(job: Import, state: ImportState) -> OnProgress:
    due = 0.0

    def note(done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _PROGRESS_SECONDS
            _note(job, state=state, done=done, total=total)

    return note


def _note(job: Import, **columns: object) -> None:
    with transaction() as db:
        db.execute(update(Import).filter_by(id=job.id).values(touched_at=now(), **columns))
