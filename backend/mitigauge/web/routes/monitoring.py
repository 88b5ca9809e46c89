from collections.abc import Iterable
from dataclasses import dataclass

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from mitigauge.web.dependencies import Db, Person
from mitigauge.web.monitoring.machine_metrics import cost_metrics, state_metrics
from mitigauge.web.monitoring.requests import THIS_PROCESS
from mitigauge.web.monitoring.service_metrics import service_metrics

router = APIRouter(tags=["service"])


@dataclass
class _Collected(Collector):
    metrics: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.metrics


@router.get("/metrics", response_class=PlainTextResponse)
def read_metrics(db: Db, _: Person) -> PlainTextResponse:
    """For Prometheus: the service, and each machine's state and cost. It needs a token even where reading is public."""
    metrics = [*service_metrics(db), *state_metrics(db), *cost_metrics(db), *THIS_PROCESS.collect()]
    return PlainTextResponse(generate_latest(_Collected(metrics)), media_type=CONTENT_TYPE_PLAIN_0_0_4)
