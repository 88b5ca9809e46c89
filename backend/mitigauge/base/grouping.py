from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Item = TypeVar("Item")


def groups_of(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """In order of first appearance. Unlike with itertools.groupby, a group's items need not be adjacent."""
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())
