"""Defines the default method: the intervals of `trials`, with verdicts that also use what is known about the noise.

The intervals borrow nothing. A few rounds cannot tell a metric that is twice as noisy as its like from the rest, so
any interval that borrowed would be too narrow for it.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mitigauge.stats.estimators.base import Estimates, Significance, Subject
from mitigauge.stats.estimators.corrections import correct, families_of, numbered, weighted_p_values
from mitigauge.stats.estimators.moderation import LEAST_WEIGHT, prior_of, weights_of
from mitigauge.stats.estimators.trials import TrialsEstimator
from mitigauge.stats.inputs.known_noise import KnownNoise
from mitigauge.stats.moments import Indices

# A workload with this many comparisons of one setting shows their noise by itself.
_FEWEST_APART = 8
# A metric whose mean square is below this part of its prior keeps the least weight, even with more rounds.
_QUIET = 0.25


class ModeratedEstimator(TrialsEstimator):
    """Moderates the comparisons that are tested on their rounds' own ratios. Any other keeps an even share."""

    def judge(self, subjects: Sequence[Subject], estimates: Estimates, alpha: float, known: KnownNoise) -> Significance:
        family = families_of(subjects, estimates)
        weights = np.ones(len(subjects))
        borrowed, is_quiet = np.zeros((2, len(subjects)), dtype=np.bool_)
        usable = np.isfinite(estimates.mean_square)
        chosen = np.flatnonzero(usable & (np.bincount(family, usable)[family] > 1))
        if len(chosen):
            own = [subjects[index] for index in chosen.tolist()]
            earlier = np.array([known.get(each.reference.case_key, math.nan) if known else math.nan for each in own])
            mean_square, rounds = estimates.mean_square[chosen], estimates.freedom[chosen] + 1
            prior = prior_of(mean_square, rounds, earlier, _like_groups(own, family[chosen]))
            weights[chosen] = weights_of(mean_square, rounds, prior, family[chosen], alpha)
            borrowed[chosen], is_quiet[chosen] = prior.borrowed, mean_square < _QUIET * prior.variance
        weighted = replace(estimates, p_value=weighted_p_values(estimates.p_value, weights, family, alpha))
        judged = correct(subjects, weighted, family, alpha)
        sizes = judged.family_size * np.where(is_quiet, round(1 / LEAST_WEIGHT), 1)
        return replace(judged, family_size=sizes, borrowed_noise=borrowed)


def _like_groups(subjects: Sequence[Subject], family: Indices) -> Indices:
    """Numbers the groups of like comparisons: one workload under one setting, or else the rest of a family."""
    keys = [
        (number, each.reference.workload, each.setting) for number, each in zip(family.tolist(), subjects, strict=True)
    ]
    sizes = Counter(keys)
    return numbered([key if sizes[key] >= _FEWEST_APART else key[0] for key in keys])
