"""Orders and names the cases of a workload: its combinations of parameters."""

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
    """Numbers, then the sizes that have a name, then other words, with any numbers in them by size."""
    if isinstance(value, int | float):
        return 0, value, type(value).__name__
    if value in _SIZES:
        return 1, list(_SIZES).index(value), ""
    return 2, 0, re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), value) + value


def params_order(params: Params, wanted: Callable[[str], bool] = lambda _: True) -> tuple[object, ...]:
    return tuple((name, value_order(value)) for name, value in sorted(params.items()) if wanted(name))


def spell_along(name: str, value: Scalar) -> str:
    return _SIZES.get(str(value), f"scale {value}") if name == "scale" else spell_scalar(value)


def varying(marks: Iterable[Case]) -> list[str]:
    """The parameters that are not the same in all."""
    cases = [{name: spell_scalar(value) for name, value in each.params.items()} for each in marks]
    return sorted(
        name for name in {name for case in cases for name in case} if len({case.get(name) for case in cases}) > 1
    )


def shared_params(marks: Sequence[Case], but: str = "") -> Params:
    differing = varying(marks)
    return {name: value for name, value in marks[0].params.items() if name not in (*differing, but)}


def only(params: Params, names: Iterable[str]) -> Params:
    return {name: params[name] for name in names if name in params}


def telling(marks: Sequence[Case], but: Iterable[str] = ()) -> list[str]:
    """The varying parameters, less those that follow from others, as a run's length may follow from its mode."""
    fixed, names = list(but), [name for name in varying(marks) if name not in but]

    def cases(kept: list[str]) -> int:
        return len({params_order(only(each.params, [*fixed, *kept])) for each in marks})

    for name in sorted(names, key=lambda name: (name in ("scale", "mode"), name)):
        others = [each for each in names if each != name]
        names = others if cases(others) == cases(names) else names
    return names


def name_case(mark: Case, names: Iterable[str]) -> str:
    return ", ".join(spell_params(only(mark.params, names)))


def by_case(marks: Iterable[AnyCase], names: Sequence[str]) -> list[list[AnyCase]]:
    """A group for each combination of these parameters, in order."""

    def order(mark: Case) -> tuple[object, ...]:
        return params_order(only(mark.params, names))

    return groups_of(sorted(marks, key=order), order)


def namer(marks: Sequence[Case], other_machines: Iterable[str] = ()) -> Callable[[Case], str]:
    """Names a mark by what tells it from the others. Each workload's marks are looked through only once."""
    machines = len({each.machine for each in marks}.union(other_machines)) > 1
    by_workload = groups_of(marks, lambda each: (each.machine, each.workload))
    siblings = {(own[0].machine, own[0].workload): own for own in by_workload}

    @cache
    def differences(machine: str, workload: str) -> tuple[bool, list[str]]:
        own = siblings[machine, workload]
        return len({each.metric for each in own}) > 1, telling(own)

    def name(mark: Case) -> str:
        with_metric, params = differences(mark.machine, mark.workload)
        case = name_case(mark, params)
        return (
            mark.workload + f" {mark.metric}" * with_metric + (case and f" ({case})") + f" on {mark.machine}" * machines
        )

    return name
