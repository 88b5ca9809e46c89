"""Chooses the combinations of switches that a stage of a screening visits.

Every design holds each setting's mirror image, so no interaction of two factors can pass for a third factor.
"""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from mitigauge.stats.moments import Floats


def orthogonal_design(switches: Sequence[str]) -> list[list[str]]:
    """Lists what each setting switches, by the smallest Plackett–Burman design that tells all switches apart."""
    import pydoe  # it loads all of scipy.stats, for which no other request should wait

    half = np.asarray(pydoe.pbdesign(4 * math.ceil(len(switches) / 4) - 1))
    half = np.column_stack([half, np.ones(len(half))])[:, -len(switches) :]
    # Turned so that one setting switches nothing, and its mirror image everything.
    return _with_mirror_images(switches, half * half[0])


def design_within(switches: Sequence[str], most_settings: int) -> list[list[str]]:
    """Lists as many different settings as are allowed. Each is as unlike the earlier ones as it can be."""
    candidates = np.array([(1, *rest) for rest in product((1, -1), repeat=len(switches) - 1)], float)
    # The squares keep the factors apart. Where they tie, the fourth powers keep the interactions apart.
    squares, fourth_powers = np.zeros((2, len(candidates)))
    chosen = []
    for _ in range(min(most_settings // 2, len(candidates))):
        best = np.lexsort((fourth_powers, squares))[0]
        likeness = candidates @ candidates[best]
        squares += likeness**2
        fourth_powers += likeness**4
        squares[best] = np.inf
        chosen.append(best)
    return _with_mirror_images(switches, candidates[chosen])


def _with_mirror_images(switches: Sequence[str], half: Floats) -> list[list[str]]:
    """Names the switches that are negative in each row, and in its mirror image. The shortest lists come first."""
    rows = np.vstack([half, -half]) < 0
    chosen = (tuple(name for name, switched in zip(switches, row, strict=True) if switched) for row in rows)
    return [list(each) for each in sorted(dict.fromkeys(chosen), key=len)]
