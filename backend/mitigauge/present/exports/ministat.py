"""Gives a stored run as the text that FreeBSD's ministat would print."""

from sqlalchemy.orm import Session

from mitigauge.base.errors import UserError
from mitigauge.present.charts.ministat_cases import ministat_text
from mitigauge.store.models.runs import Run
from mitigauge.store.results.observations import observations_of
from mitigauge_core.errors import unknown_name


def ministat_of_run(db: Session, run: Run, baseline: str | None, skip_first: int | None) -> str:
    """Returns a dot plot and a table for each case. The text is empty if there is no baseline."""
    baseline = baseline or run.baseline
    if baseline is not None and baseline not in run.settings:
        raise UserError(unknown_name("baseline", baseline, run.settings, " among this run's settings"))
    return ministat_text(observations_of(db, run), baseline, skip_first) if baseline else ""
