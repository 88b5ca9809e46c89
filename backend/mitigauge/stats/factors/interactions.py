"""Finds the pairs of factors that cost more, or less, together than apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mitigauge.stats.factors.regression import Fit
from mitigauge.stats.factors.terms import Term
from mitigauge.stats.moments import Floats

TermPair = tuple[Term, Term]
_MOST = 10


@dataclass(frozen=True, eq=False)
class Interaction:
    # More than one if the design cannot tell them apart. The pair of the largest factors is first.
    pairs: list[TermPair]
    column: Floats


def testable_interactions(terms: Sequence[Term], fit: Fit) -> list[Interaction]:
    """Lists the interactions to test, from the largest factors on, using at most half of the degrees of freedom."""
    sizes = dict(zip(terms, np.abs(fit.values).tolist(), strict=False))
    by_size = sorted(terms, key=lambda term: -sizes[term])
    pairs = sorted(combinations(by_size, 2), key=lambda pair: -sizes[pair[0]] * sizes[pair[1]])
    columns = {pair: left for pair in pairs if (left := fit.remainder(pair[0].column * pair[1].column)) is not None}
    found: list[Interaction] = []
    widened = fit
    for column in columns.values():
        if len(found) >= min(fit.freedom // 2, _MOST):
            break
        if widened.remainder(column) is not None:
            widened = widened.adding(column)
            alike = [pair for pair, own in columns.items() if _alike(own, column)]
            found.append(Interaction(alike, _common_column(alike, column)))
    return found


def plausible_interactions(
    interactions: Sequence[Interaction], terms: Sequence[Term], fit: Fit, level: float, least_error: float
) -> list[Interaction]:
    """Keeps the interactions of factors that both seem to have an effect of their own.

    Unless one factor reverses the other's effect, their interaction is no easier to see than each of them. So little is
    lost, and the factors need not be corrected for tests that could only raise false alarms.
    """

    def is_plausible(interaction: Interaction) -> bool:
        widened = fit.adding(interaction.column)
        p_values = {term: widened.coefficient(index, least_error).p_value or 0.0 for index, term in enumerate(terms)}
        return any(max(p_values[one], p_values[other]) < level for one, other in interaction.pairs)

    return list(filter(is_plausible, interactions))


def with_clear_interactions(
    fit: Fit, interactions: Sequence[Interaction], level: float, least_error: float
) -> tuple[Fit, list[Interaction]]:
    """Adds the significant interactions to the fit, and returns the new fit and those interactions.

    One that was left out would count as noise, and hide the smaller factors.
    """
    kept: list[Interaction] = []
    while fits := {each: fit.adding(each.column) for each in interactions if each not in kept}:
        p_values = {each: own.coefficient(-1, least_error).p_value or 0.0 for each, own in fits.items()}
        clearest = min(p_values, key=p_values.__getitem__)
        if p_values[clearest] > level:
            break
        fit = fits[clearest]
        kept.append(clearest)
    return fit, kept


def _common_column(pairs: Sequence[TermPair], otherwise: Floats) -> Floats:
    """Returns one column for pairs that the design cannot tell apart.

    It measures the factors from their middle, so that each one's estimate is its average over both levels of the other.
    If the estimates would then depend on which of the pairs interacts, it uses a level at which they agree.
    """
    for origin in (0.5, 1.0, 0.0):
        first, *others = ((one.column - origin) * (other.column - origin) for one, other in pairs)
        if all(_alike(first - first.mean(), each - each.mean()) for each in others):
            return first
    return otherwise


def _alike(first: Floats, second: Floats) -> bool:
    """Says whether one column is a multiple of the other."""
    return bool((first @ second) ** 2 > 0.999999 * (first @ first) * (second @ second))
