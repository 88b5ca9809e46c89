"""Shows what the mitigations cost now, by workload class and CPU. The published examples get a page like it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sqlalchemy import select

from mitigauge.base.grouping import groups_of
from mitigauge.base.reader_time import local_date
from mitigauge.base.spelling import count, list_briefly
from mitigauge.insight.across_runs import current
from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.insight.across_runs.open_caveats import open_caveats
from mitigauge.insight.across_runs.summaries import ClassCost, all_costs, class_costs, like_with_like
from mitigauge.insight.answers.addresses import address
from mitigauge.insight.answers.answer import answer_for
from mitigauge.insight.answers.classes import CLASSES
from mitigauge.insight.answers.marks import Mark, dearness
from mitigauge.insight.answers.means import cases_in, is_of_microbenchmarks
from mitigauge.insight.answers.model import Answer, Caveat
from mitigauge.present.charts.assembly import alone, by_series, by_setting, chart_of, shared_sides
from mitigauge.present.charts.bars import draw_ranking
from mitigauge.present.charts.heat_map import draw_heat_map
from mitigauge.present.charts.model import Cell, Chart
from mitigauge.present.views.model import Entry, Listing, View, row
from mitigauge.present.views.parts.choosing import Chooser
from mitigauge.present.views.parts.colours import slots_of
from mitigauge.present.views.parts.empty import nothing_yet
from mitigauge.present.views.parts.shifts import load_shifts, shift_listing
from mitigauge.present.views.parts.shortening import MOST_LISTED
from mitigauge.store.models.history import StoredShift
from mitigauge.store.models.runs import Run
from mitigauge.store.visibility import NOT_DELETED

_TITLE, _EXAMPLES, _LATELY, _MOST_ROWS = "Overview", "Published examples", 6, 12
_OWN, _EXTRA, _EXTRA_IN_MICROBENCHMARKS = range(3)
_KINDS = {
    _OWN: "Current cost by workload class and CPU",
    _EXTRA: "Extra protections",
    _EXTRA_IN_MICROBENCHMARKS: "Extra protections in microbenchmarks, which overstate",
}
_OTHER_PAIRS = "The chart has the two settings that lie furthest apart on each machine."
_SHARED_ONLY = "So that machines can be compared, the chart counts only the cases that they share."
_PROCESS_ONLY = Caveat(
    "process_only",
    "Against as-is, the kernel’s own mitigations stay on, so this is not a machine’s whole mitigation cost. "
    "For that, compare default with off, which takes reboots.",
)


def overview(fleet: Fleet, chooser: Chooser) -> View:
    costs = all_costs(fleet, examples=False)
    lately = shift_listing(fleet, "What changed lately", load_shifts(fleet, StoredShift.is_clear.is_(True)), _LATELY)
    listings = [each for each in (_undirected(fleet), lately) if each.rows]
    if costs:
        view = _summary(fleet, _TITLE, costs, examples=False)
    elif all(each.is_example for each in fleet.holdings()):
        view = nothing_yet(_TITLE)
    else:
        why = "That takes a primary metric under two settings, of which one is known to be the more protected."
        view = View(_TITLE, Answer("No mitigation has been measured yet", details=[why]))
    return replace(view, parts=[*view.parts, *listings], is_first_visit=_OWN not in map(_kind, costs))


def examples_view(fleet: Fleet, chooser: Chooser) -> View:
    costs = all_costs(fleet, examples=True)
    if not costs:
        return View(_EXAMPLES, Answer("This service holds no published examples"))
    view = _summary(fleet, _EXAMPLES, costs, examples=True)
    runs = fleet.db.scalars(select(Run).where(Run.is_example, NOT_DELETED).order_by(Run.name))
    rows = [row(Entry(run.name, f"/runs/{run.id}"), run.credit or "", list_briefly(run.workloads)) for run in runs]
    return replace(view, parts=[*view.parts, Listing("The studies", "", ["Study", "Measured by", "Workloads"], rows)])


def _summary(fleet: Fleet, title: str, everything: Sequence[Mark], examples: bool) -> View:
    widest = current.widest(everything)
    costs = like_with_like(widest)
    cells = [_described(each, examples) for each in class_costs(fleet, costs)]
    names = {id(each.mark): f"{each.workload_class} work on {each.cpu}" for each in cells}
    # The headline is about what a reader cares for most, and each other kind gets a detail.
    kinds = groups_of(sorted(cells, key=lambda each: _kind(each.mark)), lambda each: _kind(each.mark))

    def answer_about(some: Sequence[ClassCost]) -> Answer:
        kind, marks = _kind(some[0].mark), [each.mark for each in some]
        behind = [case for each in marks for case in cases_in(each)]
        # The page must not say that there is no cost while a figure of another kind shows one.
        may_reassure = some is kinds[0] and not any(each.outcome == "slower" for each in marks)
        return answer_for(
            marks,
            open_caveats(fleet, behind, everywhere=not examples and some is kinds[0]),
            lambda mark: names[id(mark)],
            "figure",
            cases=[each for each in everything if may_reassure or _kind(each) == kind],
            also=[] if kind == _OWN else [_PROCESS_ONLY],
        )

    answer = answer_about(kinds[0])
    others = (f"{_KINDS[_kind(own[0].mark)]}: {answer_about(own).headline}" for own in kinds[1:])
    answer = replace(answer, details=[*answer.details, *others])
    times = sorted(each.measured_at for each in costs if each.measured_at)
    machines = count(len({each.machine for each in costs}), "machine")
    dates = " to ".join(dict.fromkeys(map(local_date, (times[0], times[-1]))))
    return View(
        title,
        answer,
        f"{'Studies of' if examples else 'The newest results of'} {machines}, measured {dates}",
        notes=[
            *([_OTHER_PAIRS] if len(widest) < len(everything) else []),
            *([_SHARED_ONLY] if len(costs) < len(widest) else []),
        ],
        parts=[chart for own in kinds for chart in _charts(fleet, _KINDS[_kind(own[0].mark)], own)],
        **fleet.sources(costs, [case for each in kinds[0] for case in cases_in(each.mark)]),
    )


def _kind(cost: Mark) -> int:
    """Tells a machine's own mitigations from protections on top of those, and sets their microbenchmarks apart."""
    if cost.against != "as-is":
        return _OWN
    return _EXTRA_IN_MICROBENCHMARKS if is_of_microbenchmarks(cost) else _EXTRA


def _described(cell: ClassCost, examples: bool) -> ClassCost:
    cases, mark = cases_in(cell.mark), cell.mark
    machines = count(len({each.machine for each in cases}), "machine")
    what = f"{list_briefly(sorted(each.workload for each in cases))} on {machines}"
    which = {"work": cell.workload_class, "cpu": cell.cpu, "pair": mark.contrast, "examples": examples or None}
    return cell._replace(mark=replace(mark, link=partial(address, "/figure", **which), notes=(what, *mark.notes)))


def _undirected(fleet: Fleet) -> Listing:
    rows = [row(Entry(name, f"/runs/{run_id}")) for run_id, name in fleet.undirected_runs()[:_LATELY]]
    return Listing("Not counted", "These runs count once someone says which side is protected.", ["Run"], rows)


def _charts(fleet: Fleet, title: str, costs: Sequence[ClassCost]) -> list[Chart]:
    """Draws a bar for each class and CPU. Of many, it draws the dearest, and then all in a heat map."""
    mean = "geometric means"
    costs = sorted(costs, key=lambda each: (CLASSES.index(each.workload_class), each.cpu, each.mark.contrast))

    def bars(title: str, some: Sequence[ClassCost]) -> Chart:
        marks = [each.mark for each in some]
        placed = (((each.workload_class, each.cpu), each.mark) for each in some)
        grid = by_setting(placed, slots_of(fleet.db, marks), "class and CPU")
        return alone(chart_of("summary", title, [*shared_sides(marks), mean], grid, draw_ranking))

    if len(costs) <= _MOST_ROWS:
        return [bars(title, costs)]
    by_cost = sorted(costs, key=lambda each: dearness(each.mark))
    # A machine whose CPU is unknown stands for itself, so there may be thousands.
    cpus = list(dict.fromkeys(each.cpu for each in by_cost))
    left_out = f"the {MOST_LISTED} dearest of {len(cpus):,} CPUs" if len(cpus) > MOST_LISTED else ""
    costs = [each for each in costs if each.cpu in cpus[:MOST_LISTED]]
    marks = [each.mark for each in costs]
    one_pair = len({each.contrast for each in marks}) == 1
    cells = [Cell((name,), cpu if one_pair else f"{cpu}, {mark.contrast}", mark) for name, cpu, mark in costs]
    grid = by_series(cells, "", "CPU")
    grid = replace(grid, colours=dict(sorted(grid.colours.items())))
    return [
        bars("The largest costs", by_cost[:_MOST_ROWS]),
        chart_of("summary", title, [*(shared_sides(marks) if one_pair else []), mean, left_out], grid, draw_heat_map),
    ]
