"""Explains the trials of one case by their factors and rounds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mitigauge.stats.estimators.registry import ESTIMATORS
from mitigauge.stats.factors.interactions import (
    Interaction,
    plausible_interactions,
    testable_interactions,
    with_clear_interactions,
)
from mitigauge.stats.factors.levels import Levels, levels_of, unknown_levels
from mitigauge.stats.factors.regression import Coefficient, Fit, within_rounds
from mitigauge.stats.factors.terms import Term, terms_of
from mitigauge.stats.inputs.batch import last_digit, read_samples, reduce_samples
from mitigauge.stats.inputs.cold_starts import shared_lags
from mitigauge.stats.inputs.series import Result, read_series
from mitigauge.stats.intervals import NO_SCATTER, alpha_of
from mitigauge.stats.model import Noise, Observation, Options, Stopping
from mitigauge.stats.moments import Floats, Indices, Moments

# With fewer degrees of freedom, the trials say too little of their own noise.
_LEAST_FREEDOM = 3


@dataclass(frozen=True)
class Explanation:
    """Holds the regression's result for one case."""

    results: list[Result]
    levels: Levels
    # Effects and interactions are logarithms of performance.
    effects: dict[Term, Coefficient]
    interactions: dict[Interaction, Coefficient]
    # What each effect is shown as. It differs only where samples stand in for trials, and the aggregate is no mean.
    shown: dict[Term, float]
    from_samples: bool
    noise: Noise
    # The option with which comparisons count the same samples. It is None if all settings share a cold first sample.
    skip_first: int | None


def explain(
    by_setting: Mapping[str, Sequence[Observation]], options: Options, stopping: Stopping
) -> Explanation | None:
    """Fits the factors to one case's trials. It returns None if fewer than two settings have a usable result."""
    reference = next(iter(by_setting.values()))[0]
    left_out = unknown_levels(by_setting)
    read = [read_series(own, reference, options.skip_first or 0) for own in by_setting.values()]
    series = [each for each in read if each.usable and each.setting not in left_out]
    if len(series) < 2:
        return None
    counts_trials = ESTIMATORS[options.method].counts_trials
    skip_first = options.skip_first
    if skip_first is None and counts_trials and shared_lags([each for each in read if each.usable], reference.better):
        series = [read_series(by_setting[each.setting], reference, 1) for each in series]
    else:
        skip_first = skip_first or 0
    results = [result for each in series for result in each.usable]
    levels = levels_of([each.observations[0] for each in results])
    terms = terms_of(levels.columns)
    trials, samples = _logarithms(results, reference, options)

    columns = _with_kernels([*(term.column for term in terms), np.ones(len(results))], results)
    rounds = _rounds(columns, results) if counts_trials else None
    by_trial = Fit.of(trials, columns, rounds)
    thin = by_trial.freedom < _LEAST_FREEDOM and min(len(each.usable) for each in series) == 1 and stopping == "fixed"
    from_samples = (thin or not counts_trials) and bool(samples.n.max() > 1)
    fit = Fit.of(samples, columns, rounds) if from_samples else by_trial

    least_error = _least_error(results, trials, fit)
    interactions = testable_interactions(terms, fit)
    if stopping == "screening":
        interactions = plausible_interactions(interactions, terms, fit, alpha_of(stopping), least_error)
    level = alpha_of(stopping) / max(len(terms) + len(interactions), 1)
    fit, kept = with_clear_interactions(fit, interactions, level, least_error)
    shown = fit if options.aggregate == "mean" else Fit.of(trials, fit.columns, rounds)
    return Explanation(
        results=results,
        levels=levels,
        effects={term: fit.coefficient(index, least_error) for index, term in enumerate(terms)},
        interactions={
            each: fit.coefficient(len(columns) + kept.index(each), least_error)
            if each in kept
            else fit.adding(each.column).coefficient(-1, least_error)
            for each in interactions
        },
        shown=dict(zip(terms, shown.values.tolist(), strict=False)),
        from_samples=from_samples,
        noise=Noise(fit.deviation, fit.freedom),
        skip_first=skip_first,
    )


def _logarithms(results: Sequence[Result], reference: Observation, options: Options) -> tuple[Moments, Moments]:
    """Returns the logarithms of performance twice: of each trial's one value, and of its samples."""
    higher = reference.better == "higher"
    samples, by_result = read_samples(results)
    values = reduce_samples(results, samples, by_result, options.aggregate, np.full(len(results), higher))
    logs, sign = samples.logarithms().pooled(by_result), 1 if higher else -1
    return Moments.of_each(sign * np.log(values)), Moments(logs.n, sign * logs.mean, logs.squares)


def _with_kernels(columns: list[Floats], results: Sequence[Result]) -> list[Floats]:
    """Adds columns for what the trials of one kernel share, if the factors can still be told from them."""
    kernels = [each.observations[0].circumstances.get("kernel") for each in results]
    blocks = [np.array([each == kernel for each in kernels], float) for kernel in list(dict.fromkeys(kernels))[1:]]
    widened = [*columns, *blocks]
    return widened if blocks and np.linalg.matrix_rank(np.column_stack(widened)) == len(widened) else columns


def _rounds(columns: Sequence[Floats], results: Sequence[Result]) -> Indices | None:
    """Numbers the trials' rounds, if what each round shares can be taken out and the factors still be told apart."""
    numbers: dict[int | None, int] = {}
    rounds = np.array([numbers.setdefault(each.round, len(numbers)) for each in results])
    freedom, spent = len(results) - len(columns), len(numbers) - 1
    # Like pairing, it is worth some of the trials but not most of them.
    if not spent or 3 * (freedom - spent) < freedom:
        return None
    is_full = np.linalg.matrix_rank(within_rounds(columns, rounds, np.ones(len(results)))) == len(columns)
    return rounds if is_full else None


def _least_error(results: Sequence[Result], trials: Moments, fit: Fit) -> float:
    """Returns the least standard error that an effect may have: one step of the timer, as in a comparison."""
    step = max(each.resolution for each in results)
    if not step and fit.deviation < 1e3 * NO_SCATTER:
        step = min(map(last_digit, results))
    higher = results[0].observations[0].better == "higher"
    smallest = float(np.exp((trials.mean if higher else -trials.mean).min()))
    return max(step / smallest, NO_SCATTER)
