"""Shows one machine's workload over time: its cost, its absolute values, what changed, and the shifts that lasted."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from mitigauge.base.grouping import groups_of
from mitigauge.base.reader_time import local_date
from mitigauge.base.spelling import count, spell_date
from mitigauge.insight.across_runs.fleet import IS_LEVEL, Fleet
from mitigauge.insight.across_runs.open_caveats import open_caveats
from mitigauge.insight.answers.addresses import address
from mitigauge.insight.answers.answer import answer_for, answer_with
from mitigauge.insight.answers.cases import name_params, params_order, telling
from mitigauge.insight.answers.marks import Mark
from mitigauge.insight.answers.means import mean_mark
from mitigauge.insight.answers.method_words import notes_on_levels
from mitigauge.insight.answers.model import Answer
from mitigauge.insight.history.methods import method_changes
from mitigauge.insight.history.situations import changes_along, datable, load_states, one_per_run
from mitigauge.present.charts.assembly import by_setting, chart_of, shared_sides
from mitigauge.present.charts.model import Chart
from mitigauge.present.charts.style import Slots
from mitigauge.present.charts.timeline import Step, TimelineEvent, draw_timeline
from mitigauge.present.views.model import Entry, Listing, View, row
from mitigauge.present.views.parts.choosing import ALL, Chooser
from mitigauge.present.views.parts.colours import slots_of
from mitigauge.present.views.parts.empty import nothing_matches, nothing_yet
from mitigauge.present.views.parts.filters import choose_metric
from mitigauge.present.views.parts.scope import choose_holding, page_of
from mitigauge.present.views.parts.shifts import (
    case_of,
    describe_causes,
    describe_shift,
    leading_shifts,
    load_shifts,
    shift_listing,
)
from mitigauge.stats.summaries.shifts import FEWEST_BEFORE, WINDOW
from mitigauge.stats.trial_methods import by_method
from mitigauge.store.models.history import Track
from mitigauge_core.formats.units import conversion, normalise

_TITLE, _MANY_CASES = "History", 8


def history_view(fleet: Fleet, chooser: Chooser) -> View:
    holdings = fleet.holdings()
    if not holdings:
        return nothing_yet(_TITLE)
    machine, workload = choose_holding(fleet, chooser, holdings)
    own = fleet.of(machine, workload)
    newest = [fleet.mark(each) for each in fleet.newest(IS_LEVEL, *own)]
    if not newest:
        return nothing_matches(_TITLE, chooser)
    metric = choose_metric(chooser, newest)
    own.append(Track.metric == metric)
    shifts = load_shifts(fleet, *own)
    chosen = _choose_case(chooser, [each for each in newest if each.metric == metric], shifts)
    stored = fleet.all_points(*own, *([Track.params == chosen.params] if chosen else []))
    points = datable(stored)
    marks = _marks(fleet, points) if chosen else mean_history(fleet, points)
    if undated := len({each.run_id for each in stored} - {each.run_id for each in points}):
        chooser.notices.append(f"Left out: {count(undated, 'import')} with no date.")
    if left_out := len({each.run_id for each in points} - {each.run_id for each in marks}):
        chooser.notices.append(f"Left out: {count(left_out, 'run')} that lack some of the newest run’s cases.")
    if not marks:
        return nothing_matches(_TITLE, chooser)

    chooser.notices += notes_on_levels([each.method for each in marks if each.against is None])
    events = _events(fleet, points)
    stepped = [each for each in shifts if chosen and case_of(each.params) == case_of(chosen.params)]
    slots, case = slots_of(fleet.db, marks), case_of(chosen.params) if chosen else "geometric mean of all cases"
    alike = groups_of(
        sorted(marks, key=lambda each: each.against is None), lambda each: each.unit if each.against is None else None
    )
    parts: list[Chart | Listing] = [
        _chart(fleet, each, case, [event for event, _ in events], stepped, slots) for each in alike
    ]
    parts += [shift_listing(fleet, "Lasting shifts", shifts), _change_listing(events)]
    links = [
        Entry("Its newest costs", page_of(fleet, marks[0])),
        Entry("Its runs", address("/runs", machine=machine)),
    ]
    subtitle = f"{workload} on {machine}"
    named = name_params(chosen, telling([each for each in newest if each.metric == metric])) if chosen else ""
    newest_run = [each for each in marks if each.run_id == marks[-1].run_id]
    answer = _answer(fleet, marks, stepped if chosen else shifts, named, is_mean=chosen is None)
    return View(
        _TITLE, answer, subtitle, chooser.choices, chooser.notes, parts, links, **fleet.sources(marks, newest_run)
    )


def _choose_case(chooser: Chooser, newest: Sequence[Mark], shifts: Sequence[Any]) -> Mark | None:
    """Chooses the case to show, or None for all of them. By default it is the one with the latest shift."""
    cases = {case_of(each.params): each for each in sorted(newest, key=lambda each: params_order(each.params))}
    names = telling(newest)
    options = {ALL: "all, as a geometric mean"} if len(cases) > 1 else {}
    options |= {key: name_params(each, names) or key for key, each in cases.items()}
    usual = ALL if len(cases) > _MANY_CASES else next(iter(cases))
    return cases.get(chooser.pick("case", "Case", options, case_of(_most_telling(shifts).params) if shifts else usual))


def _most_telling(shifts: Sequence[Any]) -> Any:
    """Picks the latest shift that is clear, or else the latest of all."""
    return max((shift for shift, _ in leading_shifts(shifts)), key=lambda each: each.is_clear)


def _marks(fleet: Fleet, points: Sequence[Any]) -> list[Mark]:
    """Turns points into marks, and converts absolute values to the newest unit of their kind."""
    marks = [each for each in map(fleet.mark, points) if each.setting != each.against]
    newest = {normalise(each.unit)[0]: each.unit for each in marks}
    return [each if each.against else _in_unit(each, newest[normalise(each.unit)[0]]) for each in marks]


def _in_unit(mark: Mark, unit: str) -> Mark:
    if mark.unit == unit:
        return mark
    by = conversion(mark.unit, unit) or 1
    return replace(
        mark, unit=unit, value=mark.value * by, low=mark.low and mark.low * by, high=mark.high and mark.high * by
    )


def mean_history(fleet: Fleet, points: Sequence[Any]) -> list[Mark]:
    """Gives each run's mean over the cases of the newest run.

    The cases must be the same in every run, or a change of cases would look like a change of performance.
    """
    marks = _marks(fleet, datable(points))
    wanted = {each.key_in_workload for each in marks if each.run_id == marks[-1].run_id}
    counted = (each for each in marks if each.key_in_workload in wanted)
    groups = groups_of(counted, lambda each: (each.run_id, each.contrast, each.unit))
    # An import of several dates has a point for each.
    groups = [day for own in groups for day in ([own] if len(own) <= len(wanted) else groups_of(own, _day))]
    means = (mean_mark(own) for own in groups if {each.key_in_workload for each in own} == wanted)
    return [replace(each, link=partial(_figure_address, each)) for each in means]


def _figure_address(mean: Mark) -> str:
    case = {"machine": mean.machine, "workload": mean.workload, "metric": mean.metric}
    return address("/figure", **case, pair=mean.contrast, run=mean.run_id, day=_day(mean))


def _shown_day(mark: Mark) -> str:
    return local_date(mark.measured_at) if mark.measured_at else ""


def _day(mark: Mark) -> str:
    """Gives the date in UTC, which is the same for every reader of a link."""
    return spell_date(mark.measured_at) if mark.measured_at else ""


def _events(fleet: Fleet, points: Sequence[Any]) -> list[tuple[TimelineEvent, str]]:
    """Lists what changed from run to run under each setting, with the address that compares the two runs."""
    levels = [each for each in points if each.against is None]
    states = load_states(fleet.db, (each.state_id for each in levels))
    found: dict[tuple[object, ...], tuple[TimelineEvent, str]] = {}
    for track in map(one_per_run, groups_of(levels, lambda each: fleet.mark(each).identity)):
        along = changes_along(track, states)
        for index, change in method_changes(track).items():
            along.setdefault(index, []).append(change)
        for index, changes in along.items():
            point, earlier = track[index], track[index - 1].run_id
            link = f"/runs/{earlier}" if earlier == point.run_id else address("/compare", a=earlier, b=point.run_id)
            key = (point.run_id, point.occasion)
            event, _ = found.get(key, (TimelineEvent(point.measured_at, []), link))
            setting = fleet.aliases.name("setting", point.setting)
            named = [
                replace(each, text=f"{each.text} under {setting}") if each.kind == "state" else each for each in changes
            ]
            found[key] = (
                TimelineEvent(min(event.at, point.measured_at), list(dict.fromkeys([*event.changes, *named]))),
                link,
            )
    return sorted(found.values(), key=lambda each: each[0].at)


def _chart(
    fleet: Fleet, marks: Sequence[Mark], case: str, events: Sequence[TimelineEvent], shifts: Sequence[Any], slots: Slots
) -> Chart:
    first = marks[0]
    in_order = sorted(marks, key=lambda each: each.measured_at.timestamp() if each.measured_at else 0)
    grid = by_setting((((_shown_day(each),), each) for each in in_order), slots, "date")
    series = {(cell.mark.setting, cell.mark.against): cell.series for cell in grid.cells}

    def steps() -> Iterator[Step]:
        for shift in reversed(shifts):
            sides = tuple(name and fleet.aliases.name("setting", name) for name in (shift.setting, shift.against))
            if sides in series and (by := 1 if first.against else conversion(shift.unit, first.unit)):
                yield Step(series[sides], shift.measured_at, shift.before * by, shift.after * by)

    title = "Cost over time" if first.against else f"Absolute values: {first.metric}"
    return chart_of(
        "history", title, [case, *shared_sides(marks)], grid, lambda grid: draw_timeline(grid, events, list(steps()))
    )


def _change_listing(events: Sequence[tuple[TimelineEvent, str]]) -> Listing:
    rows = [
        row(local_date(event.at), "; ".join(each.text for each in event.changes), Entry("Compare", link))
        for event, link in reversed(events)
    ]
    note = "From one run to the next, newest first." if rows else "Nothing that was observed has changed."
    return Listing(
        "Kernel, microcode, state and method changes",
        note,
        ["Date", "What changed", "Runs"],
        rows,
        folded=len(rows) > _MANY_CASES,
        link_columns=1,
    )


def _answer(fleet: Fleet, marks: Sequence[Mark], shifts: Sequence[Any], case: str, is_mean: bool) -> Answer:
    # Shifts are sought among the runs of one method, so only those of the newest run's method speak for it.
    methods = by_method(marks, lambda each: each.method)
    alike = next(own for own in methods if own[-1] is marks[-1])
    length = max(
        len({(each.run_id, _day(each)) for each in own}) for own in groups_of(alike, lambda each: each.contrast)
    )
    runs = count(length, "run") + (" of the newest method" if len(methods) > 1 else "")
    newest = [own[-1] for own in groups_of(marks, lambda each: each.contrast) if own[-1].run_id == marks[-1].run_id]
    costs = [each for each in newest if each.against]
    run_caveats = open_caveats(fleet, newest, [newest[0].workload])
    # An incomplete headline would only repeat the gap.
    latest = answer_for(costs, run_caveats, lambda mark: f"{mark.workload} ({case})" if case else mark.workload)
    details = [f"The newest cost is of {_shown_day(costs[-1])}. {latest.headline}"] if costs and latest.complete else []
    findings, calm = [], []
    if shifts:
        shift = _most_telling(shifts)
        ending = ", and it lasted." if shift.is_clear else ". That may be chance: more runs will tell."
        # Shifts are sought case by case, so its figures are not the mean's.
        which = f" for {case_of(shift.params)}" if is_mean else ""
        findings = [
            f"On {local_date(shift.measured_at)}{which}, {describe_shift(fleet, shift)}{ending}",
            f"What changed then: {describe_causes(shift)}.",
        ]
    elif not marks[-1].primary:
        findings = [f"{runs} so far. Shifts are sought only in primary metrics."]
    elif length < FEWEST_BEFORE + WINDOW:
        findings = [f"{runs} so far: finding a lasting shift takes {FEWEST_BEFORE + WINDOW} or more."]
    else:
        calm = [f"No lasting shift in {runs}."]
    answer = answer_with(costs or newest, run_caveats, findings=findings, reassurances=calm, details=details)
    if not details or latest.figure is None:
        return answer
    return replace(answer, figure=replace(latest.figure, name=f"{latest.figure.name} (newest run)"), trust=latest.trust)
