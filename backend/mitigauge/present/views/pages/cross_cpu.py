"""Shows each machine against its own baseline, side by side.

Machines are compared only by their ratios, and only on like cases.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import count, list_briefly, spell_scalar
from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.insight.across_runs.open_caveats import open_caveats
from mitigauge.insight.across_runs.summaries import (
    GROUPINGS,
    UNLIKE,
    all_costs,
    fleet_mean,
    group_of,
    kind_of,
    like_with_like,
    of_case,
    of_pair,
    one_of_each_case,
)
from mitigauge.insight.answers import phrases
from mitigauge.insight.answers.addresses import address
from mitigauge.insight.answers.answer import answer_for
from mitigauge.insight.answers.cases import by_params, name_params, telling, value_order, varying
from mitigauge.insight.answers.classes import CLASSES
from mitigauge.insight.answers.marks import Mark, dearness
from mitigauge.present.charts.assembly import by_setting, chart_of, shared_sides
from mitigauge.present.charts.bars import MOST_RANKED, draw_ranking
from mitigauge.present.charts.heat_map import draw_heat_map
from mitigauge.present.charts.model import Cell, Chart, Grid
from mitigauge.present.charts.style import Slots
from mitigauge.present.views.model import Listing, View
from mitigauge.present.views.parts.choosing import Chooser
from mitigauge.present.views.parts.colours import slots_of
from mitigauge.present.views.parts.empty import nothing_yet
from mitigauge.present.views.parts.shortening import MOST_LISTED, choose_in_full, ranking_ends

_TITLE, _MOST_HEAT_COLUMNS = "Cross-CPU", 10
_SUBTITLE = "Each machine against its own baseline, by its newest results."


@dataclass(frozen=True)
class _Page:
    fleet: Fleet
    examples: bool
    contrast: str | None
    grouping: str
    slots: Slots
    in_full: bool

    def group(self, machine: str) -> str:
        return group_of(self.fleet, self.grouping, machine)

    def mean(self, costs: Sequence[Mark], **which: str | None) -> Mark:
        """Gives the mean of these costs, with a link to the page that shows its parts."""
        shared = {"workload": costs[0].workload, "settings": self.contrast, "examples": self.examples or None}
        return fleet_mean(self.fleet, costs, partial(address, "/figure", **shared, **which))

    def by_machine(self, costs: Sequence[Mark], case: str | None = None) -> list[Mark]:
        own = groups_of(costs, lambda each: each.machine)
        means = (self.mean(each, machine=each[0].machine, case=case) for each in own)
        return sorted(means, key=lambda each: each.value)

    def by_group(self, costs: Sequence[Mark], case: str | None = None) -> list[tuple[str, Mark]]:
        """Gives each group's name and mean, over the machines that can be ranked."""
        ranked = groups_of(
            (each for each in costs if UNLIKE not in each.caveats), lambda each: self.group(each.machine)
        )
        groups = sorted((self.group(own[0].machine), own) for own in ranked)
        return [(name, self.mean(own, group=self.grouping, kind=name, case=case)) for name, own in groups]

    def label(self, machine: str) -> str:
        return self.fleet.marked_if_guest(machine, machine)

    def place(self, machine: str) -> tuple[str, ...]:
        kind = kind_of(self.fleet, self.grouping, machine)
        return (self.label(machine), *([kind] if kind else []))


@dataclass(frozen=True)
class _Survey:
    """Holds what the page says of all workloads under the chosen settings."""

    costs: list[Mark]
    by_workload: dict[str, list[Mark]]
    slots: Slots
    declared: list[str]
    # The view's `machines` and `run_ids`.
    sources: dict[str, Any]


def cross_cpu_view(fleet: Fleet, chooser: Chooser) -> View:
    examples = _choose_examples(fleet, chooser)
    if not all_costs(fleet, examples):
        return nothing_yet(_TITLE, "No mitigation has been measured yet")
    pairs, likeliest, machines = fleet.once(("offered", examples), lambda: _offered(fleet, examples))
    workload = chooser.pick("workload", "Workload", sorted(pairs), likeliest, resets=["settings", "case"])
    contrast = chooser.narrow("settings", "Settings", pairs[workload], "each machine’s widest pair")
    survey = fleet.once(("survey", examples, contrast), lambda: _survey(fleet, examples, contrast))

    own = survey.by_workload[workload]
    distinct = one_of_each_case(own)
    names = telling(distinct)
    cases = [name_params(group[0], names) for group in by_params(distinct, names)]
    case = chooser.narrow("case", "Case", filter(None, cases), "all, as a geometric mean")
    groupings = [each for each in GROUPINGS if each != "machine" or machines <= MOST_LISTED]
    grouping = chooser.pick("group", "Group by", groupings, folded=True)
    page = _Page(fleet, examples, contrast, grouping, survey.slots, choose_in_full(chooser, machines))

    measured = of_case(own, case)
    counted = like_with_like(measured)
    by_machine = page.by_machine(counted, case)
    ranked, others = ([each for each in by_machine if (UNLIKE in each.caveats) == unlike] for unlike in (False, True))
    heat_map = fleet.once(
        ("heat map", examples, contrast, grouping, page.in_full), lambda: _heat_map(page, like_with_like(survey.costs))
    )
    parts: list[Chart | Listing] = [
        _machines(page, "Each machine", ranked or others, case),
        *(
            [_machines(page, "Not ranked, since their cases or settings differ", others, case)]
            if ranked and others
            else []
        ),
        *_groups(page, counted, case),
        heat_map,
    ]
    answer = answer_for(
        by_machine,
        open_caveats(fleet, counted, [workload], everywhere=not examples),
        lambda each: f"{workload} on {each.machine}",
        "machine",
        list(_best(ranked)),
        measured,
    )
    return View(
        _TITLE,
        answer,
        _SUBTITLE,
        chooser.choices,
        [*chooser.notes, *_unlike(measured, counted), *survey.declared],
        parts,
        **survey.sources,
        dearest=fleet.dearest_source(counted),
    )


def _choose_examples(fleet: Fleet, chooser: Chooser) -> bool:
    """Chooses between the team's own costs and the published examples, which are never mixed."""
    own = all_costs(fleet, examples=False)
    of_examples = fleet.once(
        "examples' workloads", lambda: {each.workload for each in fleet.holdings() if each.is_example and each.has_cost}
    )
    if not of_examples:
        return not own
    offered = ({"own": "our own"} if own else {}) | {"examples": "published examples"}
    # A link to a workload that only the examples have opens on those.
    asked = chooser.asked.get("workload")
    is_only_theirs = asked in of_examples and all(each.workload != asked for each in own)
    usual = "examples" if not own or is_only_theirs else "own"
    resets = ["workload", "settings", "case"]
    return chooser.pick("results", "Results", offered, usual, resets, folded=True) == "examples"


def _offered(fleet: Fleet, examples: bool) -> tuple[dict[str, list[str]], str, int]:
    """Gives each workload's pairs of settings, the workload to open on, and the number of machines."""
    costs = all_costs(fleet, examples)
    by_workload = {own[0].workload: own for own in groups_of(costs, lambda each: each.workload)}

    def rank(workload: str) -> tuple[object, ...]:
        own = by_workload[workload]
        kinds = {(each.low is None, each.key_in_workload): each for each in own}.values()
        best = min((each.low is None, _class_order(fleet, each)) for each in kinds)
        return -len({each.machine for each in own}), best, workload

    pairs = {workload: sorted({each.contrast for each in own}) for workload, own in by_workload.items()}
    return pairs, min(by_workload, key=rank), len({each.machine for each in costs})


def _survey(fleet: Fleet, examples: bool, contrast: str | None) -> _Survey:
    costs = of_pair(all_costs(fleet, examples), contrast)
    by_workload = {own[0].workload: own for own in groups_of(costs, lambda each: each.workload)}
    return _Survey(costs, by_workload, slots_of(fleet.db, costs), list(_declared(fleet, costs)), fleet.origins(costs))


def _class_order(fleet: Fleet, mark: Mark) -> int:
    return CLASSES.index(fleet.class_of(mark))


def _best(ranked: Sequence[Mark]) -> Iterator[str]:
    if len(ranked) > 1:
        *others, best = sorted(ranked, key=lambda each: each.value)
        rivals = list_briefly(each.machine for each in reversed(others) if (each.high or best.value) >= (best.low or 0))
        if rivals:
            yield f"The data cannot tell whether it fares best on {best.machine}, or on {rivals}."
        else:
            cost = f"costs {phrases.cost(best)}" if best.outcome == "slower" else phrases.cost_bound(best)
            yield f"It fares best on {best.machine}, where {best.setting} {cost}."


def _machines(page: _Page, title: str, marks: Sequence[Mark], case: str | None) -> Chart:
    listed, draw = ranking_ends(marks, page.in_full)
    grid = by_setting(((page.place(each.machine), each) for each in listed), page.slots, "machine")
    return chart_of("summary", f"{title}: {marks[0].workload}", [case or "", *shared_sides(marks)], grid, draw)


def _groups(page: _Page, costs: Sequence[Mark], case: str | None) -> Iterator[Chart]:
    """Draws each group's mean, if there are several groups and one has several machines."""
    sizes = Counter(map(page.group, {each.machine for each in costs if UNLIKE not in each.caveats}))
    if len(sizes) > 1 and max(sizes.values()) > 1:
        means = page.by_group(costs, case)
        placed = (((name, count(sizes[name], "machine")), mean) for name, mean in means)
        subtitle = ["geometric mean of just these machines", case or "", *shared_sides([mean for _, mean in means])]
        grid = by_setting(placed, page.slots, page.grouping)
        yield chart_of("summary", f"By {page.grouping}: {costs[0].workload}", subtitle, grid, draw_ranking)


def _heat_map(page: _Page, costs: Sequence[Mark]) -> Chart:
    """Draws every workload on every machine or, in a large fleet, on every group of machines."""
    by_workload = groups_of(costs, lambda each: each.workload)
    ordered = sorted(by_workload, key=lambda own: (_class_order(page.fleet, own[0]), own[0].workload))
    is_grouped = len({each.machine for each in costs}) > MOST_RANKED and page.grouping != "machine"
    left_out = ""
    if is_grouped:
        means = [(name, mean) for own in ordered for name, mean in page.by_group(own)]
    else:
        by_machine = [each for own in ordered for each in page.by_machine(own)]
        machines = list(dict.fromkeys(each.machine for each in sorted(by_machine, key=dearness)))
        if len(machines) > MOST_LISTED and not page.in_full:
            shown, left_out = set(machines[:MOST_LISTED]), f"the {MOST_LISTED} dearest of {len(machines):,} machines"
            by_machine = [each for each in by_machine if each.machine in shown]
        in_order = sorted(by_machine, key=lambda each: (page.group(each.machine), value_order(each.machine)))
        means = [(" · ".join(page.place(each.machine)), each) for each in in_order]
    if not means:  # no two machines share a case, so no group has a mean
        return _heat_map(replace(page, grouping="machine"), costs)
    contrasts, what = {mean.contrast for _, mean in means}, page.grouping if is_grouped else "machine"
    if len(contrasts) > 1:
        means = [(name, replace(mean, notes=(mean.contrast, *mean.notes))) for name, mean in means]
    workloads, names = [own[0].workload for own in ordered], list(dict.fromkeys(name for name, _ in means))
    # The longer list runs down the page.
    if len(workloads) > max(len(names), _MOST_HEAT_COLUMNS):
        cells = [Cell((name if is_grouped else page.label(mean.machine),), mean.workload, mean) for name, mean in means]
        grid = Grid(cells, dict.fromkeys(workloads, ""), what, "workload")
    else:
        by_column = sorted(means, key=lambda each: workloads.index(each[1].workload))
        grid = Grid(
            [Cell((mean.workload,), name, mean) for name, mean in by_column], dict.fromkeys(names, ""), "workload", what
        )
    marks = [mean for _, mean in means]
    sides = shared_sides(marks) if len(contrasts) == 1 else ["the settings differ: see the table"]
    subtitle = ["geometric mean of each workload’s cases", *sides, left_out]
    return chart_of("summary", f"Every workload on every {what}", subtitle, grid, draw_heat_map)


def _unlike(measured: Sequence[Mark], counted: Sequence[Mark]) -> Iterator[str]:
    """Says how the machines' results are not alike."""
    if len({each.contrast for each in counted}) > 1:
        yield "The machines were not all measured under the same two settings."
    if len(counted) < len(measured):
        shared, all_cases = (
            len({each.key_in_workload for each in some if UNLIKE not in each.caveats}) for some in (counted, measured)
        )
        yield f"Only the cases that all ranked machines share are counted: {shared} of {all_cases}."
    if not any(UNLIKE in each.caveats for each in counted):
        return
    by_machine = groups_of(counted, lambda each: each.machine)
    spellings = {"The metric": lambda mark: mark.metric} | {
        f"The parameter {name}": lambda mark, name=name: spell_scalar(mark.params.get(name, "not given"))
        for name in varying(one_of_each_case(counted))
    }
    for subject, spell in spellings.items():
        values = {own[0].machine: list_briefly(sorted(set(map(spell, own)), key=value_order)) for own in by_machine}
        if len(set(values.values())) > 1:
            parts = (f"{values[alike[0]]} on {list_briefly(alike)}" for alike in groups_of(values, values.get))
            yield f"{subject} differs, so the ratios are not strictly alike: {'; '.join(parts)}."


def _declared(fleet: Fleet, costs: Sequence[Mark]) -> Iterator[str]:
    """Says which of the names on the page stand for several, by a declared alias."""
    shown: dict[str, set[str | None]] = {
        "machine": set() if fleet.pseudonyms else {each.machine for each in costs},
        "workload": {each.workload for each in costs},
        "setting": {name for each in costs for name in (each.setting, each.against)},
    }
    used = [(kind, same, name) for (kind, name), same in sorted(fleet.aliases.declared.items()) if same in shown[kind]]
    for alike in groups_of(used, lambda each: each[:2]):
        kind, same, _ = alike[0]
        yield f"As declared, the {kind} {same} includes {list_briefly(name for *_, name in alike)}."
