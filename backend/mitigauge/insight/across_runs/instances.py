"""Pools the instances that were declared to be one machine. Each instance counts as a trial."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, select

from mitigauge.base.grouping import groups_of
from mitigauge.insight.across_runs.fleet import IS_LEVEL, Fleet
from mitigauge.insight.answers.addresses import address
from mitigauge.insight.answers.findings import findings_of
from mitigauge.insight.answers.marks import Mark, as_cost, level_mark, ratio_mark
from mitigauge.insight.history.situations import load_states
from mitigauge.stats.model import Observation
from mitigauge.stats.protection.standing import breadth
from mitigauge.stats.summaries.levels import levels_of
from mitigauge.store.models.runs import FrozenSetting, Run


def pooled_levels(fleet: Fleet, points: Sequence[Any]) -> list[Mark]:
    return [
        level_mark(each) for each in levels_of(_as_trials(fleet, _by_newest_method(fleet, points))) if each.trials > 1
    ]


def pooled_costs(fleet: Fleet, only: Sequence[ColumnElement[bool]], primary: bool) -> Iterator[Mark]:
    points = _by_newest_method(fleet, _comparable(fleet, only, primary))
    trials = _as_trials(fleet, points)
    sides = {(each.machine, each.setting): each for each in trials}
    marks = list(map(fleet.mark, points))
    newest = {each.case_key: each for each in marks}
    # With instances as trials, it no longer matters that one of them had a single trial.
    inherited = {
        own[0].case_key: [code for each in own for code in each.caveats if code != "single_trial"]
        for own in groups_of(marks, lambda each: each.case_key)
    }
    for baseline in dict.fromkeys(fleet.aliases.name("setting", each.baseline) for each in points if each.baseline):
        for comparison in (each for each in findings_of(trials, baseline).comparisons if each.relation == "cost"):
            mark = as_cost(ratio_mark(comparison))
            counts = sorted({comparison.baseline_side.trials, comparison.setting_side.trials})
            latest = newest[mark.case_key]
            yield replace(
                mark,
                caveats=tuple(dict.fromkeys([*mark.caveats, *inherited[mark.case_key]])),
                notes=(f"{' and '.join(map(str, counts))} instances as trials",),
                breadth=breadth(sides[mark.machine, mark.setting], sides[mark.machine, mark.against or ""]),
                method=latest.method,
                measured_at=latest.measured_at,
                run_id=latest.run_id,
                link=address("/history", machine=mark.machine, workload=mark.workload),
            )


def _comparable(fleet: Fleet, only: Sequence[ColumnElement[bool]], primary: bool) -> list[Any]:
    """Loads the levels that may be compared across instances, oldest first.

    If the instances compared settings themselves, these are the levels of each one's newest such run. Levels from
    different runs of one instance would pass off whatever changed in between as a cost. Otherwise all levels count.
    """

    def case(point: Any) -> tuple[object, ...]:
        return fleet.mark(point).case_key

    compared = []
    with_baseline = fleet.newest(IS_LEVEL, *only, primary=primary, with_baseline=True)
    for own in groups_of(with_baseline, lambda each: (each.machine_id, case(each))):
        of_one_run = [each for each in own if each.run_id == own[-1].run_id]
        compared += of_one_run if len(of_one_run) > 1 else []
    covered = set(map(case, compared))
    lone = [each for each in fleet.newest(IS_LEVEL, *only, primary=primary) if case(each) not in covered]
    return sorted([*compared, *lone], key=lambda each: each.measured_at)


def _by_newest_method(fleet: Fleet, points: Sequence[Any]) -> list[Any]:
    """Keeps the levels that were measured as the newest of their case was. The points come oldest first."""
    marks = list(map(fleet.mark, points))
    newest = {each.case_key: each.method for each in marks}
    return [point for point, mark in zip(points, marks, strict=True) if mark.method.is_like(newest[mark.case_key])]


def _as_trials(fleet: Fleet, points: Sequence[Any]) -> list[Observation]:
    """Turns points into trials. An instance is a round, so that it pairs with itself if it ran under both settings."""
    frozen = select(FrozenSetting.run_id, FrozenSetting.machine_id, FrozenSetting.name, FrozenSetting.factors)
    rows = fleet.db.execute(frozen.where(FrozenSetting.run_id.in_({each.run_id for each in points})))
    factors = {(run_id, machine_id, name): levels for run_id, machine_id, name, levels in rows}
    said = dict(
        fleet.db.execute(select(Run.id, Run.protected).where(Run.id.in_({each.run_id for each in points}))).all()
    )
    states = load_states(fleet.db, (each.state_id for each in points))
    trials = {}
    for point in points:
        mark, state = fleet.mark(point), states.get(point.state_id) if "unverified" not in point.caveats else None
        trials[point.machine_id, mark.identity] = Observation(
            **mark.case_fields(),
            primary=mark.primary,
            setting=mark.setting,
            round=point.machine_id,
            samples=[point.value],
            factors=factors.get((point.run_id, point.machine_id, point.setting), {}),
            vulnerabilities={name: each.status for name, each in state.vulnerabilities.items()} if state else None,
            circumstances={"kernel": state.kernel} if state and state.kernel else {},
            method=mark.method,
            said_protected=point.setting in said[point.run_id],
            measured_at=point.measured_at,
        )
    return list(trials.values())
