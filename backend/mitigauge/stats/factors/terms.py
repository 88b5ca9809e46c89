"""Finds what the data can tell apart: single factors where it can, and groups of them where it cannot."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mitigauge.stats.factors.levels import Column, protected_level
from mitigauge.stats.moments import Floats

ROUNDING = 1e-8
_OTHER = {"on": "off", "off": "on"}


@dataclass(frozen=True, eq=False)
class Term:
    """Describes one column of the regression: a factor, or factors that were only switched together."""

    # The levels whose cost it measures.
    levels: dict[str, str]
    # For each trial, 1 if it had those levels and else 0.
    column: Floats
    # The levels of other factors, where it was switched under only one of them.
    given: dict[str, str]


def terms_of(columns: Mapping[str, Column]) -> list[Term]:
    """Makes terms whose columns are independent of each other and of a constant, by merging factors that are not."""
    groups = [[name] for name in columns]
    while groups:
        owned = [(index, term) for index, group in enumerate(groups) for term in _terms(group, columns)]
        matrix = np.column_stack([term.column for _, term in owned])
        tangled = {owned[place][0] for place in _tangled(matrix - matrix.mean(axis=0))}
        if not tangled:
            return [term for _, term in owned]
        merged = [name for index in sorted(tangled) for name in groups[index]]
        groups = [*(group for index, group in enumerate(groups) if index not in tangled), merged]
    return []


def _tangled(matrix: Floats) -> list[int]:
    """Returns the positions of some columns that depend on each other. It is empty if all are independent."""
    links = np.abs(np.eye(matrix.shape[1]) - np.linalg.pinv(matrix, rtol=ROUNDING) @ matrix) > ROUNDING
    return next((np.flatnonzero(row).tolist() for row in links if row.any()), [])


def _terms(group: Sequence[str], columns: Mapping[str, Column]) -> Iterator[Term]:
    """Yields a term for each measured combination of the group's levels, against the least protected one."""
    by_trial = list(zip(*(columns[name] for name in group), strict=True))
    reference, *others = sorted(dict.fromkeys(by_trial), key=sum)
    for combination in others:
        differing = (each for each in zip(group, combination, reference, strict=True) if each[1] != each[2])
        column = np.array([each == combination for each in by_trial], float)
        outside = {name: own for name, own in columns.items() if name not in group}
        yield Term({name: _level(name, side) for name, side, _ in differing}, column, _given(column, outside))


def _given(column: Floats, others: Mapping[str, Column]) -> dict[str, str]:
    """Returns the levels of those other factors under only one of whose levels this column varies."""
    given = {}
    for name, own in others.items():
        varied_under = [side for side in (False, True) if np.ptp(column[np.array(own) == side])]
        if len(varied_under) == 1:
            given[name] = _level(name, varied_under[0])
    return given


def _level(factor: str, protected: bool) -> str:
    return protected_level(factor) if protected else _OTHER[protected_level(factor)]
