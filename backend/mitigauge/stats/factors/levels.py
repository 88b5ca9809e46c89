"""Works out which mitigations each trial ran with. What was observed overrides what the setting asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mitigauge.stats.model import Observation

# One value for each trial: whether it is on the more protected side.
Column = tuple[bool, ...]

_HOST, _ALL = "host.", "mitigations"
_RANKS = {"off": -1, "on": 1}
_KEPT_BY_ALL_OFF = ("pcid", "smt")
# All other factors can also be forced on, beyond the kernel's default.
_ON_OR_OFF = ("pti", "pcid", "smt")


@dataclass(frozen=True)
class Levels:
    columns: dict[str, Column]
    # For each column, the mitigations that switched with it, though no setting names them.
    companions: dict[str, list[str]]
    # The factors that were asked for, but observed to be the same in every trial.
    idle: list[str]
    # Setting, factor and the level observed in place of the one asked for.
    contradictions: list[tuple[str, str, str]]


def protected_level(factor: str) -> str:
    return "off" if _bare(factor) == "smt" else "on"


def levels_of(trials: Sequence[Observation]) -> Levels:
    """Turns the trials' factor levels into one column for each factor that changed."""
    named = [_named(each) for each in trials]
    factors = list(dict.fromkeys(name for levels in named for name in levels))
    seen = {
        name: tuple(each.observed_levels[name] == "on" for each in trials)
        for name in trials[0].observed_levels
        if all(name in each.observed_levels for each in trials)
    }
    # Settings with one and the same state are one setting, whatever they asked for.
    first: dict[object, Mapping[str, str]] = {}
    for each, levels in sorted(zip(trials, named, strict=True), key=lambda pair: len(pair[1])):
        first.setdefault(each.in_force or (each.setting,), levels)
    asked = [first[each.in_force or (each.setting,)] for each in trials]

    columns: dict[str, Column] = {}
    idle = []
    for factor in factors:
        steps = _steps(factor, [_rank(factor, levels) for levels in asked], seen.get(factor))
        columns |= steps
        if not steps and len({_rank(factor, levels) for levels in named}) > 1:
            idle.append(factor)
    unasked = {name: _protected(name, on) for name, on in seen.items() if name not in factors and len(set(on)) > 1}
    # What was observed to go off stands in for "all of them", even where another factor switched with it.
    wholes = [
        columns.pop(whole, None)
        for whole in (_ALL, _HOST + _ALL)
        if any(name.startswith(_HOST) == whole.startswith(_HOST) for name in unasked)
    ]
    added = {name: column for name, column in unasked.items() if column in wholes or not _follows(column, columns)}
    companions = {
        name: [each for each, own in unasked.items() if own == column and each not in added]
        for name, column in columns.items()
    }
    return Levels(columns | added, companions, idle, _contradictions(trials, named, seen))


def unknown_levels(by_setting: Mapping[str, Sequence[Observation]]) -> dict[str, list[str]]:
    """Lists for each setting the factors whose level is unknown, though other settings have them both on and off."""
    firsts = {name: own[0] for name, own in by_setting.items()}
    named = {name: _named(each) for name, each in firsts.items()}
    levels = {pair for own in named.values() for pair in own.items()}
    both_ways = sorted(factor for factor, level in levels if level == "on" and (factor, "off") in levels)
    missing = {
        name: [each for each in both_ways if not _rank(each, named[name]) and each not in trial.observed_levels]
        for name, trial in firsts.items()
        if trial.in_force is None
    }
    return {name: factors for name, factors in missing.items() if factors}


def _named(trial: Observation) -> dict[str, str]:
    return {name.casefold(): level.casefold() for name, level in trial.factors.items()}


def _bare(factor: str) -> str:
    return factor.removeprefix(_HOST)


def _rank(factor: str, levels: Mapping[str, str]) -> int:
    """Ranks a factor's level as -1 for off and 1 for on. One that the setting leaves alone ranks 0."""
    whole = _HOST + _ALL if factor.startswith(_HOST) else _ALL
    all_off = levels.get(whole) == "off" and _bare(factor) not in _KEPT_BY_ALL_OFF
    return _RANKS.get(levels.get(factor, "off" if all_off else ""), 0)


def _steps(factor: str, asked: Sequence[int], seen: Column | None) -> dict[str, Column]:
    """Returns a column for each step between the factor's levels. A second step is named like "ssbd-always"."""
    ranks = list(asked)
    if seen is not None:
        can_be_forced = _bare(factor) not in _ON_OR_OFF and (0, True) in zip(asked, seen, strict=True)
        ranks = [_observed_rank(on, can_be_forced and rank == 1) for rank, on in zip(asked, seen, strict=True)]
    steps = zip((factor, f"{factor}-always"), sorted(set(ranks))[1:], strict=False)
    return {name: _protected(name, tuple(rank >= least for rank in ranks)) for name, least in steps}


def _observed_rank(is_on: bool, is_forced: bool) -> int:
    if not is_on:
        return 0
    return 2 if is_forced else 1


def _protected(factor: str, on: Column) -> Column:
    return on if protected_level(factor) == "on" else tuple(not each for each in on)


def _follows(column: Column, others: Mapping[str, Column]) -> bool:
    """Says whether the column is a combination of the others, so that it can have no effect of its own."""
    known = np.array([(True,) * len(column), *others.values()], float)
    return bool(np.linalg.matrix_rank(np.vstack([known, column])) == np.linalg.matrix_rank(known))


def _contradictions(
    trials: Sequence[Observation], named: Sequence[Mapping[str, str]], seen: Mapping[str, Column]
) -> list[tuple[str, str, str]]:
    found = (
        (trial.setting, factor, trial.observed_levels[factor])
        for trial, levels in zip(trials, named, strict=True)
        for factor, level in levels.items()
        if factor in seen and level in _RANKS and trial.observed_levels[factor] != level
    )
    return list(dict.fromkeys(found))
