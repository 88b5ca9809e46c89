"""Reads a custom command's figures: by a known format, by a pattern, or off the clock."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any, Optional, cast

from mitigauge_agent.host.definitions import DefinitionError, as_record
from mitigauge_agent.workloads.bench import Timing
from mitigauge_agent.workloads.custom.patterns import Searcher
from mitigauge_agent.workloads.reported import require_success
from mitigauge_core.control_characters import has_controls
from mitigauge_core.errors import WorkloadError, unknown_name
from mitigauge_core.formats.format import Format
from mitigauge_core.formats.parsed import ParsedResult
from mitigauge_core.formats.parsing.numerals import Numerals, last_digit
from mitigauge_core.formats.units import direction_of
from mitigauge_core.protocol import Better, Caution, Measurement

# The backend reads these formats, and the agent cannot.
_IMPORT_ONLY = ("plain-csv", "wide-csv", "ministat-input", "ministat-output")
_CLOCK_RESOLUTION = 1e-5
# Starting the shell counts too. That takes up to 10 ms, and pays for mitigations more than most work does.
_SHORTEST_WALL_SECONDS = 1.0
_TOO_SHORT = Caution(
    "short_samples",
    "The command took less than a second, so starting it is a real part of its wall time.",
    "Give it more work, or have it print its own time and read that with a pattern.",
)


@dataclass(frozen=True)
class _Metric:
    pattern: Optional[str] = None
    wall_time: bool = False
    unit: str = ""
    better: Optional[str] = None
    primary: Optional[bool] = None


class Reader:
    """Reads figures from a command's runs. With neither a format nor a metric, it reads the wall time."""

    def __init__(self, format_name: str | None, metrics: dict[str, Any]) -> None:
        self._format = _format_named(format_name) if format_name else None
        given = metrics or ({} if format_name else {"time": {"wall_time": True}})
        self._metrics = {
            name: _checked(as_record(_Metric, table, f"[metrics.{name}]"), name, position == 0 and not format_name)
            for position, (name, table) in enumerate(given.items())
        }

    @property
    def reads_only_the_clock(self) -> bool:
        return self._format is None and all(metric.wall_time for metric in self._metrics.values())

    def read(self, runs: list[Timing], searcher: Searcher) -> list[Measurement]:
        """Reads each run's figures, and pools their samples. Every run must print the same figures."""
        first, *others = (self._read_one(run, searcher) for run in runs)
        for other in others:
            if other.keys() != first.keys():
                raise WorkloadError("One run of the command printed other figures than the next.")
            first = {key: replace(each, samples=each.samples + other[key].samples) for key, each in first.items()}
        return list(first.values())

    def cautions(self, runs: list[Timing]) -> list[Caution]:
        found = {each.code: each for run in runs if self._format for each in self._format.parse(run.output).cautions}
        by_clock = any(metric.wall_time for metric in self._metrics.values())
        too_short = by_clock and min(run.real for run in runs) < _SHORTEST_WALL_SECONDS
        return [*found.values(), *([_TOO_SHORT] if too_short else [])]

    def _read_one(self, run: Timing, searcher: Searcher) -> dict[str, Measurement]:
        own = [_by_definition(name, metric, run, searcher) for name, metric in self._metrics.items()]
        found: dict[str, Measurement] = {}
        for each in [*(_by_format(self._format, run.output) if self._format else []), *own]:
            key = repr((each.metric, sorted(each.params.items())))
            earlier = found.setdefault(key, replace(each, samples=[]))
            if (earlier.unit, earlier.better) != (each.unit, each.better):
                raise WorkloadError(f"Two different figures are called {each.metric}.")
            earlier.samples.extend(each.samples)
        return found


def _format_named(name: str) -> Format:
    from mitigauge_core.formats.registry import TOOL_FORMATS  # only here: the idle agent stays small

    known = {each.name: each for each in TOOL_FORMATS}
    if name.lower() in _IMPORT_ONLY:
        raise DefinitionError(
            f"the format {name.lower()} is only for importing files. Give each figure a [metrics.NAME] table with a "
            'pattern, or set format = "plain-json" and print a list such as '
            '[{"metric": "latency", "unit": "ms", "samples": [1.5]}]'
        )
    if name.lower() not in known:
        raise DefinitionError(unknown_name("format", name, known).rstrip("."))
    return known[name.lower()]


def _checked(metric: _Metric, name: str, primary_by_default: bool) -> _Metric:
    where = f"[metrics.{name}]"
    if not name.strip() or has_controls(name + metric.unit):
        raise DefinitionError("a metric's name and unit must be plain text")
    if metric.wall_time == (metric.pattern is not None):
        raise DefinitionError(f"{where} needs either a pattern or wall_time = true")
    if metric.wall_time and (metric.unit not in ("", "s") or metric.better not in (None, "lower")):
        raise DefinitionError(f"{where} is wall time, which is in s, and better lower")
    try:
        groups = 1 if metric.pattern is None else re.compile(metric.pattern).groups
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        raise DefinitionError(f"the pattern in {where} is no regular expression: {error}") from None
    if groups != 1:
        raise DefinitionError(f"the pattern in {where} needs one pair of parentheses, around the number")
    unit = "s" if metric.wall_time else metric.unit
    better = metric.better.lower() if metric.better else direction_of(unit)
    if better not in ("higher", "lower"):
        raise DefinitionError(f'{where} needs better = "higher" or "lower", or a unit that tells, such as ms or 1/s')
    primary = primary_by_default if metric.primary is None else metric.primary
    return replace(metric, unit=unit, better=better, primary=primary)


def _by_definition(name: str, metric: _Metric, run: Timing, searcher: Searcher) -> Measurement:
    figure = Measurement(name, metric.unit, cast(Better, metric.better), [], primary=bool(metric.primary))
    if metric.pattern is None:
        return replace(figure, samples=[run.real], resolution=_CLOCK_RESOLUTION)
    texts = searcher.matches(name, metric.pattern, run.output)
    if not texts:
        raise WorkloadError(f"The output has nothing that matches the pattern of {name}: {metric.pattern}")
    numerals = Numerals(lambda: texts, point_by_default=True)
    samples = []
    for text in texts:
        try:
            samples.append(numerals.number(text))
        except ValueError as error:
            raise WorkloadError(
                f"The pattern of {name} matched {text!r:.60}, which {str(error).partition('. ')[0]}."
            ) from None
    steps = [step for step in map(last_digit, texts, samples) if step]
    return replace(figure, samples=samples, resolution=min(steps, default=None))


def _by_format(known: Format, output: str) -> list[Measurement]:
    parsed = require_success(known.parse(output))
    if not parsed.results:
        raise WorkloadError(f"The output holds no figure in the format {known.name}.")
    several = len({each.workload for each in parsed.results}) > 1
    return [_measurement(each, several) for each in parsed.results]


def _measurement(result: ParsedResult, name_workload: bool) -> Measurement:
    better = result.better or direction_of(result.unit)
    if better is None:
        raise WorkloadError(f"The output does not say whether {result.metric or 'its figure'} is better high or low.")
    names = {"case": result.workload if name_workload else "", "variant": result.setting}
    params = {**{key: name for key, name in names.items() if name}, **result.params}
    samples = result.samples or ([result.summary.mean] if result.summary else [])
    return Measurement(
        result.metric or "value", result.unit, better, samples, params, result.primary, resolution=result.last_digit
    )
