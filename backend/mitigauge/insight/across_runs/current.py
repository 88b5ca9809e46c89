"""Finds the newest figure of every case, across runs."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from statistics import geometric_mean
from typing import Any

from sqlalchemy import ColumnElement

from mitigauge.base.grouping import groups_of
from mitigauge.insight.across_runs.fleet import IS_COST, IS_LEVEL, Fleet
from mitigauge.insight.across_runs.instances import pooled_costs, pooled_levels
from mitigauge.insight.answers.marks import Mark
from mitigauge.store.models.history import Track
from mitigauge.store.models.runs import Run

# What a machine has not measured for this long, though it did measure the same workload, is no longer current.
RETIRED_AFTER = timedelta(days=180)
# These two settings compare all of the kernel's mitigations with none.
_WHOLE_COST = ("default", "off")
_COLLISION = "the costlier of two that were declared the same"


def current_costs(
    fleet: Fleet, *only: ColumnElement[bool], primary: bool = False, examples: bool | None = None
) -> list[Mark]:
    """Gives the newest cost of each case and pair of settings.

    `examples` picks only the published examples, or only the rest. None takes both, as one machine's view does.
    """
    wanted = [*only, *([] if examples is None else [Run.is_example == examples])]
    costs: dict[object, Mark] = {}
    parts: dict[object, tuple[object, ...]] = {}
    for point in fleet.newest(IS_COST, *wanted, primary=primary):
        mark, part = fleet.mark(point), (point.run_id, point.machine_id)
        if parts.get(mark.identity) == part:
            mark = replace(min(mark, costs[mark.identity], key=lambda each: each.value), notes=(_COLLISION,))
        if mark.setting != mark.against:
            costs[mark.identity], parts[mark.identity] = mark, part
    if instances := [member.id for members in fleet.machines.values() if len(members) > 1 for member in members]:
        for mark in pooled_costs(fleet, [*wanted, Track.machine_id.in_(instances)], primary):
            own = costs.get(mark.identity)
            # One instance's own rounds tell more than a lone value does.
            if own is None or not (mark.single_trial or own.outcome == "changed nothing"):
                costs[mark.identity] = mark
    return _in_use(list(costs.values()))


def current_levels(fleet: Fleet, *only: ColumnElement[bool]) -> list[Mark]:
    points = fleet.newest(IS_LEVEL, *only)
    levels = {each.identity: each for each in map(fleet.mark, points)}
    if len({each.machine_id for each in points}) > 1:
        levels |= {
            each.identity: replace(each, run_id=levels[each.identity].run_id) for each in pooled_levels(fleet, points)
        }
    return _in_use(list(levels.values()))


def _in_use(marks: Sequence[Any]) -> list[Mark]:
    """Drops the figures that are much older than the newest of their machine, workload and pair of settings.

    Each pair is judged by itself, since the one that takes reboots may be measured seldom.
    """
    kept = []
    for own in groups_of(marks, lambda each: (each.machine, each.workload, each.contrast)):
        dated = [each for each in own if "undated" not in each.caveats]
        newest = max(each.measured_at for each in dated or own)
        kept += [each for each in own if newest - each.measured_at <= RETIRED_AFTER]
    return kept


def widest(costs: Sequence[Mark]) -> list[Mark]:
    """Keeps, for each machine and workload, the costs of the two settings that lie furthest apart.

    Among equally wide pairs it keeps the costliest.
    """

    def width(pair: Sequence[Mark]) -> tuple[object, ...]:
        first = pair[0]
        is_whole = (first.setting, first.against) == _WHOLE_COST
        return is_whole, first.breadth, -geometric_mean(each.value for each in pair)

    by_workload = groups_of(costs, lambda each: (each.machine, each.workload))
    return [each for own in by_workload for each in max(groups_of(own, lambda each: each.contrast), key=width)]
