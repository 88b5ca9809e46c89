from fastapi import APIRouter, Depends
from pydantic import BaseModel

from mitigauge.answers.marks import ratio_mark
from mitigauge.charts.arrangement import charts_of
from mitigauge.charts.model import Chart
from mitigauge.charts.style import PALETTE
from mitigauge.dependencies import Db, may_read
from mitigauge.results.routes import RequestedAnalysis, SkipFirst
from mitigauge.runs.lifecycle import get_run
from mitigauge.settings.colours import colour_slots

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
