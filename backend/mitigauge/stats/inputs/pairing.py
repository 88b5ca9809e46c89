"""Decides what is compared with what, and which trials take part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from operator import attrgetter

from mitigauge.stats.facts import Leftover, LeftoverCause
from mitigauge.stats.inputs.cold_starts import shared_lags
from mitigauge.stats.inputs.packed import outlines_of, positions_by
from mitigauge.stats.inputs.series import Result, Series, read_series
from mitigauge.stats.model import Noise, Observation
from mitigauge_core.protocol import Better


@dataclass(frozen=True, eq=False)
class Pair:
    """Holds the two sides of one comparison."""

    # An observation that names the case, in the unit and direction in which it is compared.
    reference: Observation
    baseline: Series
    setting: Series
    # The results that take part. If paired, the two lists match round for round.
    baseline_results: list[Result]
    setting_results: list[Result]
    paired: bool
    # In a screening, the noise of all of the case's trials.
    pooled_noise: Noise | None = None
    # Whether any sample of a throughput was zero.
    stalled: bool = False
    # Whether the test would run on values that a stall is missing from, so that its interval would be too narrow.
    stalls_hide_noise: bool = False
    # How cold each side's first samples were, if they were set aside for that.
    cold_lags: dict[str, float] | None = None

    @property
    def single_trial(self) -> bool:
        return min(len(self.baseline_results), len(self.setting_results)) == 1 and self.pooled_noise is None

    @property
    def results(self) -> list[Result]:
        return self.baseline_results + self.setting_results


def find_pairs(
    observations: Sequence[Observation], baseline: str, skip_first: int | None, counts_trials: bool
) -> Iterator[Pair | Leftover]:
    """Pairs each setting with the baseline, case by case, and yields a leftover for what gives no comparison.

    Each case is expected under every setting that its machine should have. `counts_trials` is the method's. With no
    `skip_first`, a method that counts trials goes without a cold first sample that both sides share.
    """
    settings: dict[str, dict[str, None]] = {}
    for machine, setting in dict.fromkeys(map(attrgetter("machine", "setting"), outlines_of(observations))):
        settings.setdefault(machine, {baseline: None})[setting] = None
    # A machine with only some of another's settings lacks the rest. One with settings of its own had another plan.
    plans = {frozenset(own): own for own in settings.values()}
    expected = {
        plan: dict.fromkeys(name for other in plans if plan <= other for name in plans[other]) for plan in plans
    }
    settings = {machine: expected[frozenset(own)] for machine, own in settings.items()}

    for by_setting in group_by_case(observations):
        reference = (by_setting.get(baseline) or next(iter(by_setting.values())))[0]
        absent = [name for name in settings[reference.machine] if name not in by_setting]
        yield from (_leftover("no_result", reference, name) for name in absent)
        if baseline in absent:
            continue
        series = {name: read_series(members, reference, skip_first or 0) for name, members in by_setting.items()}
        cold = _shared_cold_starts(series, baseline, reference.better) if skip_first is None and counts_trials else {}
        warm = {name: read_series(by_setting[name], reference, 1) for name in (baseline, *cold)} if cold else {}
        for each in series.values():
            yield from _unusable(each, reference)
            if each.setting != baseline and each.usable and series[baseline].usable:
                lags = cold.get(each.setting)
                sides = warm if lags else series
                pair = _pair(reference, sides[baseline], sides[each.setting], counts_trials)
                yield replace(pair, cold_lags=lags) if lags else pair
                yield from _without_newest_date(pair)


def _shared_cold_starts(series: dict[str, Series], baseline: str, better: Better) -> dict[str, dict[str, float]]:
    """Returns the lags of both sides, for each setting that shares a cold first sample with the baseline."""
    usable = [each for each in series.values() if each.usable]
    # All settings together tell the scatter better than two do.
    of_all = shared_lags(usable, better) if len(usable) > 2 else None
    found = {}
    for name in (each.setting for each in usable if each.setting != baseline and series[baseline].usable):
        if lags := of_all or shared_lags([series[baseline], series[name]], better):
            found[name] = {baseline: lags[baseline], name: lags[name]}
    return found


def group_by_case(observations: Sequence[Observation]) -> Iterator[dict[str, list[Observation]]]:
    """Yields each case's observations by setting.

    Machines, workloads, parameters, metrics and settings each keep the order of their first appearance.
    """
    tree: dict[str, dict[str, dict[str, dict[str, dict[str, Sequence[int]]]]]] = {}
    setting_order: dict[str, int] = {}
    series = positions_by(observations, "machine", "workload", "params_key", "metric", "setting")
    for (machine, workload, params, metric, setting), positions in series.items():
        by_params = tree.setdefault(machine, {}).setdefault(workload, {})
        by_params.setdefault(params, {}).setdefault(metric, {})[setting] = positions
        setting_order.setdefault(setting, len(setting_order))
    for workloads in tree.values():
        for by_params in workloads.values():
            for metrics in by_params.values():
                for by_setting in metrics.values():
                    names = sorted(by_setting, key=setting_order.__getitem__)
                    yield {name: [observations[position] for position in by_setting[name]] for name in names}


def _leftover(
    cause: LeftoverCause, case: Observation, setting: str, *scales: tuple[str, Better], is_compared: bool = False
) -> Leftover:
    return Leftover(
        **case.case_fields(), cause=cause, setting=setting, primary=case.primary, scales=scales, is_compared=is_compared
    )


def _unusable(series: Series, reference: Observation) -> Iterator[Leftover]:
    """Yields a leftover for results in another unit or direction, and for a series with no usable sample."""
    for scale in dict.fromkeys((each.unit, each.better) for each in series.unlike):
        scales = (scale, (reference.unit, reference.better))
        yield _leftover("differing_unit", reference, series.setting, *scales, is_compared=bool(series.usable))
    if series.results and not series.usable:
        stalled = all(result.stalls and not result.invalid for result in series.results)
        yield _leftover("only_zeros" if stalled else "no_usable_sample", reference, series.setting)


def _without_newest_date(pair: Pair) -> Iterator[Leftover]:
    """Yields a leftover for a side that lacks an import's newest date, since older dates must not speak for it."""
    if pair.reference.occasion is None:
        return
    newest = max(days_of(pair.baseline.results + pair.setting.results))
    usable = {side.setting: days_of(side.usable) for side in (pair.baseline, pair.setting)}
    # A round that ends a day later is no gap, and nor are two sides that were each measured in one go.
    is_apart = newest not in days_of(pair.results) if pair.paired else len(set.intersection(*usable.values())) > 1
    for setting, days in usable.items():
        if is_apart and newest not in days:
            yield replace(_leftover("no_newest_result", pair.reference, setting), day=newest)


def days_of(results: Sequence[Result]) -> set[date]:
    return {each.occasion for result in results for each in result.observations if each.occasion}


def _pair(reference: Observation, baseline: Series, setting: Series, counts_trials: bool) -> Pair:
    """Chooses the trials that take part, and whether they are paired by round."""
    shared = {result.round for result in baseline.usable} & {result.round for result in setting.usable}
    shared.discard(None)
    stalled = [result for result in (*baseline.results, *setting.results) if result.stalls]
    trials = min(len(baseline.usable), len(setting.usable))
    by_sample = trials == 1 or not counts_trials
    hidden = any(by_sample or not (result.samples or result.summaries) for result in stalled)
    # Pairing cancels drift, which is worth a few trials but not most of them.
    paired = len(shared) >= 2 and 2 * len(shared) > trials and counts_trials and not hidden
    first, second = baseline.usable, setting.usable
    if paired and len(shared) < max(len(first), len(second)):
        first = [each for each in first if each.round in shared]
        second = [each for each in second if each.round in shared]
    return Pair(reference, baseline, setting, first, second, paired, stalled=bool(stalled), stalls_hide_noise=hidden)
