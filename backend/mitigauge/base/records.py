"""Makes records of columns, and columns of records."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from itertools import starmap
from operator import attrgetter
from typing import Any, TypeVar

Record = TypeVar("Record")


def records_of(kind: type[Record], **columns: Iterable[Any]) -> list[Record]:
    """Makes one dataclass for each row, given a column for each field.

    It passes the values by position, which for a large record is several times quicker than by name.
    """
    ordered = [columns.pop(each.name) for each in fields(kind)]  # type: ignore[arg-type]
    if columns:
        raise TypeError(f"{kind.__name__} has no field {', '.join(columns)}.")
    return list(starmap(kind, zip(*ordered, strict=True)))


def columns_of(kind: type[Any], records: Sequence[object]) -> dict[str, Iterable[Any]]:
    """Gives a column for each field of this dataclass, from records that inherit from it."""
    return {each.name: map(attrgetter(each.name), records) for each in fields(kind)}
