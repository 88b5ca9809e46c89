"""Reads back what a workload's tool printed."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.base.errors import NotFound
from mitigauge.store.models.results import RawOutput, StoredExecution
from mitigauge.store.models.runs import Run, Trial
from mitigauge.store.visibility import NOT_DELETED


def output_of(db: Session, execution_id: int) -> str:
    outputs = select(RawOutput).join(StoredExecution).join(Trial).join(Run).where(NOT_DELETED)
    output = db.scalar(outputs.where(RawOutput.execution_id == execution_id))
    if output is None:
        raise NotFound(f"There is no output of execution {execution_id}.")
    return output.text
