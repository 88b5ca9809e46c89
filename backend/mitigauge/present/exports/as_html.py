"""Writes a run's report."""

from typing import IO

from sqlalchemy.orm import Session

from mitigauge.present.reports.html import report_of
from mitigauge.present.views.registry import view_of
from mitigauge.store.models.runs import Run


def write_html(db: Session, run: Run, file: IO[bytes]) -> None:
    file.write(report_of(db, view_of(db, "run", {"run": str(run.id)})).encode())
