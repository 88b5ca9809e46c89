"""Shows any metric by setting and by any parameter. The OLTP view is the same, with throughput and latency together."""

import re
from collections.abc import Sequence

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import spell_params
from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.insight.answers.cases import by_params, name_params, shared_params, telling
from mitigauge.insight.answers.classes import OLTP
from mitigauge.insight.answers.marks import Mark
from mitigauge.insight.answers.method_words import notes_on_levels
from mitigauge.present.charts.arrangement import grid_along
from mitigauge.present.charts.assembly import chart_of, shared_sides
from mitigauge.present.charts.model import Chart, Kind
from mitigauge.present.charts.style import Slots
from mitigauge.present.views.model import Listing, View
from mitigauge.present.views.parts.choosing import ALL, Chooser
from mitigauge.present.views.parts.empty import nothing_matches, nothing_yet
from mitigauge.present.views.parts.filters import Filters, choose_absolute, choose_metric, metrics_of
from mitigauge.present.views.parts.scope import Scope, choose_scope

# One of these names the bars by default. Failing that, the parameter with the most values does.
_LIKELY = ("scale", "query", "case")
_MOST_CHARTS = 12


def workload_view(fleet: Fleet, chooser: Chooser) -> View:
    scope = choose_scope(fleet, chooser)
    return _view("Workloads", "cases", scope, chooser) if scope else nothing_yet("Workloads")


def oltp_view(fleet: Fleet, chooser: Chooser) -> View:
    scope = choose_scope(fleet, chooser, OLTP)
    if scope is None:
        return nothing_yet("OLTP", "No transactional workload, such as pgbench, has been measured yet")
    return _view("OLTP", "oltp", scope, chooser)


def _view(title: str, kind: Kind, scope: Scope, chooser: Chooser) -> View:
    known = scope.ratios or scope.levels()
    if not known:
        return nothing_matches(title, chooser)
    metrics = _throughput_and_latency(chooser, known) if kind == "oltp" else [choose_metric(chooser, known)]
    known = [each for each in known if each.metric in metrics]
    along = _choose_along(chooser, known)
    filters = Filters(chooser, known, but=[along])
    absolute = choose_absolute(chooser, bool(scope.ratios))
    ratios = filters.apply([each for each in scope.ratios if each.metric in metrics])
    drawn = (
        filters.apply([each for each in scope.levels() if each.metric in metrics])
        if absolute
        else filters.drawn(ratios)
    )
    if not drawn:
        return nothing_matches(title, chooser)

    chooser.notices += notes_on_levels([each.method for each in drawn if absolute])
    slots = scope.slots(drawn)
    # OLTP sets sizes and clients side by side.
    splits = [name for name in telling(drawn, but=[along]) if (kind, name) != ("oltp", "clients")]
    # With too many charts, the other parameters are named on the bars.
    splits = splits if len(by_params(drawn, splits)) <= _MOST_CHARTS else []
    parts: list[Chart | Listing] = [
        _chart(kind, alike, along, splits, slots)
        for metric in metrics
        for case in by_params((each for each in drawn if each.metric == metric), splits)
        for alike in groups_of(case, lambda each: each.unit if absolute else None)
    ]
    answer = scope.answer(ratios, drawn)
    return View(title, answer, choices=chooser.choices, notes=chooser.notes, parts=parts, **scope.described(drawn))


def _throughput_and_latency(chooser: Chooser, marks: Sequence[Mark]) -> list[str]:
    metrics = metrics_of(marks)
    both = list(dict.fromkeys([metrics[0], *[each for each in metrics if re.search("(?i)latency", each)][:1]]))
    options = ({ALL: " and ".join(both)} if len(both) > 1 else {}) | {each: each for each in metrics}
    chosen = chooser.pick("metric", "Metric", options, folded=True)
    return both if chosen == ALL else [chosen]


def _choose_along(chooser: Chooser, marks: Sequence[Mark]) -> str:
    names = sorted(telling(marks), key=lambda name: (name not in _LIKELY, -len(by_params(marks, [name]))))
    if not names:
        return next((name for name in _LIKELY if name in marks[0].params), "")
    return chooser.pick("along", "Bars by", names, resets=["param."], folded=True)


def _chart(kind: Kind, marks: Sequence[Mark], along: str, splits: Sequence[str], slots: Slots) -> Chart:
    first = marks[0]
    others = {name: value for name, value in shared_params(marks, but=along).items() if name not in splits}
    case = name_params(first, splits)
    title = f"{first.workload} {first.metric}"
    if case:
        title += f": {case}"
    return chart_of(kind, title, [*spell_params(others), *shared_sides(marks)], grid_along(marks, along, slots))
