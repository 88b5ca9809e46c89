"""Gathers the runs of one file, good and failed, into what the file is read as."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Optional

from mitigauge_core.formats.parsed import FailedRun, ParsedFile, ParsedResult, ParsedSummary
from mitigauge_core.formats.parsing.figures import Figure, measured, parsed_log, told_apart
from mitigauge_core.protocol import Caution

CUT_OFF = "The report is missing or cut off."

# A label is something like a host, which may differ between two settings that are still to be compared.
# It becomes a parameter only if it differs within one file.
Labels = Mapping[str, Optional[str]]


class Readings:
    def __init__(self, tool: str) -> None:
        self._tool = tool
        self._runs: list[tuple[ParsedResult, Labels]] = []
        self._failed_runs: list[FailedRun] = []
        self._cautions: dict[str, Caution] = {}

    def add(
        self, line: int, results: Sequence[ParsedResult], failure: Optional[str] = None, labels: Optional[Labels] = None
    ) -> None:
        """Adds the results of one run. If the run failed, they are kept only as what it printed."""
        if failure is None and not any(each.primary and _is_above_zero(each) for each in results):
            failure = "The run measured nothing."
        if failure:
            self._failed_runs.append(FailedRun(line, failure, list(results)))
        else:
            self._runs += [(result, labels or {}) for result in results]

    def fail(self, line: int, cause: str) -> None:
        self.add(line, [], cause)

    def caution(self, code: str, message: str, advice: str) -> None:
        """Adds a caution, unless there is already one with this code."""
        self._cautions.setdefault(code, Caution(code, message, advice))

    def parsed(self) -> ParsedFile:
        results = [result for result, _ in self._runs]
        for name in dict.fromkeys(name for _, labels in self._runs for name in labels):
            results = told_apart([(result, run[1].get(name)) for result, run in zip(results, self._runs)], name)
        file = parsed_log(self._tool, results, self._failed_runs, self._cautions.values())
        # A counter that stayed at zero gives no ratio.
        return replace(file, results=[each for each in file.results if _is_above_zero(each)])


def summarised(result: ParsedResult, n: Optional[int], stddev: Optional[float]) -> ParsedResult:
    """Turns a result's one sample into the mean of n samples, provided that n and the deviation are known."""
    if n is None or n < 2 or stddev is None:
        return result
    return replace(result, samples=[], summary=ParsedSummary(n, result.samples[0], stddev))


def sampled(run: ParsedResult, metric: str, unit: str, figures: Sequence[Figure], primary: bool = True) -> ParsedResult:
    """Makes a result with each figure as a sample, and with the run's workload and parameters."""
    finest = min(filter(None, (figure.last_digit for figure in figures)), default=None)
    result = measured(run, metric, unit, Figure(Decimal(0), finest), primary)
    return replace(result, samples=[float(figure.value) for figure in figures])


def scaled(figure: Figure, factor: "int | Decimal") -> Figure:
    return Figure(figure.value * factor, figure.last_digit * factor if figure.last_digit else None)


def _is_above_zero(result: ParsedResult) -> bool:
    return result.summary.mean > 0 if result.summary else any(sample > 0 for sample in result.samples)
