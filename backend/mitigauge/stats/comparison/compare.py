"""Compares every setting with the baseline. It estimates a few cases at a time, and then judges all together."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from mitigauge.stats.case import CaseKey
from mitigauge.stats.comparison.anomalies import cold_first_samples, outlying_trials
from mitigauge.stats.comparison.doubts import facts_about
from mitigauge.stats.comparison.power import rounds_to_settle
from mitigauge.stats.estimators.base import Estimates, Inference, Subject
from mitigauge.stats.estimators.registry import ESTIMATORS
from mitigauge.stats.facts import Fact, Leftover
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
    Ministat,
    Noise,
    Observation,
    Options,
    Side,
    Stopping,
    Verdict,
)
from mitigauge.stats.moments import Flags
from mitigauge.stats.protection.standing import Standing, standings_of

_DEFAULT_OPTIONS = Options()


class _Draft(NamedTuple):
    """Holds all that a comparison needs of its trials, so that those need not be kept until it is judged."""

    subject: Subject
    baseline: str
    baseline_side: Side
    setting_side: Side
    standing: Standing
    paired: bool
    stalled: bool
    pooled_noise: bool
    verified: bool
    noise: float | None
    facts: tuple[Fact, ...]
    ministat: Ministat | None
    by_round: dict[int, float]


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

    drafts: list[_Draft] = []
    parts = []
    for portion in in_portions(pairs, lambda pair: count_values(pair.results)):
        batch = Batch(portion, options.aggregate)
        inference = estimator.infer(batch, alpha)
        drafts += _drafts(batch, inference, options)
        parts.append(inference.estimates)
    comparisons = tuple(_judged(drafts, Estimates.joined(parts), options, alpha, known)) if drafts else ()
    return Analysis(comparisons, tuple(leftovers))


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


def _drafts(batch: Batch, inference: Inference, options: Options) -> list[_Draft]:
    estimates = inference.estimates
    anomalies: list[list[Fact]] = [[] for _ in batch.pairs]
    for index, fact in chain(outlying_trials(batch), cold_first_samples(batch, options.skip_first or 0)):
        anomalies[index].append(fact)

    # Where samples were tested in place of trials, the median or the best is shown all the same.
    values = estimates.side_values if options.aggregate == "mean" else np.exp(batch.side_trial_logs.mean)
    counts = zip(values.tolist(), batch.by_side.sizes.tolist(), batch.side_sample_logs.n.tolist(), strict=True)
    sides = [Side(value, trials, int(samples)) for value, trials, samples in counts]
    drafts = []
    for index, (pair, standing) in enumerate(zip(batch.pairs, standings_of(batch.pairs), strict=True)):
        testable, limiting_step = bool(estimates.testable[index]), float(estimates.limiting_step[index])
        is_noise = standing.relation == "control" or standing.changed_nothing
        draft = _Draft(
            subject=Subject(pair.reference, pair.setting.setting, is_noise),
            baseline=pair.baseline.setting,
            baseline_side=sides[2 * index],
            setting_side=sides[2 * index + 1],
            standing=standing,
            paired=pair.paired,
            stalled=pair.stalled,
            pooled_noise=pair.pooled_noise is not None,
            verified=not standing.states_are_mute
            and all(each.vulnerabilities is not None for result in pair.results for each in result.observations),
            noise=None if pair.single_trial else _noise(batch, estimates, index),
            facts=(*standing.found, *facts_about(pair, options, testable, limiting_step), *anomalies[index]),
            ministat=inference.ministat.get(index),
            by_round=_by_round(batch, index) if pair.paired and not (limiting_step or pair.pooled_noise) else {},
        )
        drafts.append(draft)
    return drafts


def _verdicts(estimates: Estimates, significant: Flags, margin: float | None) -> list[Verdict]:
    """Gives each comparison its verdict. With no margin, none is equivalent."""
    within = np.zeros_like(significant)
    if margin is not None:
        within = estimates.testable & (estimates.low >= 1 - margin) & (estimates.high <= 1 + margin)
    verdicts: list[Verdict] = np.select(
        [within, significant & (estimates.effect < 0), significant], ["equivalent", "slower", "faster"], "inconclusive"
    ).tolist()
    return verdicts


def _judged(
    drafts: Sequence[_Draft], estimates: Estimates, options: Options, alpha: float, known: KnownNoise
) -> list[Comparison]:
    """Completes each comparison with its verdict, which allows for all the others."""
    estimator = ESTIMATORS[options.method]
    significance = estimator.judge([each.subject for each in drafts], estimates, alpha, known)
    margin = options.margin if estimator.has_margin else None
    verdicts = _verdicts(estimates, significance.significant, margin)
    rounds_needed = rounds_to_settle(
        estimates.effect, estimates.round_deviation, significance.family_size, margin or 0.0
    )

    comparisons = []
    for index, (draft, verdict) in enumerate(zip(drafts, verdicts, strict=True)):
        reference, baseline, setting = draft.subject.reference, draft.baseline_side, draft.setting_side
        testable, timer_limited = bool(estimates.testable[index]), bool(estimates.limiting_step[index] > 0)
        interval = _interval(estimates, index)
        rounds = None
        if draft.standing.changed_nothing or (draft.stalled and verdict == "equivalent"):
            verdict = "inconclusive"
        elif verdict == "inconclusive" and testable and not timer_limited:
            needed = max(rounds_needed[index], min(baseline.trials, setting.trials) + 1)
            rounds = _roughly(int(needed)) if needed <= MAX_ROUNDS else None

        comparison = Comparison(
            **reference.case_fields(),
            primary=reference.primary,
            setting=draft.subject.setting,
            baseline=draft.baseline,
            ratio=setting.value / baseline.value if reference.better == "higher" else baseline.value / setting.value,
            ci_low=interval[0] if interval else None,
            ci_high=interval[1] if interval else None,
            verdict=verdict,
            relation=draft.standing.relation,
            baseline_is_protected=draft.standing.baseline_is_protected,
            margin=options.margin,
            widening=float(significance.widening[index]),
            p_value=float(estimates.p_value[index]) if testable else None,
            corrected=bool(significance.corrected[index]),
            paired=draft.paired,
            verified=draft.verified,
            noise=draft.noise,
            rounds_to_settle=rounds,
            baseline_side=baseline,
            setting_side=setting,
            facts=draft.facts,
            may_be_chance=verdict in ("slower", "faster") and bool(significance.may_be_chance[index]),
            ministat=draft.ministat,
            changed_nothing=draft.standing.changed_nothing,
            timer_limited=timer_limited,
            by_round=draft.by_round,
            pooled_noise=draft.pooled_noise,
            borrowed_noise=bool(significance.borrowed_noise[index]),
        )
        comparisons.append(comparison)
    return comparisons


def _by_round(batch: Batch, index: int) -> dict[int, float]:
    """Returns each round's own ratio, for a paired comparison."""
    results, start = batch.pairs[index].baseline_results, batch.by_side.starts[2 * index]
    baseline, setting = batch.trial_logs[start : start + 2 * len(results)].reshape(2, -1)
    ratios = np.exp(batch.direction[index] * (setting - baseline)).tolist()
    return {result.round or 0: ratio for result, ratio in zip(results, ratios, strict=True)}


def _roughly(rounds: int) -> int:
    """Rounds up to two significant digits, which is all that an estimate of the noise supports."""
    step: int = 10 ** max(len(str(rounds)) - 2, 0)
    return math.ceil(rounds / step) * step


def _interval(estimates: Estimates, index: int) -> tuple[float, float] | None:
    low, high = float(estimates.low[index]), float(estimates.high[index])
    return (low, high) if estimates.testable[index] and math.isfinite(low) and math.isfinite(high) else None


def _noise(batch: Batch, estimates: Estimates, index: int) -> float:
    """Returns the standard deviation between trials, in logarithms.

    For paired trials it leaves out the drift that a round shares, since pairing cancels that in a later run too.
    """
    if batch.paired[index] or batch.pairs[index].pooled_noise:
        return float(estimates.round_deviation[index]) / math.sqrt(2)
    return math.sqrt(batch.side_trial_logs[2 * index : 2 * index + 2].variance.mean())
