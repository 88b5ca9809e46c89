"""Shows any two runs: how they differ, how the second performs against the first, and their costs side by side."""

import uuid
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.base.grouping import groups_of
from mitigauge.base.reader_time import local_time
from mitigauge.base.spelling import list_briefly, spell_params
from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.insight.analyses.service import analysis_of
from mitigauge.insight.answers.addresses import address
from mitigauge.insight.answers.answer import answer_for, answer_with
from mitigauge.insight.answers.cases import params_order, telling
from mitigauge.insight.answers.caveats import is_a_loss
from mitigauge.insight.answers.findings import findings_of
from mitigauge.insight.answers.marks import Mark, as_cost, ratio_mark
from mitigauge.insight.answers.model import Answer, Findings, RunCaveat
from mitigauge.insight.history.search import MEASURED_AT
from mitigauge.present.charts.arrangement import grid_along
from mitigauge.present.charts.assembly import by_series, chart_of, shared_sides
from mitigauge.present.charts.model import Cell, Chart
from mitigauge.present.views.model import Entry, Listing, View
from mitigauge.present.views.parts.choosing import Chooser
from mitigauge.present.views.parts.colours import slots_of
from mitigauge.present.views.parts.differences import A, B, MethodChanges, changed_methods, differences, series_of
from mitigauge.present.views.parts.empty import nothing_yet
from mitigauge.stats.model import Observation
from mitigauge.stats.summaries.levels import levels_of
from mitigauge.store.models.history import TrackedRun
from mitigauge.store.models.runs import Run
from mitigauge.store.results.observations import observations_of
from mitigauge.store.runs.lifecycle import get_run
from mitigauge.store.visibility import NOT_DELETED

_TITLE, _MOST_OFFERED = "Two runs", 200
# Neither run is the more protected, so these do not apply between them.
_OF_SETTINGS = ("direction_unknown", "kernel_comparison")


class _Wanted(BaseModel):
    a: uuid.UUID | None = None
    b: uuid.UUID | None = None


def two_runs_view(fleet: Fleet, chooser: Chooser) -> View:
    db, wanted = fleet.db, chooser.read(_Wanted)
    offered = _offered(db, [get_run(db, each) for each in (wanted.a, wanted.b) if each])
    if len(offered) < 2:
        return nothing_yet(_TITLE, "There are not yet two runs to compare")
    newest = [each for each in offered if each not in map(str, (wanted.a, wanted.b))][:2] + [None] * 2
    a = get_run(db, uuid.UUID(chooser.pick("a", "Run A", offered, newest[0] if wanted.b else newest[1] or newest[0])))
    b = get_run(db, uuid.UUID(chooser.pick("b", "Run B", offered, newest[0])))

    earlier, later = (_renamed(fleet, observations_of(db, run)) for run in (a, b))
    changed = changed_methods(earlier, later)
    of_a, of_b = ([each for each in own if series_of(each) not in changed] for own in (earlier, later))
    marks, run_caveats = _b_against_a(of_a, of_b, b)
    run_caveats += _of_methods(changed)
    analyses = {A: analysis_of(db, a), B: analysis_of(db, b)}
    run_caveats += [*_only_in(A, earlier, later), *_only_in(B, later, earlier), *_gaps_of(analyses)]
    costs = [
        (label, _shown(fleet, as_cost(ratio_mark(each, found.run_id))))
        for label, found in analyses.items()
        for each in found.comparisons
        if each.primary
    ]
    slots = slots_of(fleet.db, marks)
    parts: list[Chart | Listing] = []
    for own in groups_of((each for each in marks if each.primary), lambda each: (each.machine, each.workload)):
        along = next(iter(reversed(telling(own))), "")
        subtitle = [own[0].machine, "each setting in run B against itself in run A"]
        parts.append(
            chart_of(
                "cases",
                f"B against A: {own[0].workload}",
                subtitle,
                grid_along(own, "query" if "query" in own[0].params else along, slots),
            )
        )
    parts.append(differences(fleet, (a, b), earlier, later, changed))
    parts += _costs_side_by_side(costs, {each.workload for each in changed})
    links = [Entry(f"{label}: {run.name}", f"/runs/{run.id}") for label, run in (("A", a), ("B", b))]
    machines = list(dict.fromkeys([*a.machines, *b.machines]))
    return View(
        _TITLE,
        _answer(marks, fleet.published_caveats(run_caveats)),
        "",
        chooser.choices,
        chooser.notes,
        parts,
        links,
        machines,
        [a.id, b.id],
    )


def _offered(db: Session, chosen: Sequence[Run]) -> dict[str, str]:
    """Lists the runs on offer: the chosen ones, and the newest of the same machines."""
    date = MEASURED_AT.label("date")
    runs = select(Run.id, Run.name, Run.machines, date).outerjoin(TrackedRun).where(NOT_DELETED)
    related = Run.machines.overlap([name for run in chosen for name in run.machines])
    others = db.execute(runs.order_by(related.desc(), date.desc(), Run.id).limit(_MOST_OFFERED)).all()
    rows = [*others, *db.execute(runs.where(Run.id.in_([run.id for run in chosen])))]
    labels = {
        str(each.id): f"{local_time(each.date)} · {each.name} · {list_briefly(each.machines, 1)}" for each in rows
    }
    uses = Counter(labels.values())
    return {key: label if uses[label] == 1 else f"{label} · {key[:8]}" for key, label in labels.items()}


def _names(fleet: Fleet, each: Observation | Mark) -> dict[str, Any]:
    return {kind: fleet.aliases.name(kind, getattr(each, kind)) for kind in ("machine", "workload", "setting")}


def _renamed(fleet: Fleet, observations: Sequence[Observation]) -> list[Observation]:
    """Applies the declared names. Where a run holds several instances of one machine, each becomes a trial."""
    renamed: list[Observation] = []
    for own in groups_of(observations, lambda each: fleet.aliases.name("machine", each.machine)):
        instances = list(dict.fromkeys(each.machine for each in own))
        trials = (
            own
            if len(instances) == 1
            else [
                replace(
                    level.latest,
                    round=instances.index(level.latest.machine),
                    samples=[level.value],
                    summary=None,
                    method=level.method,
                )
                for level in levels_of(own)
            ]
        )
        renamed += (replace(each, **_names(fleet, each)) for each in trials)
    return renamed


def _shown(fleet: Fleet, mark: Mark) -> Mark:
    return replace(mark, **_names(fleet, mark), against=fleet.aliases.name("setting", mark.against or ""))


def _b_against_a(
    earlier: Sequence[Observation], later: Sequence[Observation], b: Run
) -> tuple[list[Mark], list[RunCaveat]]:
    """Compares run B with run A, on the same machine and under the same setting only.

    Two runs share no round, so their trials are not paired.
    """
    shared = {(each.machine, each.setting) for each in earlier} & {(each.machine, each.setting) for each in later}
    # The setting becomes a part of the workload's name, so that the two runs can be the sides.
    names = {_under(each): (each.workload, each.setting) for each in later}
    # Equal states are no reason to withhold a verdict.
    plain: dict[str, Any] = {"in_force": None, "occasion": None}
    sides = [
        replace(
            each,
            workload=_under(each),
            setting=side,
            # Run A's rounds become negative, so that none pairs with a round of run B.
            round=each.round if side == B else -1 - (each.round or 0),
            **plain,
        )
        for side, own in ((A, earlier), (B, later))
        for each in own
        if (each.machine, each.setting) in shared
    ]
    found, marks = findings_of(sides, A), []
    for each in found.comparisons:
        workload, setting = names[each.workload]
        caveats = tuple(code for code in each.caveats if code not in _OF_SETTINGS)
        mark = replace(ratio_mark(each), workload=workload, setting=setting, relation="alike", against_protected=False)
        mark = replace(mark, caveats=caveats, link=address(f"/runs/{b.id}", machine=each.machine))
        marks.append(mark.with_caveat("different_times"))
    return marks, found.run_caveats


def _only_in(label: str, own: Sequence[Observation], other: Sequence[Observation]) -> Iterator[RunCaveat]:
    shared = {(each.machine, each.setting) for each in other}
    for machine, setting in dict.fromkeys((each.machine, each.setting) for each in own):
        if (machine, setting) not in shared:
            yield RunCaveat("unmeasured_setting", f"{setting} was measured only in {label}", machine)


def _of_methods(changed: MethodChanges) -> Iterator[RunCaveat]:
    for machine, workload in dict.fromkeys((each.machine, each.workload) for each in changed):
        text = f"{workload} was measured by different methods in the two runs, so its values cannot be compared"
        yield RunCaveat("different_methods", text, machine, workload=workload)


def _gaps_of(analyses: Mapping[str, Findings]) -> Iterator[RunCaveat]:
    for label, found in analyses.items():
        gaps = filter(is_a_loss, found.run_caveats)
        yield from (replace(each, text=f"{each.text} (in {label})") for each in gaps)


def _under(case: Observation | Mark) -> str:
    return f"{case.workload} under {case.setting}"


def _answer(marks: Sequence[Mark], run_caveats: Sequence[RunCaveat]) -> Answer:
    if not marks and (of_methods := [each for each in run_caveats if each.code == "different_methods"]):
        why = "A method alone can change absolute values. Measure again by one method, or compare the runs’ costs."
        return answer_with((), of_methods, details=[why])
    if not marks:
        why = "They share no case on one machine under one setting. Different machines meet only as ratios."
        return answer_with((), (), findings=["These runs’ values cannot be compared directly."], details=[why])
    return answer_for([replace(each, workload=_under(each), setting=B) for each in marks], run_caveats)


def _costs_side_by_side(costs: Sequence[tuple[str, Mark]], of_other_methods: Collection[str]) -> Iterator[Chart]:
    for own in groups_of(costs, lambda each: (each[1].workload, each[1].contrast)):
        marks = [mark for _, mark in own]
        if len({label for label, _ in own}) == 2:
            names, metrics = telling(marks), len({each.metric for each in marks}) > 1
            ordered = sorted(own, key=lambda each: params_order(each[1].params))
            cells = [Cell(_place(mark, names, metrics), f"{label} on {mark.machine}", mark) for label, mark in ordered]
            grid = by_series(cells, names[0] if len(names) == 1 else "", "run")
            title = "Cost" if all(each.relation == "cost" for each in marks) else "Ratio"
            doubts = ["the runs differ in method"] if marks[0].workload in of_other_methods else []
            yield chart_of("cases", f"{title} in each run: {marks[0].workload}", [*shared_sides(marks), *doubts], grid)


def _place(mark: Mark, names: Sequence[str], with_metric: bool) -> tuple[str, ...]:
    params = spell_params({name: mark.params[name] for name in names if name in mark.params})
    lines = [each.partition("=")[2] for each in params] if len(names) == 1 else params
    return (*lines, mark.metric) if with_metric or not lines else tuple(lines)
