"""Foretells how wide a later run's interval will be, from the noise that earlier runs showed."""

import math

from scipy import special

from mitigauge.stats.intervals import bounded_ratio
from mitigauge.stats.model import MAX_ROUNDS, Noise

# How often a later interval is as narrow as foretold.
ASSURANCE = 0.8


def expected_reach(noise: Noise, rounds: int, alpha: float) -> float:
    """Returns a half width, as a fraction, that the interval of two or more rounds stays within four times in five.

    Both runs only estimate the noise, and the ratio of their variances follows the F distribution. So a short earlier
    run promises less than a long one.
    """
    deviation = noise.deviation * math.sqrt(special.fdtri(rounds - 1, noise.freedom, ASSURANCE))
    return bounded_ratio(float(special.stdtrit(rounds - 1, 1 - alpha / 2)) * deviation * math.sqrt(2 / rounds)) - 1


def rounds_to_reach(noise: Noise, wanted: float, alpha: float) -> int | None:
    """Returns the fewest rounds whose expected reach is within `wanted`, or None if no run may have so many."""
    return next((each for each in range(2, MAX_ROUNDS + 1) if expected_reach(noise, each, alpha) <= wanted), None)
