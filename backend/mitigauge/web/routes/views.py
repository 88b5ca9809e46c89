"""Routes for views, each of which is the content of one page of the dashboard."""

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse

from mitigauge.base.file_names import safe_stem
from mitigauge.base.spelling import spell_date
from mitigauge.present.reports.html import report_of
from mitigauge.present.views.kept import view_json
from mitigauge.present.views.model import View
from mitigauge.present.views.registry import ViewName, view_of
from mitigauge.store.database import now
from mitigauge.web.dependencies import Db, may_read

router = APIRouter(tags=["views"], dependencies=[Depends(may_read)])
# The choices are described by hand. A workload's parameters are among them, so their names are not known in advance.
_CHOICES = {
    "parameters": [
        {
            "name": "choices",
            "in": "query",
            "style": "form",
            "explode": True,
            "description": "Each choice is a query parameter, as in the page's address. The reply lists the choices. "
            "`tz` names the time zone of its dates, which is UTC by default.",
            "schema": {"type": "object", "additionalProperties": {"type": "string"}},
        }
    ]
}


@router.get("/views/{name}", response_model=View, openapi_extra=_CHOICES)
def read_view(name: ViewName, request: Request, db: Db) -> Response:
    """Returns all that a page of the dashboard shows: its answer, its choices, its charts and its tables."""
    return Response(view_json(db, name, dict(request.query_params)), media_type="application/json")


@router.get("/views/{name}/report", response_class=HTMLResponse, openapi_extra=_CHOICES)
def download_report(name: ViewName, request: Request, db: Db) -> HTMLResponse:
    """Returns the view as one self-contained HTML file, with the method and the machines' facts and states."""
    view = view_of(db, name, dict(request.query_params))
    file_name = f"{safe_stem(view.title) or 'report'}-{spell_date(now())}.html"
    return HTMLResponse(
        report_of(db, view, request.query_params.get("tz")),
        headers={"Content-Disposition": f'attachment; filename="{file_name}"'},
    )
