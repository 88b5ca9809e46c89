"""Puts together what an alert says.

An alert about a run's end quotes the run's answer. That is added here, so it is not computed under the run's lock.
"""

import logging
from dataclasses import dataclass

from sqlalchemy.orm import Session

from mitigauge.insight.analyses.service import answer_of
from mitigauge.insight.answers.model import Answer
from mitigauge.present.runs.redaction import redaction_for
from mitigauge.store.alerts.outbox import as_body
from mitigauge.store.alerts.subjects import runs_of
from mitigauge.store.models.alerts import Alert
from mitigauge.store.models.runs import Run

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Content:
    title: str
    body: str
    answer: Answer | None


def content_of(db: Session, alert: Alert) -> Content:
    """Returns an alert's title, body and answer, without private kernel arguments."""
    return redaction_for(db, runs_of(alert)).document(_unredacted_content(db, alert))


def _unredacted_content(db: Session, alert: Alert) -> Content:
    answer = _answer(db, alert)
    if answer is None:
        return Content(alert.title, alert.body, None)
    title = alert.title
    if alert.event == "run-finished" and not answer.complete:
        title += " (incomplete)"
    return Content(title, f"{as_body(answer.lines)}\n\n{alert.body}", answer)


def _answer(db: Session, alert: Alert) -> Answer | None:
    """Returns the answer of the alert's run, if it has one. A fault in computing it must not hold up the alert."""
    run = db.get(Run, alert.run_id) if alert.run_id else None
    if run is None or run.deleted_at:
        return None
    try:
        with db.begin_nested():
            return answer_of(db, run)
    except Exception:
        logger.exception("The answer of run %s is left out of its alert", run.id)
        return None
