"""The worker's task that purges deleted runs."""

import time
from contextlib import suppress

from mitigauge.base.config import config
from mitigauge.base.errors import NotFound
from mitigauge.store.database import transaction
from mitigauge.store.deletion import service


def purge_deleted_runs() -> None:
    """Purges due runs until the next tick. Each gets its own transaction, since purging locks the run's machines."""
    deadline = time.monotonic() + config().tick_seconds
    while time.monotonic() < deadline:
        # Not found: another worker has purged it meanwhile, or an admin has restored it.
        with suppress(NotFound), transaction() as db:
            run_id = service.due_for_purging(db)
            if run_id is None:
                return
            service.purge_run(db, run_id, None)
