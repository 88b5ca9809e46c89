"""Loads and removes three published studies, which give a first start something to look at."""

from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.ingest.imports.choices import Choices
from mitigauge.ingest.imports.mapping import manifest_text
from mitigauge.ingest.imports.storing import store_study
from mitigauge.ingest.imports.study import read_study
from mitigauge.store.deletion.erasing import undo_import
from mitigauge.store.models.accounts import User
from mitigauge.store.models.runs import Run
from mitigauge.store.visibility import run_imported_with

PUBLISHED = Path(__file__).parent / "published"


def load_examples(db: Session, user: User) -> None:
    for results in sorted(PUBLISHED.glob("*.csv")):
        manifest = results.with_suffix(".toml")
        with read_study([results], choices=Choices(manifest_text=manifest_text(manifest, manifest.name))) as study:
            if run_imported_with(db, study.digest) is None:
                store_study(db, study, user).is_example = True


def remove_examples(db: Session, user: User) -> None:
    for run in db.scalars(select(Run).where(Run.is_example).order_by(Run.id)).all():
        undo_import(db, run, user)
