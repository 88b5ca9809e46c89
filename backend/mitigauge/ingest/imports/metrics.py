"""Gives each metric of a study one unit and one better direction."""

import re

from mitigauge.ingest.imports.placement import DEFAULT_METRIC
from mitigauge_core.formats.parsed import ParsedResult, ParsedSummary
from mitigauge_core.formats.units import direction_of, normalise
from mitigauge_core.protocol import Better, Caution

_DURATIONS = {"time", "runtime", "latency", "duration", "elapsed", "real", "wall", "user", "sys", "times"}
# Between the words of latencyMs, p99Ms and HTTPLatency, but not inside CPUs.
_CAMEL_JOINT = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ADVICE = (
    "If that is wrong, the ratios are upside down. "
    "Give --better or --unit, or have a column or a manifest's layout say so."
)


class Metrics:
    def __init__(self) -> None:
        self._units: dict[tuple[str, str, str], str] = {}
        self._directions: dict[tuple[str, str], Better] = {}
        self.cautions: list[Caution] = []

    def admit(self, result: ParsedResult) -> None:
        """Converts the result, in place, to the first compatible unit in which its metric was seen."""
        if result.better:
            self._directions.setdefault((result.workload, result.metric), result.better)
        base, size = normalise(result.unit)
        unit = self._units.setdefault((result.workload, result.metric, base), result.unit)
        if unit != result.unit:
            _convert(result, unit, size / normalise(unit)[1])

    def direction(self, result: ParsedResult, file_name: str) -> Better:
        """Gives the result's direction, or else that of its metric's other results, or else guesses and warns."""
        key = (result.workload, result.metric)
        if key not in self._directions:
            self._directions[key] = guess = _suggested_by(
                file_name if result.metric == DEFAULT_METRIC else result.metric
            )
            message = f"Nothing says which way is better for {' '.join(key)}, so {guess} is taken to be."
            self.cautions.append(Caution("assumed_direction", message, _ADVICE))
        return result.better or self._directions[key]


def _convert(result: ParsedResult, unit: str, factor: float) -> None:
    result.unit = unit
    result.samples = [sample * factor for sample in result.samples]
    result.last_digit = result.last_digit * factor if result.last_digit else None
    if summary := result.summary:
        result.summary = ParsedSummary(summary.n, summary.mean * factor, summary.stddev * factor)


def _suggested_by(metric: str) -> Better:
    words = re.findall(r"[^\W_]+", _CAMEL_JOINT.sub(" ", metric).casefold())
    if words and direction_of(words[-1]) == "higher":  # realTps is a rate, though real is a time
        return "higher"
    takes_time = any(word in _DURATIONS or direction_of(word) == "lower" for word in words)
    return direction_of(" ".join(words)) or direction_of(metric) or ("lower" if takes_time else "higher")
