"""Turns the wire types into JSON and back. Decoding is strict: the agent acts only on what it fully understands."""

from __future__ import annotations

import dataclasses
import json
import sys
from functools import cache
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")


class NotUnderstood(ValueError):
    pass


def encode(message: Any) -> str:
    return json.dumps(message, allow_nan=False, default=_fields_of)


def count_values(text: bytes) -> int:
    """Returns an upper bound on how many values this JSON, or this piece of it, holds, without parsing it."""
    return sum(map(text.count, b",[{"))


def _fields_of(record: Any) -> dict[str, Any]:
    """Returns a record's fields by name. `asdict` would copy every value first, which is several times slower."""
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def decode(kind: type[T], value: object) -> T:
    return cast(T, _decode(kind, value, (get_origin(kind) or kind).__name__.lower()))


def decode_json(kind: type[T], text: str | bytes) -> T:
    """Parses the text as a `kind`. Raises ValueError if it is not one."""
    try:
        return decode(kind, json.loads(text))
    except RecursionError:
        raise NotUnderstood("it is nested too deeply") from None


def _decode(kind: Any, value: object, where: str) -> object:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Union:
        return _first_that_fits(arguments, value, where)
    if origin is Literal and value in arguments:
        return value
    if origin is list and isinstance(value, list):
        return [_decode(arguments[0], item, f"{where}[{index}]") for index, item in enumerate(value)]
    if origin is dict and isinstance(value, dict):
        return {key: _decode(arguments[1], item, f"{where}.{key}") for key, item in value.items()}
    if dataclasses.is_dataclass(kind) and isinstance(value, dict):
        return _record(kind, value, where)
    # Python reads NaN and 1e999 as JSON, and `encode` could not write them again.
    if kind is float and isinstance(value, (int, float)) and not abs(value) <= sys.float_info.max:
        raise NotUnderstood(f"{where} must be finite")
    if type(value) is kind or (kind is float and type(value) is int):
        return value
    raise NotUnderstood(f"{where} cannot be {value!r:.60}")


def _first_that_fits(kinds: tuple[Any, ...], value: object, where: str) -> object:
    refusals = []
    for kind in kinds:
        try:
            return _decode(kind, value, where)
        except NotUnderstood as refusal:
            refusals.append(refusal)
    raise refusals[0]


@cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)


def _record(kind: Any, value: dict[str, object], where: str) -> object:
    kinds = _hints(kind)
    unknown = sorted(set(value) - set(kinds))
    if unknown:
        raise NotUnderstood(f"{where}.{unknown[0]} is unknown")
    try:
        return kind(**{name: _decode(kinds[name], item, f"{where}.{name}") for name, item in value.items()})
    except TypeError:
        raise NotUnderstood(f"{where} lacks one of {', '.join(sorted(set(kinds) - set(value)))}") from None
