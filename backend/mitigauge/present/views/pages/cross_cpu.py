"""Shows each machine against its own baseline, side by side.

Machines are compared only by their ratios, and only on like cases.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import count, list_briefly, spell_scalar
from mitigauge.insight.across_runs import current
from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.insight.across_runs.open_caveats import open_caveats
from mitigauge.insight.across_runs.summaries import (
    GROUPINGS,
    UNLIKE,
    fleet_mean,
    group_of,
    kind_of,
    like_with_like,
    of_case,
    of_pair,
)
from mitigauge.insight.answers import phrases
from mitigauge.insight.answers.addresses import address
from mitigauge.insight.answers.answer import answer_for
from mitigauge.insight.answers.cases import by_params, name_params, telling, value_order, varying
from mitigauge.insight.answers.classes import CLASSES
from mitigauge.insight.answers.marks import Mark, costs_among
from mitigauge.present.charts.assembly import by_setting, chart_of, shared_sides
from mitigauge.present.charts.bars import MOST_RANKED, draw_extremes, draw_ranking
from mitigauge.present.charts.heat_map import draw_heat_map
from mitigauge.present.charts.model import Cell, Chart, Grid
from mitigauge.present.charts.style import Slots
from mitigauge.present.views.model import Listing, View
from mitigauge.present.views.parts.choosing import Chooser
from mitigauge.present.views.parts.colours import slots_of
from mitigauge.present.views.parts.empty import nothing_yet

_TITLE, _MOST_HEAT_COLUMNS = "Cross-CPU", 10
_SUBTITLE = "Each machine against its own baseline, by its newest results."


@dataclass(frozen=True)
class _Page:
    fleet: Fleet
    examples: bool
    contrast: str | None
    grouping: str
    slots: Slots

    def group(self, machine: str) -> str:
        return group_of(self.fleet, self.grouping, machine)

    def mean(self, costs: Sequence[Mark], **which: str | None) -> Mark:
        """Gives the mean of these costs, with a link to the page that shows its parts."""
        shared = {"workload": costs[0].workload, "settings": self.contrast, "examples": self.examples or None}
        return fleet_mean(costs, partial(address, "/figure", **shared, **which))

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


def cross_cpu_view(fleet: Fleet, chooser: Chooser) -> View:
    examples, costs = _choose_results(fleet, chooser)
    if not costs:
        return nothing_yet(_TITLE, "No mitigation has been measured yet")
    reach = Counter(workload for _, workload in {(each.machine, each.workload) for each in costs})
    likeliest = min(
        costs, key=lambda each: (-reach[each.workload], each.low is None, _class_order(fleet, each), each.workload)
    ).workload
    workload = chooser.pick("workload", "Workload", sorted(reach), likeliest, resets=["settings", "case"])
    contrasts = sorted({each.contrast for each in costs if each.workload == workload})
    contrast = chooser.narrow("settings", "Settings", contrasts, "each machine’s widest pair")
    costs = of_pair(costs, contrast)

    own = [each for each in costs if each.workload == workload]
    names = telling(own)
    cases = [name_params(group[0], names) for group in by_params(own, names)]
    case = chooser.narrow("case", "Case", filter(None, cases), "all, as a geometric mean")
    page = _Page(
        fleet, examples, contrast, chooser.pick("group", "Group by", GROUPINGS, folded=True), slots_of(fleet.db, costs)
    )

    measured = of_case(own, case)
    counted = like_with_like(measured)
    by_machine = page.by_machine(counted, case)
    ranked, others = ([each for each in by_machine if (UNLIKE in each.caveats) == unlike] for unlike in (False, True))
    parts: list[Chart | Listing] = [
        _machines(page, "Each machine", ranked or others, case),
        *(
            [_machines(page, "Not ranked, since their cases or settings differ", others, case)]
            if ranked and others
            else []
        ),
        *_groups(page, counted, case),
        _heat_map(page, like_with_like(costs)),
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
        [*chooser.notes, *_unlike(measured, counted), *_declared(fleet, costs)],
        parts,
        **fleet.sources(costs, counted),
    )


def _choose_results(fleet: Fleet, chooser: Chooser) -> tuple[bool, list[Mark]]:
    """Chooses between the team's own costs and the published examples, which are never mixed.

    It also says whether it chose the examples.
    """
    own = costs_among(current.current_costs(fleet, primary=True, examples=False))
    examples = not own
    if of_examples := {each.workload for each in fleet.holdings() if each.is_example and each.has_cost}:
        offered = ({"own": "our own"} if own else {}) | {"examples": "published examples"}
        # A link to a workload that only the examples have opens on those.
        only_theirs = of_examples - {each.workload for each in own}
        usual = "examples" if not own or chooser.asked.get("workload") in only_theirs else "own"
        resets = ["workload", "settings", "case"]
        examples = chooser.pick("results", "Results", offered, usual, resets, folded=True) == "examples"
    return examples, costs_among(current.current_costs(fleet, primary=True, examples=True)) if examples else own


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
    grid = by_setting(((page.place(each.machine), each) for each in marks), page.slots, "machine")
    return chart_of("summary", f"{title}: {marks[0].workload}", [case or "", *shared_sides(marks)], grid, draw_extremes)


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
    if is_grouped:
        means = [(name, mean) for own in ordered for name, mean in page.by_group(own)]
    else:
        by_machine = (each for own in ordered for each in page.by_machine(own))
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
    subtitle = ["geometric mean of each workload’s cases", *sides]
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
        for name in varying(counted)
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
