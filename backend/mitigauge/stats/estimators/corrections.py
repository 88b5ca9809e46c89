"""Decides which tests are significant, allowing for the number of tests that are judged together."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from scipy import special

from mitigauge.stats.estimators.base import Estimates, Significance
from mitigauge.stats.inputs.pairing import Pair
from mitigauge.stats.intervals import ALPHA
from mitigauge.stats.moments import Flags, Floats, Groups, Indices


def correct(pairs: Sequence[Pair], is_noise: Sequence[bool], estimates: Estimates, alpha: float) -> Significance:
    """Applies the Benjamini–Hochberg correction within each family of comparisons.

    The primary cases of one machine, under all of its settings, are one family. Each secondary case is a family of its
    own. The comparisons that show only noise, such as the control, are kept in families apart.
    """
    keys: list[Hashable] = []
    for index, (pair, noise, testable) in enumerate(zip(pairs, is_noise, estimates.testable, strict=True)):
        if not testable:
            keys.append(index)  # alone, so that it makes no other test stricter
        elif pair.reference.primary:
            keys.append((noise, pair.reference.machine))
        else:
            keys.append((noise, pair.reference.case_key))
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    family = np.array([numbers[key] for key in keys])
    significant = estimates.testable & benjamini_hochberg(estimates.p_value, family, alpha)
    corrected = estimates.testable & np.array([pair.reference.primary for pair in pairs])
    is_counted = corrected & ~np.array(is_noise)
    across_machines = benjamini_hochberg(estimates.p_value, np.unique(is_counted, return_inverse=True)[1], alpha)
    may_be_chance = is_counted & significant & ~across_machines

    compared = {
        (pair.reference.machine, pair.setting.setting) for pair, noise in zip(pairs, is_noise, strict=True) if not noise
    }
    settings = Counter(machine for machine, _ in compared)
    rivals = np.array([settings[pair.reference.machine] or 1 for pair in pairs])
    widening = special.stdtrit(estimates.freedom, alpha / 2 / rivals) / special.stdtrit(estimates.freedom, ALPHA / 2)
    return Significance(significant, corrected, np.bincount(family)[family], widening, may_be_chance)


def uncorrected(significant: Flags) -> Significance:
    """Takes each test's result as it stands."""
    ones, none = np.ones(len(significant)), np.zeros_like(significant)
    return Significance(significant, none, ones.astype(np.intp), ones, none)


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
