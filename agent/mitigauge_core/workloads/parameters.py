"""Checks workload parameters against their schemas. The service and the agent both use this code."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence

from mitigauge_core.errors import unknown_name
from mitigauge_core.protocol import Parameter, Params, Scalar, WorkloadOffer
from mitigauge_core.typed_numbers import AmbiguousNumber, read_number

LIST_SEPARATOR = "+"
_SIZE_UNITS = {"TB": 1024**4, "GB": 1024**3, "MB": 1024**2, "kB": 1024}
_SIZE = re.compile(r"([0-9]{1,12})\s*([tgmk])(?:i?b)?", re.IGNORECASE)
_RANGE = re.compile(r"([0-9]{1,3})-([0-9]{1,3})")


class ParameterError(ValueError):
    pass


def check_params(workload: str, schemas: Sequence[Parameter], given: Mapping[str, Scalar]) -> Params:
    """Checks `given`, and returns it in canonical form: typed, and with defaults filled in."""
    by_name = {schema.name: schema for schema in schemas}
    for name in given:
        if name not in by_name:
            raise ParameterError(unknown_name("parameter", name, by_name, f" of {workload}"))
    replaced = {by_name[name].replaces: name for name in given}
    params: Params = {}
    for schema in schemas:
        if schema.name in replaced:
            if schema.name in given:
                raise ParameterError(f"{workload} takes {schema.name} or {replaced[schema.name]}, not both.")
            continue
        value = given.get(schema.name, schema.default)
        if value is not None:
            try:
                params[schema.name] = _check_value(schema, str(value).strip())
            except ParameterError as error:
                raise ParameterError(f"{workload}: {error}") from None
    return params


def defaults_of(schemas: Sequence[Parameter]) -> Params:
    return {each.name: each.default for each in schemas if each.default is not None}


def size_in_bytes(size: str) -> int:
    match = _SIZE.fullmatch(size)
    if match is None:
        raise ParameterError(f"{size!r} is not a size. Write it with a unit, such as 256MB or 4GB.")
    return int(match[1]) * {unit[0].lower(): factor for unit, factor in _SIZE_UNITS.items()}[match[2].lower()]


def members(schema: Parameter, params: Params) -> list[str]:
    """Lists the choices that a list parameter selects, which is all of them if it was left out."""
    return str(params[schema.name]).split(LIST_SEPARATOR) if schema.name in params else list(schema.choices)


def _check_value(schema: Parameter, text: str) -> Scalar:
    if schema.kind == "choice":
        return _choice(schema, text)
    if schema.kind == "list":
        return _list(schema, text)
    if schema.kind == "size":
        size = size_in_bytes(text)
        _check_bounds(schema, size, text)
        return _spell_size(size)
    return text.lower() if text.lower() in schema.choices else _number(schema, text)


def _choice(schema: Parameter, text: str) -> str:
    for spelling in (text, text.lower()):
        if spelling in schema.choices:
            return spelling
    raise ParameterError(unknown_name(schema.name, text, schema.choices))


def _list(schema: Parameter, text: str) -> str:
    chosen = set()
    for item in re.split(r"[+,\s]+", text):
        span = _RANGE.fullmatch(item)
        if item in schema.choices:
            chosen.add(item)
        elif item.lower() == "all":
            chosen.update(schema.choices)
        elif span and int(span[1]) <= int(span[2]):
            chosen.update(_choice(schema, str(number)) for number in range(int(span[1]), int(span[2]) + 1))
        else:
            chosen.add(_choice(schema, item))
    return LIST_SEPARATOR.join(choice for choice in schema.choices if choice in chosen)


def _number(schema: Parameter, text: str) -> Scalar:
    try:
        number = read_number(text, whole=schema.kind == "integer")
    except AmbiguousNumber as error:
        raise ParameterError(f"{schema.name} could not be read. {error}") from None
    if not math.isfinite(number) or (schema.kind == "integer" and not number.is_integer()):
        expected = ["a whole number" if schema.kind == "integer" else "a number", *schema.choices]
        raise ParameterError(f"{schema.name} must be {' or '.join(expected)}, not {text!r}.")
    _check_bounds(schema, number, text)
    return int(number) if number.is_integer() else number


def _check_bounds(schema: Parameter, number: float, text: str) -> None:
    def spell(bound: float) -> str:
        return _spell_size(int(bound)) if schema.kind == "size" else f"{bound:.12g}"

    if schema.minimum is not None and number < schema.minimum:
        raise ParameterError(f"{schema.name} must be at least {spell(schema.minimum)}, not {text}.")
    if schema.maximum is not None and number > schema.maximum:
        raise ParameterError(f"{schema.name} must be at most {spell(schema.maximum)}, not {text}.")


def _spell_size(size: int) -> str:
    unit = next((unit for unit, factor in _SIZE_UNITS.items() if size % factor == 0), "kB")
    return f"{size // _SIZE_UNITS[unit]}{unit}"


def identifying(offer: WorkloadOffer, params: Params) -> Params:
    """Keeps only the parameters that tell one series from another."""
    ignored = {schema.name for schema in offer.parameters if not schema.identifies}
    return {name: value for name, value in params.items() if name not in ignored}
