"""Computes each factor's cost, for every case whose settings differ in factors."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain

from mitigauge.base.grouping import groups_of
from mitigauge.stats import facts
from mitigauge.stats.attribution.model import Attribution, Attributions, Effect, Kind, name_levels
from mitigauge.stats.attribution.waterfall import ends_of, waterfall_of
from mitigauge.stats.comparison.compare import compare
from mitigauge.stats.estimators.registry import ESTIMATORS
from mitigauge.stats.factors.explanation import Explanation, explain
from mitigauge.stats.factors.interactions import TermPair
from mitigauge.stats.factors.levels import unknown_levels
from mitigauge.stats.factors.regression import Coefficient
from mitigauge.stats.inputs.known_noise import NOTHING_KNOWN, KnownNoise
from mitigauge.stats.inputs.pairing import group_by_case
from mitigauge.stats.intervals import ALPHA, alpha_of, bounded_ratio
from mitigauge.stats.model import Comparison, Observation, Options, Stopping, Verdict

_DEFAULT_OPTIONS = Options()
# These facts depend on which trials are used and how, and an attribution uses all of them at once.
_OF_ONE_PAIR = (facts.SingleTrial, facts.NoReplicates, facts.PooledTrials, facts.ChangedNothing, facts.UnpairedTrials)
# A screening looks for costs. It spends this share of its level on them, and the rest on factors that speed things up.
_SHARE_FOR_COSTS = 0.8


def attribute(
    observations: Sequence[Observation],
    baseline: str | None = None,
    options: Options = _DEFAULT_OPTIONS,
    stopping: Stopping = "fixed",
    known: KnownNoise = NOTHING_KNOWN,
) -> Attributions:
    """Splits each case's cost among its factors. The baseline only says where a waterfall starts."""
    cases = list(group_by_case(observations))
    explained = [each for own in cases if (each := explain(own, options, stopping))]
    about_levels = list(dict.fromkeys(chain(*map(_about_levels, explained), *map(_about_settings, cases))))

    @cache
    def comparisons_with(start: str, skip_first: int | None) -> dict[Hashable, list[Comparison]]:
        found = compare(observations, start, replace(options, skip_first=skip_first), stopping, known).comparisons
        return {own[0].case_key: own for own in groups_of(found, lambda each: each.case_key)}

    explained = [each for each in explained if each.effects]
    alpha = alpha_of(stopping)
    cost_share = _SHARE_FOR_COSTS if stopping == "screening" and ESTIMATORS[options.method].counts_trials else 0.5
    limits = _limits(explained, options, alpha, cost_share)
    attributions = []
    for each, limit in zip(explained, limits, strict=True):
        start, end = ends_of(each, baseline)
        comparisons = comparisons_with(start, each.skip_first).get(_reference(each).case_key, [])
        total = next((own for own in comparisons if own.setting == end), None)
        attributions.append(_assemble(each, _Judge(limit, alpha, cost_share, options), comparisons, total))
    return Attributions(attributions, about_levels)


def _reference(explanation: Explanation) -> Observation:
    return explanation.results[0].observations[0]


def _limits(explained: Sequence[Explanation], options: Options, alpha: float, cost_share: float) -> list[float]:
    """Returns for each case the largest p-value that is significant in its family.

    All effects on the primary cases of one machine are one family. Those on any other case are a family of their own.
    """
    families = [_reference(each).machine if _reference(each).primary else place for place, each in enumerate(explained)]
    p_values: dict[str | int, list[float]] = {}
    for family, each in zip(families, explained, strict=True):
        tested = [own.leaning_p_value(cost_share) for own in each.effects.values()]
        tested += [own.p_value for own in each.interactions.values()]
        p_values.setdefault(family, []).extend(p_value for p_value in tested if p_value is not None)
    limits = {family: ESTIMATORS[options.method].p_value_limit(own, alpha) for family, own in p_values.items()}
    return [limits[family] for family in families]


class _Judge:
    """Turns coefficients into effects with intervals and verdicts."""

    def __init__(self, limit: float, alpha: float, cost_share: float, options: Options) -> None:
        self._limit, self._alpha, self._cost_share = limit, alpha, cost_share
        self._margin = options.margin if ESTIMATORS[options.method].has_margin else 0.0

    def effect(
        self,
        factors: list[str],
        kind: Kind,
        name: str,
        tested: Coefficient,
        shown: float,
        given: Mapping[str, str],
        along_with: list[str],
    ) -> Effect:
        reach, p_value = tested.reach(self._alpha), tested.p_value
        interval = (bounded_ratio(tested.value - reach), bounded_ratio(tested.value + reach)) if reach else None
        low, high = interval or (None, None)
        judged = p_value if kind == "interaction" else tested.leaning_p_value(self._cost_share)
        verdict: Verdict = "inconclusive"
        if interval and interval[0] >= 1 - self._margin and interval[1] <= 1 + self._margin:
            verdict = "equivalent"
        elif judged is not None and judged <= self._limit and (p_value or 0) <= self._alpha:
            # However the test leans, an interval that holds 1 never has a verdict.
            verdict = "slower" if tested.value < 0 else "faster"
        ratio = bounded_ratio(shown)
        return Effect(factors, kind, name, ratio, low, high, verdict, p_value, dict(given), along_with)


def _assemble(
    explanation: Explanation, judge: _Judge, comparisons: Sequence[Comparison], total: Comparison | None
) -> Attribution:
    effects = sorted(_single_effects(explanation, judge), key=lambda each: each.ratio)
    unplaced, suspected = [], []
    for interaction, tested in explanation.interactions.items():
        pair = interaction.pairs[0]
        name = " × ".join(name_levels(term.levels) for term in pair)
        effect = judge.effect(_factors(pair), "interaction", name, tested, tested.value, {}, [])
        if effect.verdict == "inconclusive" and (effect.p_value or 1) < ALPHA:
            suspected.append(effect.factors)
        if len(interaction.pairs) == 1:
            effects.append(effect)
        elif effect.verdict in ("slower", "faster"):
            unplaced.append([_factors(each) for each in interaction.pairs])
    reference = _reference(explanation)
    return Attribution(
        **reference.case_fields(),
        primary=reference.primary,
        effects=effects,
        unplaced_interactions=unplaced,
        suspected_interactions=suspected,
        waterfall=waterfall_of(explanation, total) if total else None,
        trials=len(explanation.results),
        single_trial=explanation.from_samples,
        verified=all(each.vulnerabilities is not None for own in explanation.results for each in own.observations),
        facts=list(_about_effects(explanation, effects, unplaced, comparisons)),
    )


def _about_effects(
    explanation: Explanation,
    effects: Sequence[Effect],
    unplaced: list[list[list[str]]],
    comparisons: Sequence[Comparison],
) -> Iterator[facts.Fact]:
    if not explanation.noise.freedom:
        yield facts.NoReplicates()
    elif explanation.from_samples:
        yield facts.SingleTrial("mean")
    yield from (facts.Inseparable(each.factors) for each in effects if each.kind == "together")
    yield from map(facts.UnplacedInteraction, unplaced)
    yield from (fact for each in comparisons for fact in each.facts if not isinstance(fact, _OF_ONE_PAIR))


def _about_levels(explanation: Explanation) -> Iterator[facts.Fact]:
    machine = _reference(explanation).machine
    yield from (facts.IdleFactor(machine, factor) for factor in explanation.levels.idle)
    yield from (facts.ObservedOtherwise(machine, *each) for each in explanation.levels.contradictions)


def _about_settings(by_setting: Mapping[str, Sequence[Observation]]) -> Iterator[facts.Fact]:
    return (facts.NoLevels(setting, tuple(factors)) for setting, factors in unknown_levels(by_setting).items())


def _single_effects(explanation: Explanation, judge: _Judge) -> Iterator[Effect]:
    for term, tested in explanation.effects.items():
        factors = list(term.levels)
        kind: Kind = "together" if len(factors) > 1 else "factor"
        along = dict.fromkeys(each for name in factors for each in explanation.levels.companions.get(name, []))
        name, shown = name_levels(term.levels), explanation.shown[term]
        yield judge.effect(factors, kind, name, tested, shown, term.given, list(along))


def _factors(pair: TermPair) -> list[str]:
    return [name for term in pair for name in term.levels]
