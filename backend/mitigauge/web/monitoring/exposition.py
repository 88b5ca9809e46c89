"""Gathers all metrics, in the text format of Prometheus."""

from collections.abc import Iterable
from itertools import chain

from prometheus_client import generate_latest
from sqlalchemy.orm import Session

from mitigauge.web.monitoring.cost_metrics import cost_text
from mitigauge.web.monitoring.machine_metrics import state_metrics
from mitigauge.web.monitoring.requests import THIS_PROCESS
from mitigauge.web.monitoring.service_metrics import service_metrics


def metrics_text(db: Session, with_costs: bool) -> Iterable[bytes]:
    """Gives the text in pieces, which can be read after the transaction has ended."""
    gauges = "".join([*service_metrics(db), *state_metrics(db)])
    return chain([gauges.encode(), generate_latest(THIS_PROCESS)], cost_text(db) if with_costs else [])
