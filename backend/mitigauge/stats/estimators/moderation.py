"""Weighs each test by how likely Smyth's moderated t is to call it significant by chance.

The moderated t itself raises too many false alarms for a metric that is noisier than its like, or where metrics move
together. So it only decides how a family shares its 5%, and it sees only each comparison's mean square: the mean of
its rounds' squared log ratios. Where nothing differs and the noise is normal, the mean squares are independent of all
t statistics, whatever the metrics' variances and correlations. A wrong guess at the noise can then cost power, but
cannot raise false alarms. Westfall, Kropf and Finos (2004) weigh tests on the same grounds.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from mitigauge.stats.inputs.known_noise import FEWEST_KNOWN
from mitigauge.stats.moments import Flags, Floats, Indices

# No test gets less than this part of an even share, so that a clear difference is found wherever it lies.
LEAST_WEIGHT = 0.2
# Where no test has a chance above this, all weigh the same.
_NO_CHANCE = 1e-6
# The degrees of freedom that like metrics may lend.
_PRIOR_FREEDOMS = np.geomspace(0.05, 20, 100)


class Prior(NamedTuple):
    """Gives for each comparison the variance of one round that its like suggest, and how much that counts."""

    variance: Floats
    freedom: Floats
    # Whether the noise of earlier runs went into it.
    borrowed: Flags


def prior_of(mean_square: Floats, rounds: Floats, earlier_noise: Floats, group: Indices) -> Prior:
    """Fits Smyth's prior to each group of like comparisons, by the moments of the logarithms.

    Earlier noise is NaN where it is unknown. It says only which metrics are noisier than others, and counts only as
    far as this run bears that out. So it does not matter if the machine as a whole was calmer then.
    """
    logs = np.log(mean_square) - _mean_log(rounds)
    is_known = np.isfinite(earlier_noise)
    is_known &= _sums(is_known, group) >= FEWEST_KNOWN
    earlier = 2 * np.log(np.where(is_known, earlier_noise, 1.0))
    earlier = is_known * (earlier - _sums(earlier, group) / np.maximum(_sums(is_known, group), 1))
    slope = np.clip(_sums(earlier * logs, group) / np.maximum(_sums(earlier**2, group), 1e-9), 0, 1)

    size = np.bincount(group)[group]
    expected = _sums(logs, group) / size + slope * earlier
    scatter = _sums((logs - expected) ** 2, group) / np.maximum(size - 1, 1)
    beyond_chance = scatter - _sums(_variance_of_log(rounds), group) / size
    freedom = np.interp(-beyond_chance, -_variance_of_log(_PRIOR_FREEDOMS), _PRIOR_FREEDOMS)
    return Prior(np.exp(expected + _mean_log(freedom)), freedom, is_known & (slope > 0))


def weights_of(mean_square: Floats, rounds: Floats, prior: Prior, family: Indices, alpha: float) -> Floats:
    """Returns each test's weight. The weights of a family average 1."""
    size = np.bincount(family)[family]
    freedom, squares = prior.freedom + rounds - 1, rounds * mean_square
    critical = special.stdtrit(freedom, alpha / 2 / size) ** 2
    # The moderated t is significant if the mean accounts for this part of the squares. By chance, that part is beta.
    needed = critical / (freedom + critical) * (1 + prior.freedom * prior.variance / squares)
    chance = special.betainc((rounds - 1) / 2, 0.5, np.maximum(1 - needed, 0))
    claim = np.clip(chance, _NO_CHANCE, alpha)
    weights: Floats = LEAST_WEIGHT + (1 - LEAST_WEIGHT) * size * claim / _sums(claim, family)
    return weights


def _sums(values: Floats | Flags, group: Indices) -> Floats:
    """Returns for each entry the sum over its group."""
    return np.bincount(group, values).astype(np.float64)[group]


def _mean_log(freedom: Floats) -> Floats:
    """Returns the mean logarithm of an estimate of a variance of 1."""
    mean: Floats = special.digamma(freedom / 2) - np.log(freedom / 2)
    return mean


def _variance_of_log(freedom: Floats) -> Floats:
    """Returns the variance of the logarithm of an estimate of a variance."""
    variance: Floats = special.polygamma(1, freedom / 2)
    return variance
