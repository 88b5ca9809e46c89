"""Completes each result's names from its file's path, the manifest and the defaults."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from mitigauge.base.dates import why_impossible
from mitigauge.ingest.imports import limits
from mitigauge.ingest.imports.choices import Choices
from mitigauge.ingest.imports.layouts import COUNTERS, FACTOR, RESERVED, Match
from mitigauge.ingest.imports.manifests import Manifest
from mitigauge.ingest.readers.plain_csv import DIRECTIONS, LEVELS
from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsed import ParsedResult
from mitigauge_core.formats.units import direction_of
from mitigauge_core.formats.values import canonical_params
from mitigauge_core.protocol import Better

_DEFAULT_WORKLOAD = "benchmark"
DEFAULT_METRIC = "value"
_NAMES = ("machine", "setting", "workload", "metric")


def spell_levels(factors: Mapping[str, str]) -> str:
    return "-".join(f"{name}-{level}" for name, level in factors.items())


def with_default_names(result: ParsedResult) -> ParsedResult:
    return replace(result, workload=result.workload or _DEFAULT_WORKLOAD, metric=result.metric or DEFAULT_METRIC)


class Placer:
    def __init__(self, manifest: Manifest, machine: str, choices: Choices) -> None:
        self._manifest = manifest
        self._choices = choices
        self._machine = machine
        self._date = manifest.measured_at()
        # So that two layouts which spell the same levels differently still mean one setting.
        self._by_levels: dict[frozenset[tuple[str, str]], str] = {}

    def place(self, results: Sequence[ParsedResult], match: Match | None, stem: str) -> list[ParsedResult]:
        given = {name: self._renamed(name, value) for name, value in (match.values if match else {}).items()}
        factors = {
            name.removeprefix(FACTOR): _level(name.removeprefix(FACTOR), given.pop(name))
            for name in list(given)
            if name.startswith(FACTOR)
        }
        if match and factors and "setting" not in given:
            name = self._renamed("setting", match.factor_folder or spell_levels(factors))
            given["setting"] = self._by_levels.setdefault(frozenset(factors.items()), name)
        for kind in ("machine", "setting", "round"):
            own = list(dict.fromkeys(getattr(result, kind) for result in results))
            if kind in given and len(own) > 1:
                raise FormatError(
                    f"names several {kind}s itself, such as {own[0]!r} and {own[1]!r}, "
                    f"so its layout cannot give it one. Put * in the place of the {kind}."
                )
        if "workload" in given and len({result.workload for result in results}) > 1:
            name = "workload" if any("test" in result.params for result in results) else "test"
            results = [replace(result, params={**result.params, name: result.workload}) for result in results]
        for name in given.keys() - set(RESERVED):
            _check_overriding(results, name)
        return [self._placed(result, dict(given), factors, stem) for result in results]

    def setting_in(self, match: Match | None) -> str | None:
        """Returns the setting that a path names outright, if any."""
        return self._renamed("setting", match.values["setting"]) if match and "setting" in match.values else None

    def _placed(self, result: ParsedResult, given: dict[str, str], factors: dict[str, str], stem: str) -> ParsedResult:
        defaults = {"machine": self._machine, "setting": stem, "workload": _DEFAULT_WORKLOAD}
        names = {
            kind: given.pop(kind, "") or self._renamed(kind, getattr(result, kind) or default)
            for kind, default in defaults.items()
        }
        # Where the file names its metrics, a placeholder of that name stays a parameter like any other.
        metric = self._renamed("metric", result.metric) or given.pop("metric", DEFAULT_METRIC)
        given_unit, better = given.pop("unit", ""), _direction(given.pop("better", None))
        unit = result.unit or given_unit or self._choices.unit or ""
        params = result.params | {name: value for name, value in given.items() if name not in COUNTERS}
        described = self._manifest.settings.get(names["setting"])
        placed = replace(
            result,
            machine=names["machine"],
            setting=names["setting"],
            workload=names["workload"],
            metric=metric,
            unit=unit,
            better=better or result.better or direction_of(unit) or self._choices.better,
            round=int(given["round"]) if "round" in given else result.round,
            params=canonical_params(params),
            factors={**result.factors, **factors, **(described.factors if described else {})},
            date=result.date or self._date,
        )
        _check_names(placed)
        if placed.date and (fault := why_impossible(placed.date)):
            raise FormatError(f"line {result.line}: {fault}.")
        return placed

    def _renamed(self, kind: str, name: str) -> str:
        return self._manifest.rename.get(kind, {}).get(name, name)


def _check_overriding(results: Sequence[ParsedResult], name: str) -> None:
    """Refuses a placeholder that would override a parameter in which the file's results differ."""
    values: dict[str, str] = {}
    for result in (each for each in results if name in each.params):
        own = str(result.params[name])
        rest = repr((result.machine, result.setting, result.workload, result.metric, {**result.params, name: ""}))
        if values.setdefault(rest, own) != own:
            raise FormatError(
                f"line {result.line}: its results differ in {name}, such as {values[rest]!r} and {own!r}, "
                "so a layout that gives it one would pool them. Give the placeholder another name."
            )


def _level(factor: str, spelled: str) -> str:
    """Reads a factor's level from a path. It may be spelled as on and off, as pti and nopti, or as pti=on."""
    rest = re.sub(rf"[-_=]?{re.escape(factor)}[-_=]?", "", spelled.casefold())
    level = {"": "on", "with": "on", "without": "off", **LEVELS}.get(rest)
    if level is None:
        raise FormatError(
            f"its path gives {spelled!r} for the factor {factor}, which is neither on nor off. "
            f'Restrict the placeholder, or say which it is under [rename."{FACTOR}{factor}"] in a manifest.'
        )
    return level


def _direction(spelled: str | None) -> Better | None:
    if spelled is not None and spelled.casefold() not in DIRECTIONS:
        raise FormatError(f"its layout gives {spelled!r} for better, which must be higher or lower.")
    return DIRECTIONS.get((spelled or "").casefold())


def _check_names(result: ParsedResult) -> None:
    for kind in _NAMES:
        name = getattr(result, kind)
        if len(name) > limits.MAX_NAME_LENGTH or not name.strip():
            raise FormatError(f"line {result.line}: a {kind}'s name has 1 to {limits.MAX_NAME_LENGTH} characters.")
    if len(result.unit) > limits.MAX_NAME_LENGTH:
        raise FormatError(f"line {result.line}: a unit has at most {limits.MAX_NAME_LENGTH} characters.")
