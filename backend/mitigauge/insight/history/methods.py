"""Keeps apart the points of a history that cannot be compared, since they were not measured or counted alike."""

from collections.abc import Iterator, Sequence
from typing import Any

from mitigauge.base.grouping import groups_of
from mitigauge.insight.answers.method_words import name_change
from mitigauge.insight.states.changes import Change
from mitigauge.stats.trial_methods import UsedMethod, by_method


def method_of(point: Any) -> UsedMethod:
    return UsedMethod.of_point(point.method)


def comparable_parts(points: Sequence[Any]) -> Iterator[list[Any]]:
    """Splits a history by method. A cost of warm work alone is also kept apart from one of all samples."""
    for own in by_method(points, method_of):
        yield from groups_of(own, lambda each: "shared_cold_sample" in each.caveats)


def method_changes(points: Sequence[Any]) -> dict[int, Change]:
    """Gives each change of method, by the index of the first point after it."""
    methods = list(map(method_of, points))
    groups = by_method(range(len(points)), methods.__getitem__)
    group_of = {index: own[0] for own in groups for index in own}
    return {
        index: Change("method", name_change(methods[index - 1], methods[index]))
        for index in range(1, len(points))
        if group_of[index] != group_of[index - 1]
    }
