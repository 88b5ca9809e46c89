"""The columns that name a case, which the tables of series and of tracks share."""

from typing import Any

from sqlalchemy import Text
from sqlalchemy.orm import Mapped, mapped_column

from mitigauge.stats.case import Case
from mitigauge.store.database import Json
from mitigauge_core.protocol import Better


class CaseColumns:
    """Holds all of a case but its machine, for which each table has a foreign key with its own rule of deletion."""

    workload: Mapped[str]
    params: Mapped[Json]
    metric: Mapped[str]
    unit: Mapped[str]
    better: Mapped[Better] = mapped_column(Text)

    def case_on(self, machine: str) -> Case:
        return Case(machine, self.workload, self.params, self.metric, self.unit, self.better)


def case_columns(case: Case, machine_id: int) -> dict[str, Any]:
    """Returns the case as part of a row. Stored ids are digests of such rows, so the names must never change."""
    columns = case.case_fields()
    del columns["machine"]
    return {"machine_id": machine_id, **columns}
