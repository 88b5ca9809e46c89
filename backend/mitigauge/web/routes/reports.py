from fastapi import APIRouter, Depends
from fastapi.responses import HTMLResponse

from mitigauge.base.file_names import safe_stem
from mitigauge.base.spelling import spell_date
from mitigauge.present.reports.html import report_of
from mitigauge.store.database import now
from mitigauge.web.dependencies import Db, may_read
from mitigauge.web.routes.views import CHOICES, RequestedView

router = APIRouter(tags=["views"], dependencies=[Depends(may_read)])


@router.get("/views/{name}/report", response_class=HTMLResponse, openapi_extra=CHOICES)
def download_report(view: RequestedView, db: Db) -> HTMLResponse:
    """The view as one self-contained file, with the method, the machines' facts and their states."""
    name = f"{safe_stem(view.title) or 'report'}-{spell_date(now())}.html"
    return HTMLResponse(report_of(db, view), headers={"Content-Disposition": f'attachment; filename="{name}"'})
