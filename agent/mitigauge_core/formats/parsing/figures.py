"""Holds a number from a log in its metric's unit, and makes results of such numbers."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Optional, Union

from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsed import FailedRun, ParsedFile, ParsedResult
from mitigauge_core.formats.parsing.repeats import pooled
from mitigauge_core.formats.units import direction_of
from mitigauge_core.protocol import Caution

_LONGEST_LABEL = 80


@dataclass(frozen=True)
class Figure:
    """A number and the place of its last printed digit. It is decimal, so that 0.000000097 s is exactly 97 ns."""

    value: Decimal
    # None for a figure that was computed, not printed.
    last_digit: Optional[Decimal] = None

    @classmethod
    def read(cls, text: str, factor: Union[int, Decimal] = 1) -> "Figure":
        number = Decimal(text.replace(",", "."))
        return cls(number * factor, Decimal(1).scaleb(int(number.as_tuple().exponent)) * factor)

    def __add__(self, other: "Figure") -> "Figure":
        return Figure(self.value + other.value, max(filter(None, (self.last_digit, other.last_digit)), default=None))


def measured(run: ParsedResult, metric: str, unit: str, figure: Figure, primary: bool = True) -> ParsedResult:
    """Makes a result of one sample, with the run's workload and parameters. The unit must tell which way is better."""
    return replace(
        run,
        metric=metric,
        unit=unit,
        better=direction_of(unit),
        samples=[float(figure.value)],
        last_digit=float(figure.last_digit) if figure.last_digit else None,
        primary=primary,
    )


def told_apart(labelled: list[tuple[ParsedResult, Optional[str]]], parameter: str) -> list[ParsedResult]:
    """Makes a label, such as a command, a parameter only where runs with different ones would otherwise be pooled.

    A label that is the same throughout a file may still differ between settings, as a program's path does.
    """
    labels: dict[str, set[str]] = {}
    for result, label in labelled:
        labels.setdefault(_case(result), set()).update([label] if label else [])
    return [
        replace(result, params={**result.params, parameter: shortened(label)})
        if label and len(labels[_case(result)]) > 1
        else result
        for result, label in labelled
    ]


def shortened(label: str) -> str:
    """Cuts a long label short. It then ends in a digest, so that different labels stay different."""
    if len(label) <= _LONGEST_LABEL:
        return label
    digest = hashlib.sha256(label.encode(errors="replace")).hexdigest()[:8]
    return f"{label[: _LONGEST_LABEL - 10]}… {digest}"


def parsed_log(
    tool: str, runs: Iterable[ParsedResult], failed_runs: list[FailedRun], cautions: Iterable[Caution] = ()
) -> ParsedFile:
    """Pools a log's runs into what the file is read as. Raises FormatError if there is no run at all."""
    results = pooled(runs)
    if not results and not failed_runs:
        raise FormatError(f"line 1: no report of {tool} follows.")
    return ParsedFile(results, list(dict.fromkeys(cautions)), failed_runs)


def _case(result: ParsedResult) -> str:
    return repr((result.workload, result.params))
