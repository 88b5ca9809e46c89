"""Builds the addresses of the dashboard's pages."""

import json
import uuid
from datetime import date
from urllib.parse import urlencode

from mitigauge_core.protocol import Params


def address(path: str, /, **query: object) -> str:
    given = {name: _spelled(value) for name, value in query.items() if value is not None}
    return f"{path}?{urlencode(given)}" if given else path


def comparison_address(
    run_id: uuid.UUID,
    machine: str,
    workload: str,
    params: Params,
    metric: str,
    setting: str,
    baseline: str,
    skip: int | None = None,
    day: date | None = None,
) -> str:
    case = {"machine": machine, "workload": workload, "params": params, "metric": metric}
    options = {"skip": skip, "day": day.isoformat() if day else None}
    return address(f"/runs/{run_id}/comparison", **case, setting=setting, baseline=baseline, **options)


def _spelled(value: object) -> str:
    """Spells a value for a query. The dashboard reads whatever it can as JSON, so a name such as 4.10 needs quotes."""
    value = str(value) if isinstance(value, uuid.UUID) else value
    if isinstance(value, str):
        try:
            json.loads(value)
        except (ValueError, RecursionError):
            return value
    return json.dumps(value, separators=(",", ":"))
