"""Takes from each batch all that its comparisons need of their trials, so that those need not be kept any longer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import chain
from typing import Any

import numpy as np

from mitigauge.stats.comparison.anomalies import cold_first_samples, outlying_trials
from mitigauge.stats.comparison.doubts import facts_about
from mitigauge.stats.estimators.base import Estimates, Inference, Subject
from mitigauge.stats.facts import Fact
from mitigauge.stats.inputs.batch import BASELINES, SETTINGS, Batch
from mitigauge.stats.inputs.pairing import Pair
from mitigauge.stats.model import Ministat, Options, Side
from mitigauge.stats.moments import Flags, Floats
from mitigauge.stats.protection.standing import Standing, standings_of


@dataclass(frozen=True)
class Drafts:
    """Holds comparisons that wait for their verdicts. Each list has one entry per comparison."""

    subjects: list[Subject]
    baseline_sides: list[Side]
    setting_sides: list[Side]
    standings: list[Standing]
    paired: list[bool]
    stalled: list[bool]
    pooled_noise: list[bool]
    verified: list[bool]
    noise: list[float | None]
    facts: list[tuple[Fact, ...]]
    ministat: list[Ministat | None]
    by_round: list[dict[int, float]]

    @classmethod
    def joined(cls, parts: Sequence["Drafts"]) -> "Drafts":
        return cls(*([entry for part in parts for entry in getattr(part, each.name)] for each in fields(cls)))


def drafts_of(batch: Batch, inference: Inference, options: Options) -> Drafts:
    pairs, estimates = batch.pairs, inference.estimates
    standings = list(standings_of(pairs))
    # Where samples were tested in place of trials, the median or the best is shown all the same.
    values = estimates.side_values if options.aggregate == "mean" else np.exp(batch.side_trial_logs.mean)
    sides = list(map(Side, values.tolist(), batch.by_side.sizes.tolist(), map(int, batch.side_sample_logs.n.tolist())))
    pooled_noise = [pair.pooled_noise is not None for pair in pairs]
    return Drafts(
        subjects=list(map(_subject, pairs, standings)),
        baseline_sides=sides[BASELINES],
        setting_sides=sides[SETTINGS],
        standings=standings,
        paired=batch.paired.tolist(),
        stalled=[pair.stalled for pair in pairs],
        pooled_noise=pooled_noise,
        verified=list(map(_is_verified, pairs, standings)),
        noise=where_known(_noises(batch, estimates, np.array(pooled_noise)), ~batch.single_trial),
        facts=_facts(batch, estimates, standings, options),
        ministat=list(map(inference.ministat.get, range(len(pairs)))),
        by_round=_ratios_by_round(batch, estimates),
    )


def where_known(values: Floats, is_known: Flags) -> list[Any]:
    """Lists the values, with None for each that is not known."""
    listed: list[Any] = np.where(is_known, values, np.array(None)).tolist()
    return listed


def _subject(pair: Pair, standing: Standing) -> Subject:
    return Subject(pair.reference, pair.setting.setting, standing.relation == "control" or standing.changed_nothing)


def _is_verified(pair: Pair, standing: Standing) -> bool:
    for result in pair.results:
        for each in result.observations:
            if each.vulnerabilities is None:
                return False
    return not standing.states_are_mute


def _facts(batch: Batch, estimates: Estimates, standings: list[Standing], options: Options) -> list[tuple[Fact, ...]]:
    rows = zip(batch.pairs, standings, estimates.testable.tolist(), estimates.limiting_step.tolist(), strict=True)
    facts = [(*standing.found, *facts_about(pair, options, testable, step)) for pair, standing, testable, step in rows]
    for index, fact in chain(outlying_trials(batch), cold_first_samples(batch, options.skip_first or 0)):
        facts[index] += (fact,)
    return facts


def _noises(batch: Batch, estimates: Estimates, is_pooled: Flags) -> Floats:
    """Returns the standard deviation between trials, in logarithms.

    For paired trials it leaves out the drift that a round shares, since pairing cancels that in a later run too.
    """
    unpaired = np.sqrt(batch.side_trial_logs.variance.reshape(-1, 2).mean(axis=1))
    return np.where(batch.paired | is_pooled, estimates.round_deviation / math.sqrt(2), unpaired)


def _ratios_by_round(batch: Batch, estimates: Estimates) -> list[dict[int, float]]:
    """Returns each round's own ratio, for the comparisons whose intervals come from just those."""
    paired = np.flatnonzero(batch.paired)
    differences, by_comparison = batch.differences_by_round()
    ratios = np.exp(batch.direction[paired][by_comparison.owner] * differences).tolist()
    found: list[dict[int, float]] = [{} for _ in batch.pairs]
    for index, start in zip(paired.tolist(), by_comparison.starts.tolist(), strict=True):
        pair = batch.pairs[index]
        if not (estimates.limiting_step[index] or pair.pooled_noise):
            found[index] = {result.round or 0: ratios[at] for at, result in enumerate(pair.baseline_results, start)}
    return found
