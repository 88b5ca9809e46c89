"""Gathers all metrics, and writes them in the text format of Prometheus."""

from collections.abc import Iterable
from dataclasses import dataclass

from prometheus_client import generate_latest
from prometheus_client.core import Metric
from prometheus_client.registry import Collector
from sqlalchemy.orm import Session

from mitigauge.web.monitoring.machine_metrics import cost_metrics, state_metrics
from mitigauge.web.monitoring.requests import THIS_PROCESS
from mitigauge.web.monitoring.service_metrics import service_metrics


@dataclass
class _Collected(Collector):
    metrics: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.metrics


def metrics_text(db: Session) -> bytes:
    metrics = [*service_metrics(db), *state_metrics(db), *cost_metrics(db), *THIS_PROCESS.collect()]
    return generate_latest(_Collected(metrics))
