"""Compares every setting with the baseline. It estimates a few cases at a time, and then judges all together."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from mitigauge.base.records import columns_of, records_of
from mitigauge.stats.case import Case, CaseKey
from mitigauge.stats.comparison.drafts import Drafts, drafts_of, where_known
from mitigauge.stats.comparison.power import rounds_to_settle
from mitigauge.stats.estimators.base import Estimates
from mitigauge.stats.estimators.registry import ESTIMATORS
from mitigauge.stats.facts import Leftover
from mitigauge.stats.inputs.batch import Batch
from mitigauge.stats.inputs.known_noise import NOTHING_KNOWN, KnownNoise
from mitigauge.stats.inputs.packed import in_portions
from mitigauge.stats.inputs.pairing import Pair, find_pairs, group_by_case
from mitigauge.stats.inputs.series import count_values
from mitigauge.stats.intervals import alpha_of
from mitigauge.stats.model import (
    MAX_ROUNDS,
    Analysis,
    Comparison,
    Noise,
    Observation,
    Options,
    Side,
    Stopping,
)
from mitigauge.stats.moments import Floats

_DEFAULT_OPTIONS = Options()


def compare(
    observations: Sequence[Observation],
    baseline: str,
    options: Options = _DEFAULT_OPTIONS,
    stopping: Stopping = "fixed",
    known: KnownNoise = NOTHING_KNOWN,
) -> Analysis:
    """Compares each setting with the baseline, for every case.

    The comparisons come in order of first appearance of machine, workload, parameters, metric and setting.
    """
    estimator, alpha = ESTIMATORS[options.method], alpha_of(stopping)
    leftovers: list[Leftover] = []
    pairs = _pairs(observations, baseline, options, leftovers)
    if stopping == "screening" and estimator.counts_trials:
        noises = _pooled_noises(observations, options)
        pairs = (replace(pair, pooled_noise=noises.get(pair.reference.case_key, Noise(0, 0))) for pair in pairs)

    drafts, estimates = [], []
    for portion in in_portions(pairs, lambda pair: count_values(pair.results)):
        batch = Batch(portion, options.aggregate)
        inference = estimator.infer(batch, alpha)
        drafts.append(drafts_of(batch, inference, options))
        estimates.append(inference.estimates)
    if not drafts:
        return Analysis((), tuple(leftovers))
    comparisons = _judged(Drafts.joined(drafts), Estimates.joined(estimates), baseline, options, alpha, known)
    return Analysis(tuple(comparisons), tuple(leftovers))


def pairs_of(observations: Sequence[Observation], baseline: str, options: Options) -> tuple[list[Pair], list[Leftover]]:
    """Finds what can be compared and what cannot, as the chosen method needs it."""
    leftovers: list[Leftover] = []
    return list(_pairs(observations, baseline, options, leftovers)), leftovers


def _pairs(
    observations: Sequence[Observation], baseline: str, options: Options, leftovers: list[Leftover]
) -> Iterator[Pair]:
    """Yields what can be compared, and meanwhile adds to `leftovers` what cannot."""
    for each in find_pairs(observations, baseline, options.skip_first, ESTIMATORS[options.method].counts_trials):
        if isinstance(each, Pair):
            yield each
        else:
            leftovers.append(each)


def _pooled_noises(observations: Sequence[Observation], options: Options) -> dict[CaseKey, Noise]:
    """Returns for each case of a screening the noise that the factors leave unexplained.

    A screening visits most settings once, so a pair's own trials cannot show their noise.
    """
    from mitigauge.stats.factors.explanation import explain  # no other run waits for it to load

    explained = filter(None, (explain(own, options, "screening") for own in group_by_case(observations)))
    return {each.results[0].observations[0].case_key: each.noise for each in explained}


def _judged(
    drafts: Drafts, estimates: Estimates, baseline: str, options: Options, alpha: float, known: KnownNoise
) -> list[Comparison]:
    """Completes each comparison with its verdict, which allows for all the others."""
    estimator = ESTIMATORS[options.method]
    significance = estimator.judge(drafts.subjects, estimates, alpha, known)
    margin = options.margin if estimator.has_margin else None
    within = np.zeros_like(estimates.testable)
    if margin is not None:
        within = estimates.testable & (estimates.low >= 1 - margin) & (estimates.high <= 1 + margin)
    changed_nothing = [each.changed_nothing for each in drafts.standings]
    # Sides that had the same state get no verdict, and a stall rules out "equivalent".
    is_void = np.array(changed_nothing) | (within & drafts.stalled)
    differs = significance.significant & ~within & ~is_void
    chosen = [differs & (estimates.effect < 0), differs, within & ~is_void]
    verdicts = np.select(chosen, ["slower", "faster", "equivalent"], "inconclusive")

    timer_limited = estimates.limiting_step > 0
    may_settle = estimates.testable & ~(within | differs | is_void | timer_limited)
    needed = rounds_to_settle(
        estimates.effect, estimates.round_deviation, significance.family_size, margin or 0.0, alpha
    )
    has_interval = estimates.testable & np.isfinite(estimates.low) & np.isfinite(estimates.high)
    references = [each.reference for each in drafts.subjects]
    return records_of(
        Comparison,
        **columns_of(Case, references),
        primary=[each.primary for each in references],
        setting=[each.setting for each in drafts.subjects],
        baseline=[baseline] * len(references),
        ratio=map(_ratio, references, drafts.baseline_sides, drafts.setting_sides),
        ci_low=where_known(estimates.low, has_interval),
        ci_high=where_known(estimates.high, has_interval),
        verdict=verdicts.tolist(),
        relation=[each.relation for each in drafts.standings],
        baseline_is_protected=[each.baseline_is_protected for each in drafts.standings],
        margin=[options.margin] * len(references),
        widening=significance.widening.tolist(),
        p_value=where_known(estimates.p_value, estimates.testable),
        corrected=significance.corrected.tolist(),
        paired=drafts.paired,
        verified=drafts.verified,
        noise=drafts.noise,
        rounds_to_settle=_total_rounds(np.where(may_settle, needed, np.inf), drafts),
        baseline_side=drafts.baseline_sides,
        setting_side=drafts.setting_sides,
        facts=drafts.facts,
        may_be_chance=(differs & significance.may_be_chance).tolist(),
        ministat=drafts.ministat,
        changed_nothing=changed_nothing,
        timer_limited=timer_limited.tolist(),
        by_round=drafts.by_round,
        pooled_noise=drafts.pooled_noise,
        borrowed_noise=significance.borrowed_noise.tolist(),
    )


def _ratio(case: Case, baseline: Side, setting: Side) -> float:
    return setting.value / baseline.value if case.better == "higher" else baseline.value / setting.value


def _total_rounds(needed: Floats, drafts: Drafts) -> list[int | None]:
    """Asks for at least one round more than there are, or gives None if a run may not have so many."""
    done = np.minimum([each.trials for each in drafts.baseline_sides], [each.trials for each in drafts.setting_sides])
    return [_roughly(int(each)) if each <= MAX_ROUNDS else None for each in np.maximum(needed, done + 1).tolist()]


@cache
def _roughly(rounds: int) -> int:
    """Rounds up to two significant digits, which is all that an estimate of the noise supports."""
    step: int = 10 ** max(len(str(rounds)) - 2, 0)
    return math.ceil(rounds / step) * step
