from fastapi import APIRouter, Depends
from pydantic import BaseModel

from mitigauge.insight.answers.marks import ratio_mark
from mitigauge.present.charts.arrangement import charts_of
from mitigauge.present.charts.model import Chart
from mitigauge.present.charts.style import PALETTE
from mitigauge.present.views.colours import colour_slots
from mitigauge.store.runs.lifecycle import get_run
from mitigauge.web.dependencies import Db, may_read
from mitigauge.web.routes.results import RequestedAnalysis, SkipFirst

router = APIRouter(tags=["charts"], dependencies=[Depends(may_read)])


class RunCharts(BaseModel):
    revision: int
    charts: list[Chart]


@router.get("/runs/{run_id}/charts")
def read_charts(analysis: RequestedAnalysis, db: Db, skip_first: SkipFirst = 0) -> RunCharts:
    """The run's comparisons as Plotly figures. Takes the same options as the comparisons."""
    slots = colour_slots(db, get_run(db, analysis.run_id).settings, len(PALETTE))
    marks = [ratio_mark(each, analysis.run_id, skip_first) for each in analysis.comparisons]
    return RunCharts(revision=analysis.revision, charts=charts_of(marks, slots))
