from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from mitigauge.present.views.kept import view_json
from mitigauge.present.views.model import View
from mitigauge.present.views.service import ViewName, view_of
from mitigauge.web.dependencies import Db, may_read

router = APIRouter(tags=["views"], dependencies=[Depends(may_read)])
# A workload's parameters are among them, so their names are not known in advance.
CHOICES = {
    "parameters": [
        {
            "name": "choices",
            "in": "query",
            "style": "form",
            "explode": True,
            "description": "Each is a parameter of its own, as in the page's address. The reply lists those on offer.",
            "schema": {"type": "object", "additionalProperties": {"type": "string"}},
        }
    ]
}


def _requested_view(name: ViewName, request: Request, db: Db) -> View:
    return view_of(db, name, dict(request.query_params))


RequestedView = Annotated[View, Depends(_requested_view)]


@router.get("/views/{name}", response_model=View, openapi_extra=CHOICES)
def read_view(name: ViewName, request: Request, db: Db) -> Response:
    """All that a page of the dashboard shows: its answer, its choices, its charts and its tables."""
    return Response(view_json(db, name, dict(request.query_params)), media_type="application/json")
