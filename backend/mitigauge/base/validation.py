"""Puts what pydantic found wrong into plain words, with numbers in their field's unit."""

from collections.abc import Callable, Mapping
from typing import Any

from mitigauge.base.spelling import count

Fault = Mapping[str, Any]
_DAY = 86400


def _number(value: float) -> str:
    return f"{value:,.16g}"


def _percent(fraction: float) -> str:
    return f"{100 * fraction:,.12g}%"


def _duration(seconds: float) -> str:
    size, unit = next((each for each in ((_DAY, "day"), (60, "minute")) if seconds >= each[0]), (1, "second"))
    return f"{seconds / size:,.6g} {unit}{'' if seconds == size else 's'}"


# What the forms call the fields whose names in the API differ.
_NAMES = {
    "allow_http": "choice of plain HTTP",
    "arguments": "kernel arguments",
    "budget_seconds": "time budget",
    "cron": "cron expression",
    "current": "current password",
    "days": "number of days",
    "max_parallel": "number of machines at a time",
    "q": "search text",
    "rounds": "number of rounds",
    "same_as": "name to show",
    "skip_first": "number of first samples to skip",
    "time_seconds": "time to spend",
    "url": "address",
}
# Where a form's fields lie in a request: at its top, in a schedule's run, or among an import's choices.
_FORM_PARTS: tuple[list[str], ...] = ([], ["run"], ["choices"])
_UNITS: dict[str, Callable[[float], str]] = {
    **dict.fromkeys(("until", "margin", "utilisation"), _percent),
    **dict.fromkeys(("time_seconds", "budget_seconds"), _duration),
}
# In a request's body `until` is a precision, and in a query it is a date.
_NAMES_IN = {"body": {"until": "precision"}, "query": {"since": "first day", "until": "last day"}}
_BOUNDS = {"ge": "at least", "gt": "more than", "le": "at most", "lt": "less than"}
# The first key that starts the fault's type applies.
_DEMANDS = {
    "missing": "must be given",
    "extra_forbidden": "is not a known field",
    "unexpected_keyword": "is not a known field",
    "int_parsing_size": "is too large",
    "int_": "must be a whole number",
    "float_": "must be a number",
    "finite_number": "must be a finite number",
    "bool_": "must be true or false",
    "string_unicode": "must be valid unicode",
    "string_pattern": "holds a character that is not allowed",
    "string_": "must be text",
    "list_": "must be a list",
    "tuple_": "must be a list",
    "dict_": "must be an object with named fields",
    "model_": "must be an object with named fields",
    "dataclass_": "must be an object with named fields",
    "date_": "must be a date, such as 2025-01-31",
    "datetime_": "must be a date and time, such as 2025-01-31T14:00:00Z",
    "timezone_aware": "must name its time zone, as in 2025-01-31T14:00:00Z",
    "uuid_": "must be an id of 32 hexadecimal digits",
    "url_too_long": "is too long",
    "url_": "must be a web address, such as https://example.org",
    "json_": "must be valid JSON",
}


def cause_of(fault: Fault) -> str:
    """Says what is wrong, as a clause to follow the name of a key and a colon."""
    return _own_words(fault) or f"it {_demand(fault)}"


def sentence_of(fault: Fault) -> str:
    """Says which field of a request is wrong, and how. The fault's `loc` starts with the part of the request."""
    subject = _subject(fault)
    if not (own := _own_words(fault)):
        return f"{subject or 'The request'} {_demand(fault)}."
    sentence = f"{subject}: {own}" if subject else own[0].upper() + own[1:]
    return sentence.removesuffix(".") + "."


def _own_words(fault: Fault) -> str | None:
    """Returns the message of one of our own validators, which is plain already."""
    return str(fault["msg"]).removeprefix("Value error, ") if fault["type"] == "value_error" else None


def _subject(fault: Fault) -> str | None:
    """Names the field in words. One that lies deeper, or is not known, is named by its path."""
    part, *path = fault["loc"]
    if not path or fault["type"] == "json_invalid":
        return None
    entry = path[-1] if isinstance(path[-1], int) else None
    names = path if entry is None else path[:-1]
    is_unknown = fault["type"] in ("extra_forbidden", "unexpected_keyword_argument")
    if is_unknown or not names or not isinstance(names[-1], str) or names[:-1] not in _FORM_PARTS:
        return ".".join(map(str, path))
    words = (_NAMES | _NAMES_IN.get(part, {})).get(names[-1], names[-1].replace("_", " "))
    return f"The {words}" if entry is None else f"Entry {entry + 1} of the {words}"


def _demand(fault: Fault) -> str:
    kind, limits = fault["type"], fault.get("ctx", {})
    if bound := next((each for each in _BOUNDS if each in limits), None):
        spell = _UNITS.get(fault["loc"][-1] if fault["loc"] else "", _number)
        given = fault.get("input")
        instead = f", not {spell(given)}" if isinstance(given, int | float) and abs(given) < 1e15 else ""
        return f"must be {_BOUNDS[bound]} {spell(limits[bound])}{instead}"
    parts = ("character", "characters") if kind.startswith("string_") else ("entry", "entries")
    if least := limits.get("min_length"):
        return "must not be empty" if least == 1 else f"must have at least {count(least, *parts)}"
    if "max_length" in limits and not kind.startswith("url_"):
        return f"must have at most {count(limits['max_length'], *parts)}"
    if kind in ("literal_error", "enum"):
        return "must be " + str(limits["expected"]).replace("'", "")
    return next((words for start, words in _DEMANDS.items() if kind.startswith(start)), "is not valid")
