"""Makes records of columns."""

from collections.abc import Iterable
from dataclasses import fields
from itertools import starmap
from typing import Any


def records_of(kind: type[Any], **columns: Iterable[Any]) -> list[Any]:
    """Makes one dataclass for each row, given a column for each field.

    It passes the values by position, which for a large record is several times quicker than by name.
    """
    ordered = [columns.pop(each.name) for each in fields(kind)]
    if columns:
        raise TypeError(f"{kind.__name__} has no field {', '.join(columns)}.")
    return list(starmap(kind, zip(*ordered, strict=True)))
