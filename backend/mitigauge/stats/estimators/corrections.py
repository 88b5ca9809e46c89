"""Decides which tests are significant, allowing for the number of tests that are judged together."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from scipy import special

from mitigauge.stats.estimators.base import Estimates, Significance, Subject
from mitigauge.stats.intervals import ALPHA
from mitigauge.stats.moments import Flags, Floats, Groups, Indices


def families_of(subjects: Sequence[Subject], estimates: Estimates) -> Indices:
    """Numbers the families of comparisons that are judged together.

    The primary cases of one machine, under all of its settings, are one family. Each secondary case is a family of its
    own. The comparisons that show only noise, such as the control, are kept in families apart.
    """
    keys: list[Hashable] = []
    for index, (each, testable) in enumerate(zip(subjects, estimates.testable, strict=True)):
        if not testable:
            keys.append(index)  # alone, so that it makes no other test stricter
        elif each.reference.primary:
            keys.append((each.is_noise, each.reference.machine))
        else:
            keys.append((each.is_noise, each.reference.case_key))
    return numbered(keys)


def numbered(keys: Sequence[Hashable]) -> Indices:
    """Gives equal keys equal numbers, from 0 and without gaps."""
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    return np.array([numbers[key] for key in keys])


def correct(subjects: Sequence[Subject], estimates: Estimates, family: Indices, alpha: float) -> Significance:
    """Applies the Benjamini–Hochberg correction within each family of comparisons."""
    significant = estimates.significant_alone & benjamini_hochberg(estimates.p_value, family, alpha)
    corrected = estimates.testable & np.array([each.reference.primary for each in subjects])
    is_counted = corrected & ~np.array([each.is_noise for each in subjects])
    across_machines = benjamini_hochberg(estimates.p_value, np.unique(is_counted, return_inverse=True)[1], alpha)
    may_be_chance = is_counted & significant & ~across_machines

    compared = {(each.reference.machine, each.setting) for each in subjects if not each.is_noise}
    settings = Counter(machine for machine, _ in compared)
    rivals = np.array([settings[each.reference.machine] or 1 for each in subjects])
    widening = special.stdtrit(estimates.freedom, alpha / 2 / rivals) / special.stdtrit(estimates.freedom, ALPHA / 2)
    sizes = np.bincount(family)[family]
    return Significance(significant, corrected, sizes, widening, may_be_chance, np.zeros_like(significant))


def uncorrected(significant: Flags) -> Significance:
    """Takes each test's result as it stands."""
    ones, none = np.ones(len(significant)), np.zeros_like(significant)
    return Significance(significant, none, ones.astype(np.intp), ones, none, none)


def weighted_p_values(p_values: Floats, weights: Floats, family: Indices, alpha: float) -> Floats:
    """Returns for each test the share of its family that chance would rank as high, by p-value over weight.

    Benjamini–Hochberg can take these in place of the p-values, and equal weights change nothing. A test above `alpha`
    is never significant, so the weight that a heavy test cannot use passes to the others.
    """
    families = Groups(np.bincount(family))
    size, start = families.sizes[family], families.starts[family]
    rank = np.maximum(p_values / weights, 1e-300)
    # A family's weights add up to its size, so each family has a stretch of this scale to itself.
    places = 2 * family + weights / size
    order = np.argsort(places)
    end_of_light = np.searchsorted(places[order], 2 * family + np.minimum(alpha / rank / size, 1.5))
    totals = np.concatenate([[0], np.cumsum(weights[order])])
    by_chance = rank * (totals[end_of_light] - totals[start]) + alpha * (start + size - end_of_light)
    return np.where(p_values <= alpha, np.minimum(by_chance / size, alpha), p_values)


def benjamini_hochberg(p_values: Floats, family: Indices, alpha: float = ALPHA) -> Flags:
    """Says which tests are significant within their families. Those are numbered from 0, without gaps."""
    families = Groups(np.bincount(family))
    ordered = p_values[np.lexsort((p_values, family))]
    rank = np.arange(len(ordered)) - families.starts[families.owner] + 1
    passes = ordered <= alpha * rank / families.sizes[families.owner]
    return p_values <= families.max(np.where(passes, ordered, -1.0))[family]


def holm_limit(p_values: Sequence[float], alpha: float) -> float:
    """Returns the largest p-value that is significant under Holm's correction, or -1 if none is."""
    limit = -1.0
    for rank, p_value in enumerate(sorted(p_values)):
        if p_value > alpha / (len(p_values) - rank):
            break
        limit = p_value
    return limit
