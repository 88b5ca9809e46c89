"""The route that Prometheus reads."""

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse, StreamingResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from mitigauge.web.dependencies import Db, Person
from mitigauge.web.monitoring.exposition import metrics_text

router = APIRouter(tags=["service"])


@router.get("/metrics", response_class=PlainTextResponse)
def read_metrics(db: Db, _: Person, costs: bool = True) -> StreamingResponse:
    """Returns metrics for Prometheus about the service, and about each machine's state and costs.

    It needs a token even where reading is public. `costs=false` leaves out the costs, which are most of the text.
    """
    return StreamingResponse(metrics_text(db, costs), media_type=CONTENT_TYPE_PLAIN_0_0_4)
