"""Says which results were measured by the same method. Only those may be compared across runs."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any, TypeGuard, TypeVar

Item = TypeVar("Item")
# A run chooses its lengths from its own noise, so they vary a little from run to run. From this factor on, they differ.
_OTHER_LENGTH = 2
_LARGEST_LOG = 50


@dataclass(frozen=True)
class UsedMethod:
    """Holds what a method can do to a result. The defaults are long, unpinned blocks."""

    # These two are None for a figure whose trials were not all the same in that.
    sliced: bool | None = False
    pinned: bool | None = False
    # How long a trial measured, as a multiple of what the workload's parameters say.
    length: float = 1.0

    @classmethod
    def of_execution(cls, method: Mapping[str, Any] | None, params: Mapping[str, Any]) -> "UsedMethod":
        if not method:
            return BLOCKS
        both = ((value, params.get(name)) for name, value in method["lengths"].items())
        log = sum(math.log(used) - math.log(full) for used, full in both if _is_amount(used) and _is_amount(full))
        return cls(method["sliced"], bool(method["pinned"]), _length(log))

    @classmethod
    def of_point(cls, stored: Mapping[str, Any] | None) -> "UsedMethod":
        return cls(**stored) if stored else BLOCKS

    def for_point(self) -> dict[str, Any] | None:
        return None if self == BLOCKS else asdict(self)

    def is_like(self, other: "UsedMethod") -> bool:
        shorter, longer = sorted((self.length, other.length))
        return (self.sliced, self.pinned) == (other.sliced, other.pinned) and longer < _OTHER_LENGTH * shorter


BLOCKS = UsedMethod()


def overall(methods: Iterable[UsedMethod]) -> UsedMethod:
    """Returns the method of a figure, given those of its trials. Its length is their geometric mean."""
    first, *others = every = list(methods)
    if all(each is first for each in others):
        return first
    return UsedMethod(
        first.sliced if all(each.sliced == first.sliced for each in others) else None,
        first.pinned if all(each.pinned == first.pinned for each in others) else None,
        _length(fmean(math.log(each.length) for each in every)),
    )


def by_method(items: Iterable[Item], method_of: Callable[[Item], UsedMethod]) -> list[list[Item]]:
    """Puts each item into the first group whose first item has a like method. Later items never move earlier ones."""
    groups: dict[UsedMethod, list[Item]] = {}
    for item in items:
        method = method_of(item)
        groups.setdefault(next(filter(method.is_like, groups), method), []).append(item)
    return list(groups.values())


def _is_amount(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and 0 < value < math.inf


def _length(log: float) -> float:
    """Turns a logarithm into a length of six digits, so that half of a length is exactly that."""
    return float(f"{math.exp(min(max(log, -_LARGEST_LOG), _LARGEST_LOG)):.6g}")
