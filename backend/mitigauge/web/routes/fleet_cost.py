"""Holds the routes that estimate machines' costs, and total those of a fleet."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from mitigauge.insight.estimates.observed import USUAL_OBSERVATIONS
from mitigauge.insight.estimates.schemas import Estimates
from mitigauge.insight.estimates.service import estimates_of
from mitigauge.insight.totals.schemas import MOST_CORE_PRICE, FleetCost
from mitigauge.insight.totals.service import fleet_cost_from
from mitigauge.insight.totals.shares import FleetRuns
from mitigauge.web.dependencies import Db, may_read

router = APIRouter(tags=["fleet"], dependencies=[Depends(may_read)])
_Labels = Annotated[list[str] | None, Query(description="Takes the machines that have all of these labels.")]


@router.get("/estimates")
def read_estimates(
    db: Db,
    machine: Annotated[list[str] | None, Query()] = None,
    label: _Labels = None,
    observations: Annotated[
        int, Query(ge=1, le=100, description="How many of each machine's newest observations are pooled.")
    ] = USUAL_OBSERVATIONS,
) -> Estimates:
    """Estimates what each setting that was measured on a twin costs these machines, or all machines."""
    return estimates_of(db, machine or [], label or [], observations)


@router.get("/fleet-cost")
def read_fleet_cost(
    db: Db,
    label: _Labels = None,
    core_price: Annotated[
        float | None, Query(gt=0, le=MOST_CORE_PRICE, description="The price of one logical CPU, for any period.")
    ] = None,
    like: Annotated[
        str | None, Query(description="The application that machines with no figure of their own are assumed to run.")
    ] = None,
) -> FleetCost:
    """Gives the measured, the estimated and the unknown part of what mitigations cost, and what can be won back."""
    return fleet_cost_from(FleetRuns.of(db, label or []), core_price, like)
