"""Decides what is compared with what, and which trials take part."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from operator import attrgetter

from mitigauge.stats.facts import Leftover, LeftoverCause
from mitigauge.stats.inputs.cold_starts import shared_lags, starts_worst
from mitigauge.stats.inputs.packed import outlines_of, positions_by
from mitigauge.stats.inputs.series import Result, Series, read_series
from mitigauge.stats.model import Noise, Observation
from mitigauge_core.protocol import Better


@dataclass(eq=False, slots=True)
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
    results: list[Result] = field(init=False)
    single_trial: bool = field(init=False)

    def __post_init__(self) -> None:
        self.results = self.baseline_results + self.setting_results
        self.single_trial = self.pooled_noise is None and 1 in (len(self.baseline_results), len(self.setting_results))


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

    finds_cold_starts = skip_first is None and counts_trials
    for by_setting in group_by_case(observations):
        reference = (by_setting.get(baseline) or next(iter(by_setting.values())))[0]
        for name in settings[reference.machine]:
            if name not in by_setting:
                yield _leftover("no_result", reference, name)
        if baseline not in by_setting:
            continue
        series = {name: read_series(members, reference, skip_first or 0) for name, members in by_setting.items()}
        cold = _shared_cold_starts(series, baseline, reference.better) if finds_cold_starts else {}
        warm = {name: read_series(by_setting[name], reference, 1) for name in (baseline, *cold)} if cold else {}
        for each in series.values():
            if each.unlike or not each.usable:
                yield from _unusable(each, reference)
            if each.setting != baseline and each.usable and series[baseline].usable:
                lags = cold.get(each.setting)
                sides = warm if lags else series
                pair = _pair(reference, sides[baseline], sides[each.setting], counts_trials)
                yield replace(pair, cold_lags=lags) if lags else pair
                if reference.occasion:
                    yield from _without_newest_date(pair)


def _shared_cold_starts(series: dict[str, Series], baseline: str, better: Better) -> dict[str, dict[str, float]]:
    """Returns the lags of both sides, for each setting that shares a cold first sample with the baseline."""
    if not starts_worst(series[baseline].results, better):
        return {}
    usable = [each for each in series.values() if each.usable]
    # All settings together tell the scatter better than two do.
    of_all = shared_lags(usable, better) if len(usable) > 2 else None
    found = {}
    for name in (each.setting for each in usable if each.setting != baseline):
        if lags := of_all or shared_lags([series[baseline], series[name]], better):
            found[name] = {baseline: lags[baseline], name: lags[name]}
    return found


def group_by_case(observations: Sequence[Observation]) -> Iterator[dict[str, list[Observation]]]:
    """Yields each case's observations by setting.

    Machines, workloads, parameters, metrics and settings each keep the order of their first appearance.
    """
    tree: dict[str, dict[str, dict[str, dict[str, list[tuple[int, str, Sequence[int]]]]]]]
    tree = defaultdict(lambda: defaultdict(lambda: defaultdict(lambda: defaultdict(list))))
    ranks: dict[str, int] = {}
    series = positions_by(observations, "machine", "workload", "params_key", "metric", "setting")
    for (machine, workload, params, metric, setting), positions in series.items():
        tree[machine][workload][params][metric].append((ranks.setdefault(setting, len(ranks)), setting, positions))
    unpack = observations.__getitem__
    for workloads in tree.values():
        for by_params in workloads.values():
            for metrics in by_params.values():
                for own in metrics.values():
                    yield {setting: list(map(unpack, positions)) for _, setting, positions in sorted(own)}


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
    first, second = baseline.usable, setting.usable
    trials = min(len(first), len(second))
    by_sample = trials == 1 or not counts_trials
    stalled = baseline.stalled + setting.stalled
    hidden = bool(stalled) and (by_sample or not all(result.samples or result.summaries for result in stalled))
    shared = set() if by_sample or hidden else {each.round for each in first} & {each.round for each in second}
    shared.discard(None)
    # Pairing cancels drift, which is worth a few trials but not most of them.
    paired = len(shared) >= 2 and 2 * len(shared) > trials
    if paired and len(shared) < max(len(first), len(second)):
        first = [each for each in first if each.round in shared]
        second = [each for each in second if each.round in shared]
    return Pair(reference, baseline, setting, first, second, paired, stalled=bool(stalled), stalls_hide_noise=hidden)
