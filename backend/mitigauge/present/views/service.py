"""Every view, by name."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Literal

from sqlalchemy.orm import Session

from mitigauge.base.spelling import list_briefly
from mitigauge.present.views.advice import advice_view
from mitigauge.present.views.attribution import attribution_view
from mitigauge.present.views.capacity import capacity_view
from mitigauge.present.views.choosing import Chooser
from mitigauge.present.views.comparison import comparison_view
from mitigauge.present.views.cross_cpu import cross_cpu_view
from mitigauge.present.views.figure import figure_view
from mitigauge.present.views.fleet import Fleet
from mitigauge.present.views.history import history_view
from mitigauge.present.views.model import View
from mitigauge.present.views.olap import olap_view
from mitigauge.present.views.overview import overview
from mitigauge.present.views.run import run_view
from mitigauge.present.views.two_runs import two_runs_view
from mitigauge.present.views.workloads import oltp_view, workload_view
from mitigauge.store.history.tracked_runs import failed_runs, pending_runs

ViewName = Literal[
    "overview",
    "olap",
    "oltp",
    "workloads",
    "cross-cpu",
    "history",
    "figure",
    "compare",
    "comparison",
    "run",
    "attribution",
    "advice",
    "capacity",
]
_Build = Callable[[Fleet, Chooser], View]
_FROM_POINTS: dict[ViewName, _Build] = {
    "overview": overview,
    "olap": olap_view,
    "oltp": oltp_view,
    "workloads": workload_view,
    "cross-cpu": cross_cpu_view,
    "history": history_view,
    "figure": figure_view,
}
_FROM_RESULTS: dict[ViewName, _Build] = {
    "compare": two_runs_view,
    "comparison": comparison_view,
    "run": run_view,
    "attribution": attribution_view,
    "advice": advice_view,
    "capacity": capacity_view,
}


def built_view(
    db: Session,
    name: ViewName,
    choices: Mapping[str, str],
    pseudonyms: Mapping[str, str] | None = None,
    quotes: bool = True,
) -> View:
    return (_FROM_POINTS | _FROM_RESULTS)[name](Fleet(db, pseudonyms, quotes), Chooser(choices))


def view_of(db: Session, name: ViewName, choices: Mapping[str, str]) -> View:
    """With what the worker still owes, or failed on."""
    if name in _FROM_RESULTS:
        return built_view(db, name, choices)
    # Counted first: what the worker finishes meanwhile then only makes the page ask once more.
    pending = pending_runs(db)
    view, failed = built_view(db, name, choices), failed_runs(db)
    missing = [f"Left out, since the worker failed on them, as its log tells: {list_briefly(failed)}."] * bool(failed)
    return replace(view, pending=pending, notes=[*view.notes, *missing])
