"""Computes what a number of rounds can detect, and how many rounds a question needs."""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from mitigauge.stats.intervals import ALPHA
from mitigauge.stats.moments import Floats, Indices

POWER = 0.8
_TABULATED_ROUNDS = np.arange(2, 201)


def detectable_cost(noise: float, rounds: int, family_size: int) -> float | None:
    """Returns the cost that such a plan finds four times in five, if only one case of the family has it.

    The cost is a fraction, and `noise` is as in `Comparison.noise`. It returns None for fewer than two rounds, or if
    the noise is not a usable number.
    """
    if rounds < 2 or not 0 <= noise < math.inf:
        return None
    error = noise * math.sqrt(2 / rounds)
    return -math.expm1(-float(_errors_needed(np.array([rounds]), family_size)[0]) * error)


def rounds_to_settle(
    effect: Floats, round_deviation: Floats, family_size: Indices, margin: float, alpha: float = ALPHA
) -> Floats:
    """Returns the total rounds that would prove each effect, or show it to be within the margin.

    It assumes that effect and noise stay as measured. The result is infinite where no number would do.
    """
    # A lower level is as strict as a family that is so many times larger.
    stricter = ALPHA / alpha
    room = np.minimum(math.log1p(margin) - effect, effect - math.log1p(-margin))
    rounds = _rounds_to_resolve(room, round_deviation, stricter)
    for size in set(family_size.tolist()):
        members = family_size == size
        to_detect = _rounds_to_resolve(np.abs(effect[members]), round_deviation[members], size * stricter)
        rounds[members] = np.minimum(rounds[members], to_detect)
    return rounds


def _rounds_to_resolve(distance: Floats, round_deviation: Floats, family_size: float) -> Floats:
    """Returns the rounds needed to tell each distance, in logarithms, from zero."""
    resolvable = _resolvable_distances(family_size)
    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        relative = distance / round_deviation
        # Past the table, t is as good as normal and the square-root law holds.
        extrapolated = np.ceil(_TABULATED_ROUNDS[-1] * (resolvable[-1] / relative) ** 2)
    tabulated = _TABULATED_ROUNDS[0] + np.searchsorted(-resolvable, -relative)
    return np.where(distance > 0, np.where(relative >= resolvable[-1], tabulated, extrapolated), np.inf)


@lru_cache(maxsize=256)
def _resolvable_distances(family_size: float) -> Floats:
    """Gives for each tabulated number of rounds the smallest effect found, in standard deviations of one round."""
    return _errors_needed(_TABULATED_ROUNDS, family_size) / np.sqrt(_TABULATED_ROUNDS)


def _errors_needed(rounds: Indices, family_size: float) -> Floats:
    """Returns how many standard errors an effect must measure to be found with the wanted power."""
    freedom = rounds - 1.0
    # Benjamini–Hochberg holds a lone discovery to this level.
    critical = -special.stdtrit(freedom, ALPHA / 2 / max(family_size, 1))
    # The effect must outweigh both a high estimate of the noise and its own error. This is within 3% of the
    # noncentral t, whose inverse in scipy fails at few rounds and large families.
    high_noise = np.sqrt(special.chdtri(freedom, 1 - POWER) / freedom)
    usual_noise = np.sqrt(special.chdtri(freedom, 0.5) / freedom)
    needed: Floats = critical * usual_noise + np.hypot(critical * (high_noise - usual_noise), special.ndtri(POWER))
    return needed
