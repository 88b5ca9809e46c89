"""Writes a view as one HTML file that needs nothing else, and asks nothing of any host."""

import base64
import hashlib
import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from sqlalchemy.orm import Session

from mitigauge import __version__
from mitigauge.base.errors import NotFound
from mitigauge.base.reader_time import local_date, read_in
from mitigauge.present.charts.model import Chart
from mitigauge.present.dashboard.files import STATIC
from mitigauge.present.reports.brief import brief_of
from mitigauge.present.runs.redaction import redaction_for
from mitigauge.present.views.model import View
from mitigauge.present.views.parts.evidence import evidence_listings
from mitigauge.store.database import now

_LOADER = PackageLoader("mitigauge.present.reports")
_TEMPLATES = Environment(
    loader=_LOADER, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"default": vars}
_TEMPLATES.tests["chart"] = lambda part: isinstance(part, Chart)


def report_of(db: Session, view: View, zone_name: str | None = None) -> str:
    redaction = redaction_for(db, view.run_ids)
    brief = redaction.document(brief_of(db, view))
    view, evidence = redaction.document(view), redaction.document(evidence_listings(db, view.run_ids, view.machines))
    scripts = [_plotly(), _LOADER.get_source(_TEMPLATES, "draw.js")[0]]
    # The page's policy lets only these two scripts run, whatever a user's text in the report holds.
    digests = " ".join(
        f"'sha256-{base64.b64encode(hashlib.sha256(each.encode()).digest()).decode()}'" for each in scripts
    )
    with read_in(zone_name) as zone:
        made = f"Made by mitigauge {__version__} on {local_date(now())}. Dates are in the time zone {zone}."
    return _TEMPLATES.get_template("report.html").render(
        view=view,
        chosen=[
            (each.label, option.label) for each in view.choices for option in each.options if option.value == each.value
        ],
        first_chart=next((each for each in view.parts if isinstance(each, Chart)), None),
        brief=brief,
        evidence=evidence,
        scripts=map(Markup, scripts),
        policy=f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src {digests}",
        made=made,
    )


def _plotly() -> str:
    """Returns the dashboard's own copy of Plotly, made safe to put inside a script element."""
    path = next(STATIC.glob("assets/plotly-*.js"), None)
    if path is None:
        raise NotFound("A report needs the dashboard, which is not built. Run `make install`.")
    # These would end the script element, or keep it from ending.
    return re.sub(r"<(?=/script|!--)", r"\\x3C", path.read_text(encoding="utf-8"), flags=re.IGNORECASE)
