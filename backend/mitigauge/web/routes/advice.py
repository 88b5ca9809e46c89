"""Routes that advise on a setting, and say how many machines it needs."""

import uuid
from typing import Annotated

from fastapi import APIRouter, Depends, Query

from mitigauge.control.coverage.vectors import Use
from mitigauge.insight.advice.rollout.names import Form
from mitigauge.insight.advice.rollout.service import Rollout, rollout_of
from mitigauge.insight.advice.schemas import MOST_MACHINES, Advice, Capacity
from mitigauge.insight.advice.service import advise
from mitigauge.insight.advice.sizing import capacity_of, read_mix
from mitigauge.store.runs.lifecycle import get_run
from mitigauge.web.dependencies import Db, may_read

router = APIRouter(tags=["advice"], dependencies=[Depends(may_read)])
Workloads = Annotated[
    list[str] | None, Query(description="A workload to judge by. Repeat for several. By default, all count.")
]


@router.get("/runs/{run_id}/advice")
def read_advice(
    run_id: uuid.UUID,
    db: Db,
    use: Use,
    machine: str | None = None,
    workload: Workloads = None,
) -> Advice:
    """Gives each measured setting's cost beside what it leaves exposed, and names the one to take for this use."""
    return advise(db, get_run(db, run_id), use, machine, workload or [])


@router.get("/runs/{run_id}/advice/rollout")
def read_rollout(
    run_id: uuid.UUID,
    db: Db,
    use: Use,
    form: Form,
    machine: str | None = None,
    workload: Workloads = None,
    even_if_set: Annotated[bool, Query(description="Write the change even if the measured machine has it.")] = False,
) -> Rollout:
    """Writes the advised change of boot arguments, and its undoing, for your own tools. It applies nothing."""
    run = get_run(db, run_id)
    return rollout_of(db, run, advise(db, run, use, machine, workload or []), form, even_if_set)


@router.get("/runs/{run_id}/capacity")
def read_capacity(
    run_id: uuid.UUID,
    db: Db,
    setting: str,
    machines: Annotated[int, Query(ge=1, le=MOST_MACHINES)],
    utilisation: Annotated[
        float, Query(gt=0, le=1, description="The CPU utilisation at peak load under the baseline.")
    ],
    mix: Annotated[
        list[str] | None,
        Query(
            description="A workload's share of CPU time, such as pgbench=70. By default, applications share equally."
        ),
    ] = None,
    machine: str | None = None,
    baseline: str | None = None,
) -> Capacity:
    """Says what a change from the baseline to the setting does to a fleet of machines like the measured one."""
    return capacity_of(db, get_run(db, run_id), setting, machines, utilisation, read_mix(mix or []), machine, baseline)
