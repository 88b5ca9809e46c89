"""The confidence levels and numeric limits that all intervals share."""

import math

from mitigauge.stats.model import Stopping

ALPHA = 0.05
# Where the data decides when a run ends, each look at it is held to this, so that all together stay within ALPHA.
STAGED_ALPHA = 0.02
# The first answer of a run has used up ALPHA, so each later one that added rounds give is held to this. With at most so
# many of them, the chance of ever seeing a false verdict stays within 5.75%.
EXTENDED_ALPHA, MOST_EXTENSIONS = 0.0025, 3
# A standard error below this is rounding in the arithmetic, not scatter in the data.
NO_SCATTER = 1e-13
# The exponential of this, and its reciprocal, are still finite.
LARGEST_LOG = 700.0


def alpha_of(stopping: Stopping) -> float:
    return {"fixed": ALPHA, "extended": EXTENDED_ALPHA}.get(stopping, STAGED_ALPHA)


def bounded_ratio(logarithm: float) -> float:
    """Turns a logarithm into a ratio that is neither zero nor infinite."""
    return math.exp(min(max(logarithm, -LARGEST_LOG), LARGEST_LOG))


def widened_interval(low: float, high: float, widening: float) -> tuple[float, float]:
    """Widens a ratio's interval about its middle, to allow for the other settings that were measured beside it."""
    middle = (math.log(high) + math.log(low)) / 2
    reach = widened_reach(low, high, widening)
    return bounded_ratio(middle - reach), bounded_ratio(middle + reach)


def widened_reach(low: float, high: float, widening: float) -> float:
    """Returns half the width of the widened interval, in logarithms."""
    return widening * (math.log(high) - math.log(low)) / 2
