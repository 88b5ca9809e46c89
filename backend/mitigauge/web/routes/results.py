"""Routes for uploading results, and for reading them and their comparisons."""

import gzip
import uuid
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request, Response
from fastapi.responses import PlainTextResponse

from mitigauge.ingest.submissions.schemas import Stored, Submission
from mitigauge.ingest.submissions.service import store_submission
from mitigauge.insight.analyses.schemas import RunAnalysis, RunAttribution
from mitigauge.insight.analyses.service import attribution_of, cached_analysis
from mitigauge.store.results.observations import result_views
from mitigauge.store.results.outputs import output_of
from mitigauge.store.results.schemas import ResultView
from mitigauge.store.runs.lifecycle import get_run
from mitigauge.web.dependencies import Db, Runner, may_read
from mitigauge.web.parameters import RequestedOptions

router = APIRouter(tags=["results"], dependencies=[Depends(may_read)])
IdempotencyKey = Annotated[str | None, Header(description="The same upload with the same key is stored only once.")]


@router.post("/results")
def upload_results(body: Submission, db: Db, user: Runner, idempotency_key: IdempotencyKey = None) -> Stored:
    """Stores measurements that were made elsewhere as one run. Either all of them are stored, or none."""
    return store_submission(db, body, user, idempotency_key)


@router.get("/runs/{run_id}/comparisons", response_model=RunAnalysis)
def read_comparisons(
    run_id: uuid.UUID, request: Request, db: Db, options: RequestedOptions, baseline: str | None = None
) -> Response:
    """Returns the run's answer, and the comparison of each setting with the baseline."""
    gzipped = cached_analysis(db, get_run(db, run_id), baseline, options).gzipped
    if "gzip" not in request.headers.get("Accept-Encoding", ""):
        return Response(gzip.decompress(gzipped), media_type="application/json")
    headers = {"Content-Encoding": "gzip", "Vary": "Accept-Encoding"}
    return Response(gzipped, media_type="application/json", headers=headers)


@router.get("/runs/{run_id}/attribution")
def read_attribution(
    run_id: uuid.UUID, db: Db, options: RequestedOptions, baseline: str | None = None
) -> RunAttribution:
    """Returns each factor's cost, averaged over the other factors. The baseline only says where a waterfall starts."""
    return attribution_of(db, get_run(db, run_id), baseline, options)


@router.get("/runs/{run_id}/results")
def list_results(run_id: uuid.UUID, db: Db) -> list[ResultView]:
    """Lists the run's results with all their samples, including failed and excluded ones."""
    return result_views(db, get_run(db, run_id))


@router.get("/executions/{execution_id}/output", response_class=PlainTextResponse)
def read_output(execution_id: int, db: Db) -> str:
    """Returns what a workload's tool printed in one trial."""
    return output_of(db, execution_id)
