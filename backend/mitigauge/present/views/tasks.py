"""Holds the worker's task that renews a kept view."""

import json
from typing import Any

from mitigauge.store.database import transaction


def renew_view(name: Any, choices: str) -> None:
    """Makes a kept view again. If the message is lost, the next request for the view sends another."""
    from mitigauge.present.views import kept  # keeps numpy out of the scheduler's process

    with transaction() as db:
        kept.renew_view(db, name, json.loads(choices))
