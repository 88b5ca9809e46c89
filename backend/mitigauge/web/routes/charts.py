"""The route for a run's charts."""

import uuid

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from mitigauge.insight.analyses.service import analysis_of
from mitigauge.insight.answers.marks import ratio_mark
from mitigauge.insight.answers.noise import without_control
from mitigauge.present.charts.arrangement import charts_of, largest_costs
from mitigauge.present.charts.model import Chart
from mitigauge.present.charts.style import PALETTE
from mitigauge.present.views.parts.colours import colour_slots
from mitigauge.store.runs.lifecycle import get_run
from mitigauge.web.dependencies import Db, may_read
from mitigauge.web.parameters import RequestedOptions

router = APIRouter(tags=["charts"], dependencies=[Depends(may_read)])


class RunCharts(BaseModel):
    revision: int
    charts: list[Chart]
    largest: Chart | None = Field(description="The dearest comparisons of the whole run, if it has several charts.")


@router.get("/runs/{run_id}/charts")
def read_charts(
    run_id: uuid.UUID, db: Db, options: RequestedOptions, baseline: str | None = None, control: bool = True
) -> RunCharts:
    """Returns the run's comparisons as Plotly figures. It takes the same options as the comparisons.

    Without `control`, it leaves out those that the answer's line about the noise control stands for.
    """
    run = get_run(db, run_id)
    analysis = analysis_of(db, run, baseline, options)
    slots = colour_slots(db, run.settings, len(PALETTE))
    marks = [ratio_mark(each, run.id, options.skip_first) for each in analysis.comparisons]
    charts = charts_of(marks if control else without_control(marks), slots)
    primary = [each for each in charts if each.primary]
    largest = largest_costs(marks, slots) if len(primary) > 1 else None
    return RunCharts(revision=analysis.revision, charts=charts, largest=largest)
