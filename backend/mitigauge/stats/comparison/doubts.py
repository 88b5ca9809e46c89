"""Finds the facts about how a comparison's data was gathered and used."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from statistics import fmean, stdev

from mitigauge.stats import facts
from mitigauge.stats.estimators.registry import ESTIMATORS
from mitigauge.stats.inputs.occasions import PAUSE
from mitigauge.stats.inputs.pairing import Pair, days_of
from mitigauge.stats.inputs.series import Result, trials_of
from mitigauge.stats.model import Options
from mitigauge_core.formats.units import direction_of
from mitigauge_core.protocol import Caution

# Sides that take turns have about the same mean round. Sides count as apart beyond this share of all rounds.
_APART = 0.25
_FEWEST_IN_A_BLOCK = 3
# Dates that span more than this are a history, and not one study.
_LONGEST_STUDY = timedelta(days=7)
# Trials that were left out are unlike the others if they lie beyond them by this share, and by so many deviations.
_UNLIKE, _UNLIKE_DEVIATIONS = 0.05, 4


def facts_about(pair: Pair, options: Options, testable: bool, limiting_step: float) -> Iterator[facts.Fact]:
    reference = pair.reference
    yield from _thin_data(pair, options, testable)
    yield from _not_counted_as_given(pair, options)
    if limiting_step:
        yield facts.CoarseTimer(limiting_step, reference.unit)
    if direction_of(reference.unit) not in (None, reference.better):
        yield facts.ContraryUnit(reference.unit, reference.better)
    yield from _times(pair)
    yield from _circumstances(pair)


def _thin_data(pair: Pair, options: Options, testable: bool) -> Iterator[facts.Fact]:
    """Yields a fact if there are too few values, or if samples took the place of trials."""
    if pair.stalls_hide_noise:
        return
    estimator = ESTIMATORS[options.method]
    if not testable:
        yield facts.NoReplicates(estimator.fewest_values, options.method)
    elif pair.single_trial:
        yield facts.SingleTrial(options.aggregate)
    elif not estimator.counts_trials and any(result.summaries or len(result.samples) > 1 for result in pair.results):
        yield facts.PooledTrials(options.method)


def _not_counted_as_given(pair: Pair, options: Options) -> Iterator[facts.Fact]:
    """Yields the facts about stalls, and about samples and trials that were left out."""
    if stalled := pair.baseline.stalled + pair.setting.stalled:
        yield facts.Stalls(sum(result.stalls for result in stalled), trials_of(stalled))
    if spoilt := pair.baseline.spoilt + pair.setting.spoilt:
        yield facts.InvalidSamples(sum(result.invalid for result in spoilt), trials_of(spoilt))
    if pair.cold_lags:
        yield facts.SharedColdSample(pair.cold_lags)
    if options.skip_first and any(result.skipped for result in pair.results):
        some_kept = any(result.skipped < options.skip_first for result in pair.results)
        yield facts.SkippedSamples(options.skip_first, some_kept)
    if len(usable := pair.baseline.usable + pair.setting.usable) > len(pair.results):
        used = set(pair.results)
        unpaired = [result for result in usable if result not in used]
        yield facts.UnpairedTrials(trials_of(unpaired), _are_unlike(unpaired, pair))


def _are_unlike(left_out: Sequence[Result], pair: Pair) -> bool:
    """Says whether the trials that were left out lie far from those of their setting that count."""

    def logs(results: Iterable[Result]) -> list[float]:
        return [math.log(fmean([*each.samples, *(own.mean for own in each.summaries)])) for each in results]

    for side in (pair.baseline_results, pair.setting_results):
        if others := logs(each for each in left_out if each.setting == side[0].setting):
            kept = logs(side)
            distance = abs(fmean(others) - fmean(kept))
            if distance > _UNLIKE and distance > _UNLIKE + _UNLIKE_DEVIATIONS * stdev(kept):  # stdev is slow
                return True
    return False


def _times(pair: Pair) -> Iterator[facts.Fact]:
    """Yields a fact if the comparison pools distant dates, or if one side was measured after the other."""
    sides = (pair.baseline_results, pair.setting_results)
    baseline_days = days_of(sides[0])
    days = sorted(baseline_days & days_of(sides[1])) if baseline_days else []
    if days and days[-1] - days[0] > _LONGEST_STUDY:
        yield facts.SeveralDates(tuple(days))
    # A screening visits most settings once, in stages, and takes its noise from all of them.
    if pair.pooled_noise is not None:
        return
    lag = _lag_by_clock(*sides)
    if not lag and not pair.paired:
        lag = _lag_by_round(*sides)
    if lag:
        names = (pair.baseline.setting, pair.setting.setting)
        yield facts.DifferentTimes(*(names if lag > 0 else reversed(names)))


def _lag_by_round(baseline: Sequence[Result], setting: Sequence[Result]) -> float:
    """Returns how many rounds later the setting was measured, or 0 if the two sides took turns."""
    first = [each.round for each in baseline if each.round is not None]
    second = [each.round for each in setting if each.round is not None] if first else []
    if not first or not second:
        return 0
    lag, span = fmean(second) - fmean(first), max(first + second) - min(first + second)
    return lag if abs(lag) > max(_APART * span, 1) else 0


def _lag_by_clock(baseline: Sequence[Result], setting: Sequence[Result]) -> float:
    """Returns how many seconds later the setting was measured, or 0 if the two sides took turns."""
    first = _times_of(baseline)
    second = _times_of(setting) if first else set()
    if not first or not second or first == second:
        return 0
    lag = fmean(each.timestamp() for each in second) - fmean(each.timestamp() for each in first)
    if max(min(second) - max(first), min(first) - max(second)) >= PAUSE:
        return lag
    # Sides that take turns lie less than a round apart.
    rounds, span = min(len(first), len(second)), (max(first | second) - min(first | second)).total_seconds()
    return lag if rounds >= _FEWEST_IN_A_BLOCK and abs(lag) > span * max(_APART, 1 / (rounds - 1)) else 0


def _times_of(results: Sequence[Result]) -> set[datetime]:
    return {each.measured_at for result in results for each in result.observations if each.measured_at}


def _circumstances(pair: Pair) -> Iterator[facts.Fact]:
    """Yields the facts about circumstances that differed, warnings that came along, and an unobserved host."""
    reported: dict[Caution, list[Result]] = {}
    host_unknown, differ = False, False
    first = pair.results[0].observations[0].circumstances
    for result in pair.results:
        for observation in result.observations:
            host_unknown |= observation.host_unknown
            differ |= observation.circumstances != first
            for caution in observation.cautions:
                reported.setdefault(caution, []).append(result)

    if differ:
        yield from _differing(pair)
    if reported:
        yield facts.Reported({caution: trials_of(results) for caution, results in reported.items()})
    if host_unknown:
        yield facts.HostUnknown()


def _differing(pair: Pair) -> Iterator[facts.Fact]:
    seen: dict[str, dict[str, list[Result]]] = {}
    for result in pair.results:
        for observation in result.observations:
            for name, value in observation.circumstances.items():
                seen.setdefault(name, {}).setdefault(value, []).append(result)
    for name, by_value in seen.items():
        if len(by_value) > 1:
            yield facts.Differing(name, {value: _briefly(results, pair) for value, results in by_value.items()})


def _briefly(results: list[Result], pair: Pair) -> facts.Trials:
    """Lists these trials. If they are a whole side, it gives only that setting, with no rounds."""
    own = set(results)
    for side in (pair.baseline_results, pair.setting_results):
        if len(own) == len(side) and own.issuperset(side):
            return ((side[0].setting, None),)
    return trials_of(results)
