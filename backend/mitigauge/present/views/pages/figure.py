"""Shows one mark of the Overview, Cross-CPU or History, with the figures that it is the mean of."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from pydantic import BaseModel

from mitigauge.base.errors import NotFound
from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import count, list_briefly
from mitigauge.insight.across_runs import current
from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.insight.across_runs.open_caveats import open_caveats
from mitigauge.insight.across_runs.summaries import (
    UNLIKE,
    class_costs,
    fleet_mean,
    group_of,
    like_with_like,
    of_case,
    of_pair,
)
from mitigauge.insight.answers.addresses import address
from mitigauge.insight.answers.answer import answer_for, no_comparison
from mitigauge.insight.answers.cases import namer
from mitigauge.insight.answers.marks import Mark, costs_among
from mitigauge.insight.answers.means import cases_in
from mitigauge.present.charts.assembly import Draw, by_setting, chart_of, shared_sides
from mitigauge.present.charts.bars import draw_ranking
from mitigauge.present.charts.model import Chart
from mitigauge.present.views.model import Entry, View
from mitigauge.present.views.pages.history import mean_history
from mitigauge.present.views.parts.choosing import Chooser
from mitigauge.present.views.parts.colours import slots_of
from mitigauge.present.views.parts.scope import page_of
from mitigauge.present.views.parts.shortening import MOST_LISTED, choose_in_full, ranking_ends
from mitigauge.store.models.history import Track

_WEIGHTS = "Each case weighs the same in its workload, each workload on its machine, and each machine in the whole."
_MOST_LINKS = 4


class _Wanted(BaseModel):
    """Identifies the mark. The Overview names a class of work, Cross-CPU a workload, and History a run too."""

    examples: bool = False
    work: str | None = None
    cpu: str | None = None
    pair: str | None = None
    workload: str | None = None
    settings: str | None = None
    case: str | None = None
    group: str = "machine"
    kind: str | None = None
    machine: str | None = None
    metric: str = ""
    run: uuid.UUID | None = None
    day: date | None = None


def figure_view(fleet: Fleet, chooser: Chooser) -> View:
    wanted = chooser.read(_Wanted)
    mark = _of_history(fleet, wanted) if wanted.run else _of_fleet(fleet, wanted)
    if mark is None:
        raise NotFound("That figure is no longer current. Newer results may have taken its place.")
    cases = cases_in(mark)
    work = f"{wanted.work} work" if wanted.work else cases[0].workload
    title = f"{work} on {wanted.machine or wanted.cpu or wanted.kind or mark.machine}"
    run_caveats = open_caveats(fleet, cases, list({each.workload for each in cases}))
    by_machine = groups_of(cases, lambda each: each.machine)

    parts = [_chart(fleet, "The figure", [(title, replace(mark, link=None))])]
    if len(by_machine) > 1:
        link = partial(address, "/figure", **wanted.model_dump(exclude_defaults=True))
        means = [fleet_mean(fleet, own, partial(link, machine=own[0].machine)) for own in by_machine]
        listed, draw = ranking_ends(means, choose_in_full(chooser, len(means)))
        named = [(each.machine, each) for each in listed]
        parts.append(_chart(fleet, "Its parts", named, draw if len(means) > MOST_LISTED else draw_ranking))
    else:
        name = namer(cases)
        parts.append(_chart(fleet, "Its parts", [(name(each), each) for each in cases]))
    pages = [own[0] for own in groups_of(cases, lambda each: (each.machine, each.workload))]
    return View(
        title,
        answer_for([mark], run_caveats, lambda _: title, cases=cases)
        if mark.against
        else no_comparison([mark], run_caveats),
        f"{mark.contrast}: "
        + (f"the geometric mean of {count(len(cases), 'figure')}" if len(cases) > 1 else "one figure"),
        choices=chooser.choices,
        notes=[_WEIGHTS] if len(pages) > 1 else [],
        parts=list(parts),
        links=[
            *(Entry(f"All of {each.workload} on {each.machine}", page_of(fleet, each)) for each in pages[:_MOST_LINKS]),
        ],
        **fleet.sources(cases),
    )


def _of_history(fleet: Fleet, wanted: _Wanted) -> Mark | None:
    own = [*fleet.of(wanted.machine or "", wanted.workload), Track.metric == wanted.metric]
    means = mean_history(fleet, fleet.all_points(*own))
    found = (each for each in means if (each.run_id, each.contrast) == (wanted.run, wanted.pair))
    return next((each for each in found if each.measured_at and wanted.day in (None, each.measured_at.date())), None)


def _of_fleet(fleet: Fleet, wanted: _Wanted) -> Mark | None:
    """Finds a mark of the Overview or Cross-CPU again, by making the same choices as that page."""
    stored = [Track.workload.in_(fleet.aliases.stored_names("workload", wanted.workload))] if wanted.workload else []
    costs = costs_among(current.current_costs(fleet, *stored, primary=True, examples=wanted.examples))
    costs = like_with_like(of_case(of_pair(costs, wanted.settings), wanted.case))
    if wanted.work:
        in_class = class_costs(fleet, [each for each in costs if fleet.class_of(each) == wanted.work])
        cell = next((each for each in in_class if (each.cpu, each.mark.contrast) == (wanted.cpu, wanted.pair)), None)
        if cell is None or wanted.machine is None:
            return cell.mark if cell else None
        costs = cases_in(cell.mark)
    if wanted.kind:
        in_group = (each for each in costs if group_of(fleet, wanted.group, each.machine) == wanted.kind)
        costs = [each for each in in_group if UNLIKE not in each.caveats]
    costs = [each for each in costs if wanted.machine in (None, each.machine)]
    return fleet_mean(fleet, costs) if costs and (wanted.work or wanted.workload) else None


def _chart(fleet: Fleet, title: str, named: Sequence[tuple[str, Mark]], draw: Draw = draw_ranking) -> Chart:
    marks = [mark for _, mark in named]
    grid = by_setting((((name,), mark) for name, mark in named), slots_of(fleet.db, marks), "figure")
    subtitle = [list_briefly(each.metric for each in marks if each.metric), *shared_sides(marks)]
    return chart_of("summary", title, subtitle, grid, draw)
