"""Reads plain JSON: the body of POST /results, a report with such a list of results, or the bare list."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any, Callable, Optional, TypeVar

from mitigauge_core.control_characters import CONTROL
from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsed import FailedRun, ParsedFile, ParsedResult, ParsedSummary
from mitigauge_core.formats.parsing.json_entries import entry_lines, read_document
from mitigauge_core.formats.parsing.names import check_name
from mitigauge_core.formats.parsing.repeats import pooled
from mitigauge_core.formats.units import direction_of
from mitigauge_core.formats.values import canonical_params
from mitigauge_core.protocol import Better, Caution, Params

T = TypeVar("T")
_ReadDate = Callable[[str], datetime]

_OPENING = re.compile(r'\s*(?:\{\s*"|(?P<list>\[)\s*\{)')
_KEY = re.compile(r'"(results|setting|workload|metric|samples|mean|status)"\s*:')
_SAMPLE_LIST = re.compile(r'"samples"\s*:\s*\[')
# An excerpt this long may have lost the key "results" with its middle.
_LONG_EXCERPT = 100_000
_DIRECTIONS: dict[str, Better] = {"higher": "higher", "lower": "lower"}
_LONGEST_QUOTED = 40
# Besides its gaps, an exported run has these caveats that its results alone do not show.
_HIDDEN_DOUBTS = (
    *("state_mismatch", "outside_setting", "assumed_direction"),
    *("different_kernels", "different_versions", "differing_plan"),
)
_CODE = re.compile("[a-z_]{1,40}")


def recognises(excerpt: str) -> bool:
    opening = _OPENING.match(excerpt)
    if opening is None:
        return False
    keys = set(_KEY.findall(excerpt))
    if not (opening["list"] or "results" in keys or len(excerpt) > _LONG_EXCERPT):
        return False
    if _SAMPLE_LIST.search(excerpt):
        return bool(keys & {"setting", "workload"})
    return "setting" in keys and ({"metric", "mean"} <= keys or {"metric", "status"} <= keys or "samples" in keys)


def parse(text: str, date_reader: Optional[Callable[[Iterable[str]], _ReadDate]] = None) -> ParsedFile:
    """Pools the entries of one series and round into one result, except that each summary stays its own.

    `date_reader` is given all the dates in the file, and returns a function that reads one. Without it, none is read.
    """
    document = read_document(text)
    body = document if isinstance(document, dict) else {"results": document}
    entries = body.get("results")
    if not isinstance(entries, list) or not entries:
        raise FormatError('line 1: has no list of results. Write {"results": [{"setting": …, "samples": […]}]}.')
    factors = _Entry(1, body).optional("factors", _factors) or {}
    dates = (str(each.get("date")) for each in entries if isinstance(each, dict))
    read_date = date_reader(dates) if date_reader else None
    results, failed_runs = [], []
    for number, (line, given) in enumerate(zip(entry_lines(text, "results"), entries), 1):
        if not isinstance(given, dict):
            raise FormatError(f"line {line}: result {number} is not an object.")
        entry = _Entry(line, given, f" of result {number}")
        result = entry.result(read_date)
        result.factors = factors.get(result.setting, {})
        has_figures = bool(result.samples or result.summary)
        if failure := entry.failure():
            failed_runs.append(FailedRun(line, failure, [result] if has_figures else []))
        elif has_figures:
            results.append(result)
        else:
            raise FormatError(f"line {line}: result {number} has neither samples, nor n, mean and stddev.")
    merged = pooled(result for result in results if result.samples) + [result for result in results if result.summary]
    stopping = _member(body, "run", "stopping")
    return ParsedFile(
        sorted(merged, key=lambda result: result.line),
        list(_caveats_of_export(body)),
        failed_runs,
        stopping=stopping if stopping in ("until", "screening", "extended") else None,
        known_noise=_Entry(1, body).optional("known_noise", _known_noise) or [],
    )


def _caveats_of_export(body: dict[str, Any]) -> Iterator[Caution]:
    """Yields an exported run's caveats, so that an incomplete or confounded run stays so when read back."""
    caveats = _member(body, "answer", "caveats")
    for each in caveats if isinstance(caveats, list) else ():
        code, message = _member(each, "code"), _member(each, "message")
        if not (isinstance(code, str) and isinstance(message, str) and _CODE.fullmatch(code)):
            continue
        if code in _HIDDEN_DOUBTS or (each.get("is_gap") is True and code != "nothing_compared"):
            text = CONTROL.sub(" ", message[:1000])
            yield Caution(code, text, "That holds for the run that was exported. Its CSV export has the samples alone.")


def _member(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


class _Entry:
    """One JSON object, whose members are checked as they are read, so that a fault can name its line."""

    def __init__(self, line: int, given: dict[str, Any], whose: str = "") -> None:
        self._line = line
        self._given = given
        self._whose = whose

    def result(self, read_date: Optional[_ReadDate]) -> ParsedResult:
        machine, setting, workload, metric, unit = (
            self.optional(key, _name) or "" for key in ("machine", "setting", "workload", "metric", "unit")
        )
        result = ParsedResult(self._line, machine, setting, self.optional("round", _count), workload)
        result.params, result.metric, result.unit = self.optional("params", _params) or {}, metric, unit
        result.better = self.optional("better", _direction) or direction_of(unit)
        result.samples = self.optional("samples", _samples) or []
        result.primary = self.optional("primary", _truth) is not False
        result.last_digit = self.optional("resolution", _not_negative) or None
        if read_date:
            result.date = self.optional("date", lambda given: read_date(_name(given)))
        result.tool_version = self.optional("tool_version", _name)
        return result if result.samples else self._summarised(result)

    def failure(self) -> Optional[str]:
        status = self.optional("status", _name)
        if status in (None, "ok"):
            return None
        problem = self._given.get("problem")
        detail = f": {' '.join(problem.split())[:200].rstrip('.')}" if isinstance(problem, str) and problem else ""
        return f"The status{self._whose} is {status}{detail}.".encode(errors="replace").decode()

    def optional(self, key: str, convert: Callable[[Any], T]) -> Optional[T]:
        given = self._given.get(key)
        try:
            return None if given is None else convert(given)
        except ValueError as error:
            quoted = "" if isinstance(given, (list, dict)) else f" {json.dumps(given)[:_LONGEST_QUOTED]}"
            raise FormatError(f"line {self._line}: the {key}{quoted}{self._whose} {error}") from None

    def _summarised(self, result: ParsedResult) -> ParsedResult:
        n, mean = self.optional("n", _count), self.optional("mean", _number)
        stddev = self.optional("stddev", _not_negative)
        if mean is None:
            return result
        if n in (None, 1) and not stddev:
            return replace(result, samples=[mean])
        if n is None or n < 2 or stddev is None:
            raise FormatError(f"line {self._line}: the summary{self._whose} needs n of 2 or more, and a stddev.")
        return replace(result, summary=ParsedSummary(n, mean, stddev))


# Each function below raises ValueError with a message that continues a sentence such as "The unit 3 …".


def _name(given: Any) -> str:
    if isinstance(given, bool) or not isinstance(given, (str, int)):
        raise ValueError("is not text.")
    if any("\ud800" <= each <= "\udfff" for each in str(given)):
        raise ValueError("holds half of a surrogate pair.")
    return check_name(str(given))


def _is_number(given: Any) -> bool:
    return not isinstance(given, bool) and isinstance(given, (int, float)) and abs(given) < 1e308


def _number(given: Any) -> float:
    if not _is_number(given):
        raise ValueError("is not a finite number.")
    return float(given)


def _not_negative(given: Any) -> float:
    if _number(given) < 0:
        raise ValueError("is negative.")
    return float(given)


def _count(given: Any) -> int:
    if not _is_number(given) or not 0 <= given < 2**31 or given != math.floor(given):
        raise ValueError("is not a whole number from 0 to 2147483647.")
    return int(given)


def _samples(given: Any) -> list[float]:
    if not isinstance(given, list) or not all(map(_is_number, given)):
        raise ValueError("must be a list of finite numbers, without quotes.")
    return [float(each) for each in given]


def _truth(given: Any) -> bool:
    if not isinstance(given, bool):
        raise ValueError("is neither true nor false.")
    return given


def _direction(given: Any) -> Better:
    if _name(given).casefold() not in _DIRECTIONS:
        raise ValueError("is neither higher nor lower.")
    return _DIRECTIONS[_name(given).casefold()]


def _params(given: Any) -> Params:
    if not isinstance(given, dict) or not all(
        isinstance(each, (str, bool)) or _is_number(each) for each in given.values()
    ):
        raise ValueError("must be an object whose values are text, numbers, true or false.")
    return canonical_params({_name(key): _name(each) if isinstance(each, str) else each for key, each in given.items()})


def _known_noise(given: Any) -> list[dict[str, Any]]:
    if not isinstance(given, list) or not all(isinstance(each, dict) for each in given):
        raise ValueError("must be a list of objects.")
    if not all(_is_number(each.get("deviation")) and each["deviation"] > 0 for each in given):
        raise ValueError("needs a deviation above 0 in each entry.")
    return [
        {key: _name(each.get(key, "")) for key in ("machine", "workload", "metric")}
        | {"params": _params(each.get("params", {})), "deviation": float(each["deviation"])}
        for each in given
    ]


def _factors(given: Any) -> dict[str, dict[str, str]]:
    if not isinstance(given, dict) or not all(isinstance(levels, dict) for levels in given.values()):
        raise ValueError('must be given by setting, as in {"off": {"pti": "off"}}.')
    return {
        _name(setting): {_name(factor): _level(level) for factor, level in levels.items()}
        for setting, levels in given.items()
    }


def _level(given: Any) -> str:
    if not isinstance(given, str) or given.casefold() not in ("on", "off"):
        raise ValueError("must have on or off as every level.")
    return given.casefold()
