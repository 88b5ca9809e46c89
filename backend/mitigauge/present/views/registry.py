"""Lists every view, and builds one by its name.

A new view is a module in `pages/` with a function that returns a `View`, its name in `ViewName`, and its line in one of
the two tables below. docs/architecture.md says how the dashboard then gets a page for it.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.base.reader_time import read_in
from mitigauge.base.spelling import list_briefly
from mitigauge.insight.across_runs.fleet import NOTHING_HIDDEN, Discretion, Fleet
from mitigauge.present.charts.assembly import share_scales
from mitigauge.present.charts.model import Chart
from mitigauge.present.views.model import View
from mitigauge.present.views.pages.advice import advice_view
from mitigauge.present.views.pages.attribution import attribution_view
from mitigauge.present.views.pages.capacity import capacity_view
from mitigauge.present.views.pages.comparison import comparison_view
from mitigauge.present.views.pages.cross_cpu import cross_cpu_view
from mitigauge.present.views.pages.estimate import estimate_view
from mitigauge.present.views.pages.figure import figure_view
from mitigauge.present.views.pages.fleet_cost import fleet_cost_view
from mitigauge.present.views.pages.history import history_view
from mitigauge.present.views.pages.olap import olap_view
from mitigauge.present.views.pages.overview import examples_view, overview
from mitigauge.present.views.pages.run import run_view
from mitigauge.present.views.pages.two_runs import two_runs_view
from mitigauge.present.views.pages.workloads import oltp_view, workload_view
from mitigauge.present.views.parts.choosing import Chooser
from mitigauge.present.views.parts.of_run import advice_link
from mitigauge.store.history.tracked_runs import failed_runs, pending_runs
from mitigauge.store.models.runs import Run

ViewName = Literal[
    "overview",
    "examples",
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
    "estimate",
    "fleet-cost",
]
_MANY_RUNS = 20
_Build = Callable[[Fleet, Chooser], View]
# These read the points that the worker derives from ended runs, so they may lag behind.
_FROM_POINTS: dict[ViewName, _Build] = {
    "overview": overview,
    "examples": examples_view,
    "olap": olap_view,
    "oltp": oltp_view,
    "workloads": workload_view,
    "cross-cpu": cross_cpu_view,
    "history": history_view,
    "figure": figure_view,
}
# These read some runs' own results.
_FROM_RESULTS: dict[ViewName, _Build] = {
    "compare": two_runs_view,
    "comparison": comparison_view,
    "run": run_view,
    "attribution": attribution_view,
    "advice": advice_view,
    "capacity": capacity_view,
    "estimate": estimate_view,
    "fleet-cost": fleet_cost_view,
}


def built_view(
    db: Session,
    name: ViewName,
    choices: Mapping[str, str],
    discretion: Discretion = NOTHING_HIDDEN,
    fleet: Fleet | None = None,
) -> View:
    """Builds a view. Its times are in the zone that the choice `tz` names, or else in UTC.

    Views that are given one `fleet` share what it has read.
    """
    chooser = Chooser(choices)
    with read_in(choices.get("tz")):
        view = (_FROM_POINTS | _FROM_RESULTS)[name](fleet or Fleet(db, discretion), chooser)
    share_scales(each for each in view.parts if isinstance(each, Chart))
    # Only a few runs are examples, so a view of many is none.
    examples = set(db.scalars(select(Run.id).where(Run.is_example))) if 0 < len(view.run_ids) < _MANY_RUNS else set()
    is_example = bool(examples) and examples.issuperset(view.run_ids)
    links = view.links
    if name in _FROM_POINTS and view.dearest and not is_example:
        links = [advice_link(view.dearest), *links]
    return replace(view, notices=[*chooser.notices, *view.notices], is_example=is_example, links=links)


def view_of(db: Session, name: ViewName, choices: Mapping[str, str], fleet: Fleet | None = None) -> View:
    """Builds a view, and says how many runs the worker has yet to take in and which it failed on."""
    if name in _FROM_RESULTS:
        return built_view(db, name, choices)
    # Counted first: what the worker finishes meanwhile then only makes the page ask once more.
    pending = pending_runs(db)
    view, failed = built_view(db, name, choices, fleet=fleet), failed_runs(db)
    if failed:
        note = f"Left out, since the worker failed on them (see its log): {list_briefly(failed)}."
        view = replace(view, notices=[*view.notices, note])
    return replace(view, pending=pending)
