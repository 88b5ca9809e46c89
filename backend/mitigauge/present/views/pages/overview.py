"""Shows what the mitigations cost now, by workload class and CPU, and what changed lately."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from mitigauge.base.spelling import count, list_briefly, spell_date
from mitigauge.insight.across_runs import current
from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.insight.across_runs.open_caveats import open_caveats
from mitigauge.insight.across_runs.summaries import ClassCost, class_costs, like_with_like
from mitigauge.insight.answers.addresses import address
from mitigauge.insight.answers.answer import answer_for
from mitigauge.insight.answers.classes import CLASSES
from mitigauge.insight.answers.marks import costs_among
from mitigauge.insight.answers.means import cases_in
from mitigauge.insight.answers.model import Answer
from mitigauge.present.charts.assembly import against, by_series, by_setting, chart_of
from mitigauge.present.charts.heat_map import draw_heat_map
from mitigauge.present.charts.model import Cell, Chart
from mitigauge.present.charts.rows import draw_rows
from mitigauge.present.views.model import Entry, Listing, View, row
from mitigauge.present.views.parts.choosing import Chooser
from mitigauge.present.views.parts.colours import slots_of
from mitigauge.present.views.parts.empty import HOW_TO_START, NEXT_STEPS, nothing_yet
from mitigauge.present.views.parts.shifts import load_shifts, shift_listing
from mitigauge.store.models.history import StoredShift

_TITLE, _LATELY, _MOST_ROWS = "Overview", 6, 10
_OTHER_PAIRS = "The chart has the two settings that lie furthest apart on each machine. A mark leads to the others."
_SHARED_ONLY = "So that machines can be compared, the chart counts only the cases that they share."
_PROCESS_ONLY = (
    "Against as-is, the kernel’s own mitigations stay on, so this is not a machine’s whole mitigation cost. "
    "For that, compare default with off, which takes reboots."
)


def overview(fleet: Fleet, chooser: Chooser) -> View:
    own = current.current_costs(fleet, primary=True, examples=False)
    everything = costs_among(own or current.current_costs(fleet, primary=True, examples=True))
    widest = current.widest(everything)
    lately = shift_listing(fleet, "What changed lately", load_shifts(fleet, StoredShift.is_clear.is_(True)), _LATELY)
    listings: list[Chart | Listing] = [*_undirected(fleet), lately]
    if not widest:
        if not fleet.holdings():
            return nothing_yet(_TITLE)
        why = "That takes a primary metric under two settings, of which one is known to be the more protected."
        return View(
            _TITLE, Answer("No mitigation has been measured yet", details=[why]), parts=listings, links=NEXT_STEPS
        )

    costs = like_with_like(widest)
    cells = [_described(each, examples=not own) for each in class_costs(fleet, costs)]
    names = {id(each.mark): f"{each.workload_class} work on {each.cpu}" for each in cells}
    marks = [each.mark for each in cells]
    run_caveats = open_caveats(fleet, costs, everywhere=bool(own))
    answer = answer_for(marks, run_caveats, lambda mark: names[id(mark)], "figure", cases=everything)

    times = sorted(each.measured_at for each in costs if each.measured_at)
    machines = count(len({each.machine for each in costs}), "machine")
    dates = " to ".join(dict.fromkeys(map(spell_date, (times[0], times[-1]))))
    return View(
        _TITLE,
        answer,
        f"{'The newest results of' if own else 'Published examples from'} {machines}, measured {dates}",
        notes=[
            *([] if own else [f"These are published studies, until a cost is measured here. {HOW_TO_START}"]),
            *([_OTHER_PAIRS] if len(widest) < len(everything) else []),
            *([_SHARED_ONLY] if len(costs) < len(widest) else []),
            *([_PROCESS_ONLY] if any(each.against == "as-is" for each in costs) else []),
        ],
        parts=[_chart(fleet, cells, chooser.asked.get("narrow") == "true"), *listings],
        links=[] if own else NEXT_STEPS,
        **fleet.sources(costs),
    )


def _described(cell: ClassCost, examples: bool) -> ClassCost:
    cases, mark = cases_in(cell.mark), cell.mark
    machines = count(len({each.machine for each in cases}), "machine")
    what = f"{list_briefly(sorted(each.workload for each in cases))} on {machines}"
    which = {"work": cell.workload_class, "cpu": cell.cpu, "pair": mark.contrast, "examples": examples or None}
    return cell._replace(mark=replace(mark, link=partial(address, "/figure", **which), notes=(what, *mark.notes)))


def _undirected(fleet: Fleet) -> list[Listing]:
    rows = [row(Entry(name, f"/runs/{run_id}")) for run_id, name in fleet.undirected_runs()[:_LATELY]]
    note = "Nothing says which side is protected in these runs. Say it on a run’s page, and its cost is counted here."
    return [Listing("Not counted", note, ["Run"], rows)] if rows else []


def _chart(fleet: Fleet, costs: Sequence[ClassCost], narrow: bool) -> Chart:
    title, marks = "Current cost by workload class and CPU", [each.mark for each in costs]
    costs = sorted(costs, key=lambda each: (CLASSES.index(each.workload_class), each.cpu, each.mark.contrast))
    subtitle = ["performance kept under the mitigations, as a geometric mean"]
    if narrow or len(costs) <= _MOST_ROWS:
        placed = (((each.workload_class, each.cpu), each.mark) for each in costs)
        grid = by_setting(placed, slots_of(fleet.db, marks), "class and CPU")
        return chart_of("summary", title, [*subtitle, *against(marks)], grid, draw_rows)

    one_pair = len({each.contrast for each in marks}) == 1
    if one_pair:
        subtitle.append(marks[0].contrast)
    cells = [Cell((name,), cpu if one_pair else f"{cpu}\n{mark.contrast}", mark) for name, cpu, mark in costs]
    grid = by_series(cells, "", "CPU")
    grid = replace(grid, colours=dict(sorted(grid.colours.items())))
    return chart_of("summary", title, subtitle, grid, draw_heat_map)
