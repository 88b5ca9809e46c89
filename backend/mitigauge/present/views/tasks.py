"""Holds the worker's tasks for kept views. If a message is lost, the next request for the view sends another.

Each imports the views only when it runs, which keeps numpy out of the scheduler's process.
"""

import json
from typing import Any

from mitigauge.store.database import transaction


def renew_view(name: Any, choices: str) -> None:
    from mitigauge.present.views import kept

    with transaction() as db:
        kept.renew_view(db, name, json.loads(choices))


def make_views_ahead(name: Any, zone: str) -> None:
    from mitigauge.present.views import kept

    with transaction() as db:
        kept.make_views_ahead(db, name, zone)


def order_missing_views() -> None:
    from mitigauge.present.views import kept

    with transaction() as db:
        kept.order_missing_views(db)
