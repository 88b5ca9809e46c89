"""Gathers observations into series, and sets aside the samples that cannot or should not count."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from mitigauge.stats.facts import Trials
from mitigauge.stats.model import Observation, Summary
from mitigauge_core.formats.units import conversion
from mitigauge_core.protocol import Better

# No measurement lies outside these limits, and inside them no ratio or square overflows.
SMALLEST_SAMPLE = 1e-100
LARGEST_SAMPLE = 1e100
_LARGEST_COUNT = 10**12
_LARGEST_RELATIVE_DEVIATION = 1e6


@dataclass(eq=False, slots=True)
class Result:
    """Holds one series' values in one trial, converted to the unit in which they are compared."""

    setting: str
    round: int | None
    observations: list[Observation]
    samples: list[float]
    summaries: list[Summary]
    resolution: float = 0.0
    # The finest place to which a value was written. It is infinite if that is not known.
    last_digit: float = math.inf
    invalid: int = 0
    # The samples of a throughput that were zero.
    stalls: int = 0
    skipped: int = 0


@dataclass(eq=False, slots=True)
class Series:
    """Holds the results of one case under one setting."""

    setting: str
    results: list[Result]
    # The results that have a value left.
    usable: list[Result]
    # Observations in another unit or direction than the reference.
    unlike: list[Observation]
    # The results with a stall, and those with an invalid sample.
    stalled: tuple[Result, ...] = ()
    spoilt: tuple[Result, ...] = ()


def read_series(observations: Sequence[Observation], reference: Observation, skip_first: int) -> Series:
    """Gathers the observations of one series into one result for each round, in the reference's unit."""
    by_round: dict[int | None, Result] = {}
    unlike = []
    for observation in observations:
        is_alike = observation.unit == reference.unit and observation.better == reference.better
        if (factor := 1.0 if is_alike else _conversion(observation, reference)) is None:
            unlike.append(observation)
            continue
        if (result := by_round.get(observation.round)) is None:
            result = by_round[observation.round] = Result(observation.setting, observation.round, [], [], [])
        _add(result, observation, factor)
    results = list(by_round.values())
    if len(results) > 1:
        results.sort(key=lambda each: -math.inf if each.round is None else each.round)
    if not skip_first and _all_count(results):
        return Series(observations[0].setting, results, results, unlike)
    for result in results:
        _set_aside(result, skip_first, reference.better)
    usable = [result for result in results if result.samples or result.summaries]
    stalled = tuple(result for result in results if result.stalls)
    if stalled:
        _count_stalls(results, usable)
    spoilt = tuple(result for result in results if result.invalid)
    return Series(observations[0].setting, results, usable, unlike, stalled, spoilt)


def count_values(results: Iterable[Result]) -> int:
    count = 0
    for result in results:
        count += len(result.samples) + len(result.summaries)
    return count


def trials_of(results: Iterable[Result]) -> Trials:
    return tuple(dict.fromkeys((result.setting, result.round) for result in results))


def _conversion(observation: Observation, reference: Observation) -> float | None:
    """Returns the multiplier that converts to the reference's unit, or None if unit or direction do not fit."""
    if observation.better != reference.better:
        return None
    return conversion(observation.unit, reference.unit)


def _add(result: Result, observation: Observation, factor: float) -> None:
    result.observations.append(observation)
    if len(samples := observation.samples):
        result.samples.extend(samples if factor == 1 else [each * factor for each in samples])
    elif (summary := observation.summary) is not None:
        result.summaries.append(Summary(summary.n, summary.mean * factor, summary.stddev * factor))
    if (step := observation.resolution) and 0 < step <= LARGEST_SAMPLE:
        result.resolution = max(result.resolution, step * factor)
    if (digit := observation.last_digit) and 0 < digit <= LARGEST_SAMPLE and digit * factor < result.last_digit:
        result.last_digit = digit * factor


def _all_count(results: Sequence[Result]) -> bool:
    """Says whether every result is plainly made of samples that all count, as in most series."""
    for result in results:
        samples = result.samples
        # The sum is quicker than the maximum, and it notices NaN too.
        if result.summaries or not (samples and min(samples) >= SMALLEST_SAMPLE and sum(samples) <= LARGEST_SAMPLE):
            return False
    return True


def counted_samples(samples: Sequence[float], skip_first: int, better: Better) -> list[float]:
    """Returns the samples that count. A throughput of zero does, as a stall, but a duration of zero does not."""
    kept = samples[_skipped(samples, skip_first) :]
    return [each for each in kept if SMALLEST_SAMPLE <= each <= LARGEST_SAMPLE or (each == 0 and better == "higher")]


def _skipped(samples: Sequence[float], skip_first: int) -> int:
    # The last sample stays, so that an option meant for one workload does not wipe out another's lone samples.
    return min(skip_first, max(len(samples) - 1, 0))


def _set_aside(result: Result, skip_first: int, better: Better) -> None:
    """Removes the result's skipped, stalled and invalid values, and counts each kind."""
    result.skipped = _skipped(result.samples, skip_first)
    offered = len(result.samples) - result.skipped + len(result.summaries)
    counted = counted_samples(result.samples, skip_first, better)
    result.stalls = counted.count(0)
    result.samples = list(filter(None, counted)) if result.stalls else counted
    result.stalls += sum(each.mean == 0 and better == "higher" for each in result.summaries)
    result.summaries = [summary for summary in result.summaries if _is_usable(summary)]
    result.invalid = offered - len(result.samples) - len(result.summaries) - result.stalls


def _count_stalls(results: Sequence[Result], usable: Sequence[Result]) -> None:
    """Lowers the other values until their mean is that of all values, stalls included, as zero has no logarithm."""
    working_trials = len(usable) / sum(bool(each.stalls or each.samples or each.summaries) for each in results)
    for result in usable:
        working = len(result.samples) + sum(each.n for each in result.summaries)
        share = working_trials * working / (working + result.stalls)
        result.samples = [each * share for each in result.samples]
        result.summaries = [
            replace(each, mean=each.mean * share, stddev=each.stddev * share) for each in result.summaries
        ]


def _is_usable(summary: Summary) -> bool:
    return (
        1 <= summary.n <= _LARGEST_COUNT
        and SMALLEST_SAMPLE <= summary.mean <= LARGEST_SAMPLE
        and 0 <= summary.stddev <= summary.mean * _LARGEST_RELATIVE_DEVIATION
    )
