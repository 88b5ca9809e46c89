"""Routes for listing and searching runs."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from mitigauge.insight.across_runs.machine_search import FoundMachines, MachineSearch, find_machines
from mitigauge.insight.history.schemas import ListedRun, RunFacets, RunSearch
from mitigauge.insight.history.search import facets, find_runs
from mitigauge.web.dependencies import Db, may_read

router = APIRouter(tags=["runs"], dependencies=[Depends(may_read)])


@router.get("/runs")
def list_runs(search: Annotated[RunSearch, Query()], db: Db) -> list[ListedRun]:
    """Lists the runs that meet every filter, the newest first."""
    return find_runs(db, search)


@router.get("/run-facets")
def list_run_facets(db: Db, machines: bool = True) -> RunFacets:
    """Lists the values that each filter of the runs can take. `machines=false` leaves that list empty."""
    return facets(db, machines)


@router.get("/machine-search", tags=["machines"])
def search_machines(search: Annotated[MachineSearch, Query()], db: Db) -> FoundMachines:
    """Finds the first few machines that match, and says how many do. It stays small however large the fleet is."""
    return find_machines(db, search)
