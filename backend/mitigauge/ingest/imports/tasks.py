"""The worker's tasks for imports."""

import uuid

from mitigauge.base import scratch
from mitigauge.ingest.imports import service
from mitigauge.store.database import transaction


def work_on_import(import_id: str) -> None:
    from mitigauge.ingest.imports.work import work_on  # keeps the parsers out of the scheduler's process

    scratch.use_own_folder()
    work_on(uuid.UUID(import_id))


def sweep_imports() -> None:
    with transaction() as db:
        service.sweep(db)
