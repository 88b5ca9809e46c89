"""Orders and names cases by the parameters that tell them apart."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TypeVar

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import spell_params, spell_scalar
from mitigauge.stats.case import Case
from mitigauge_core.protocol import Params, Scalar

AnyCase = TypeVar("AnyCase", bound=Case)

_SIZES = {"buffers": "within shared_buffers", "ram": "within RAM", "disk": "beyond RAM"}


def value_order(value: Scalar) -> tuple[int, float, str]:
    """Returns a key that sorts numbers first, then the named sizes, then other words, with q2 before q10."""
    if isinstance(value, int | float):
        return 0, value, type(value).__name__
    if value in _SIZES:
        return 1, list(_SIZES).index(value), ""
    return 2, 0, re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), value) + value


def params_order(params: Params, wanted: Callable[[str], bool] = lambda _: True) -> tuple[object, ...]:
    return tuple((name, value_order(value)) for name, value in sorted(params.items()) if wanted(name))


def spell_along(name: str, value: Scalar) -> str:
    """Spells a parameter's value as the label of an axis."""
    return _SIZES.get(str(value), f"scale {value}") if name == "scale" else spell_scalar(value)


def varying(cases: Iterable[Case]) -> list[str]:
    """Lists the parameters that are not the same in all cases."""
    spelled = [{name: spell_scalar(value) for name, value in each.params.items()} for each in cases]
    names = {name for params in spelled for name in params}
    return sorted(name for name in names if len({params.get(name) for params in spelled}) > 1)


def shared_params(cases: Sequence[Case], but: str = "") -> Params:
    """Returns the parameters that are the same in all cases, other than `but`."""
    differing = varying(cases)
    return {name: value for name, value in cases[0].params.items() if name not in (*differing, but)}


def only(params: Params, names: Iterable[str]) -> Params:
    return {name: params[name] for name in names if name in params}


def telling(cases: Sequence[Case], but: Iterable[str] = ()) -> list[str]:
    """Lists the parameters that are needed to tell the cases apart, given those in `but`.

    It leaves out those that follow from others, as a run's length may follow from its mode.
    """
    cases = list({each.params_key: each for each in cases}.values())
    fixed, names = list(but), [name for name in varying(cases) if name not in but]

    def combinations(kept: list[str]) -> int:
        return len({params_order(only(each.params, [*fixed, *kept])) for each in cases})

    needed = combinations(names)
    for name in sorted(names, key=lambda name: (name in ("scale", "mode"), name)):
        others = [each for each in names if each != name]
        names = others if combinations(others) == needed else names
    return names


def name_params(case: Case, names: Iterable[str]) -> str:
    return ", ".join(spell_params(only(case.params, names)))


def by_params(cases: Iterable[AnyCase], names: Sequence[str]) -> list[list[AnyCase]]:
    """Groups cases by their values of these parameters, in order."""

    def order(case: Case) -> tuple[object, ...]:
        return params_order(only(case.params, names))

    return groups_of(sorted(cases, key=order), order)


def namer(cases: Sequence[Case], other_machines: Iterable[str] = ()) -> Callable[[Case], str]:
    """Returns a function that names a case by what tells it from the others. It looks through each workload once."""
    several_machines = len({each.machine for each in cases}.union(other_machines)) > 1
    by_workload = groups_of(cases, lambda each: (each.machine, each.workload))
    siblings = {(own[0].machine, own[0].workload): own for own in by_workload}

    @cache
    def differences(machine: str, workload: str) -> tuple[bool, list[str]]:
        own = siblings[machine, workload]
        return len({each.metric for each in own}) > 1, telling(own)

    def name(case: Case) -> str:
        with_metric, params = differences(case.machine, case.workload)
        words = [case.workload]
        if with_metric:
            words.append(case.metric)
        if spelled := name_params(case, params):
            words.append(f"({spelled})")
        if several_machines:
            words.append(f"on {case.machine}")
        return " ".join(words)

    return name
