"""Gathers all metrics, and writes them in the text format of Prometheus."""

from prometheus_client import generate_latest
from sqlalchemy.orm import Session

from mitigauge.web.monitoring.machine_metrics import cost_metrics, state_metrics
from mitigauge.web.monitoring.requests import THIS_PROCESS
from mitigauge.web.monitoring.service_metrics import service_metrics


def metrics_text(db: Session) -> bytes:
    gauges = "".join([*service_metrics(db), *state_metrics(db), *cost_metrics(db)])
    return gauges.encode() + generate_latest(THIS_PROCESS)
