"""Routes for listing and searching runs."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from mitigauge.insight.history.schemas import ListedRun, RunFacets, RunSearch
from mitigauge.insight.history.search import facets, find_runs
from mitigauge.web.dependencies import Db, may_read

router = APIRouter(tags=["runs"], dependencies=[Depends(may_read)])


@router.get("/runs")
def list_runs(search: Annotated[RunSearch, Query()], db: Db) -> list[ListedRun]:
    """Lists the runs that meet every filter, the newest first."""
    return find_runs(db, search)


@router.get("/run-facets")
def list_run_facets(db: Db) -> RunFacets:
    """Lists the values that each filter of the runs can take."""
    return facets(db)
