"""Plans the stages of a search for the costliest factors: which of them each trial switches."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mitigauge.stats.attribution.model import Effect

MOST_STAGES = 3
MOST_FACTORS = 16
# No reboot is spent on a factor that cannot cost this much.
SMALLEST_COST = 0.03
# Nor on one that cannot cost this share of the largest cost shown.
_SMALLEST_SHARE = 1 / 3
_USUAL_TRIALS = 8
_LEAST_BOOT_LIMIT = 32
# With more factors, a design of the usual size cannot tell one interaction from another.
_MOST_FULLY_CROSSED = 3


class Screened(Protocol):
    """Describes what the planning needs of one case's attribution."""

    @property
    def primary(self) -> bool: ...
    @property
    def effects(self) -> Sequence[Effect]: ...
    @property
    def unplaced_interactions(self) -> list[list[list[str]]]: ...
    @property
    def suspected_interactions(self) -> list[list[str]]: ...


@dataclass(frozen=True)
class Stage:
    # For each setting, what it switches. The first switches nothing.
    settings: list[list[str]]
    rounds: int

    @property
    def trials(self) -> int:
        return len(self.settings) * self.rounds


def first_stage(switches: Sequence[str]) -> Stage:
    settings = _design(switches)
    return Stage(settings, max(_USUAL_TRIALS // len(settings), 1))


def _boot_limit(first_trials: int) -> int:
    """Returns how many boots all stages may take together, including each one's boot back to the machine's state."""
    return max(2 * first_trials, _LEAST_BOOT_LIMIT)


def next_stage(doubtful: Sequence[str], trials_by_stage: Sequence[int]) -> Stage | None:
    """Plans a stage for as many of the doubtful switches, from the first on, as the boots that are left allow."""
    if len(trials_by_stage) >= MOST_STAGES:
        return None
    room = _boot_limit(trials_by_stage[0]) - sum(trials_by_stage) - len(trials_by_stage) - 1
    for count in range(len(doubtful), 0, -1):
        settings = _design(doubtful[:count])
        if len(settings) <= room:
            return Stage(settings, max(min(_USUAL_TRIALS, room) // len(settings), 1))
    return None


def most_further_trials(switches: Sequence[str]) -> int:
    """Returns how many trials can follow the first stage, at most."""

    def most(done: list[int]) -> int:
        stages = filter(None, (next_stage(switches[:count], done) for count in range(1, len(switches) + 1)))
        return max((trials + most([*done, trials]) for trials in {each.trials for each in stages}), default=0)

    return most([first_stage(switches).trials])


def open_factors(attributions: Sequence[Screened], smallest_cost: float = SMALLEST_COST) -> list[str]:
    """Lists the factors that may cost enough to matter, and have no verdict yet. The likeliest come first."""
    primary = [each for each in attributions if each.primary]
    doubts = sorted(doubt for each in primary for doubt in _doubts(each, smallest_cost))
    paired = [factor for each in primary for pair in _doubtful_pairs(each) for factor in pair]
    factors = list(dict.fromkeys([*paired, *(factor for _, factor in doubts)]))
    return factors[:_MOST_FULLY_CROSSED] if paired else factors


def _doubts(attribution: Screened, smallest_cost: float) -> Iterator[tuple[float, str]]:
    """Yields each factor that has no verdict and may cost enough to matter, after its estimated ratio."""
    effects = [each for each in attribution.effects if each.kind != "interaction"]
    largest = min((each.ratio for each in effects if each.verdict == "slower"), default=1.0)
    matters = min(1 - smallest_cost, largest**_SMALLEST_SHARE)
    for each in effects:
        if each.verdict == "inconclusive" and (each.ci_low or 0) < matters:
            yield from ((each.ratio, factor) for factor in each.factors)


def _doubtful_pairs(attribution: Screened) -> list[list[str]]:
    """Lists the pairs of factors whose interaction is worth measuring again."""
    shown = {name for each in attribution.effects if each.verdict in ("slower", "faster") for name in each.factors}
    suspected = [pair for pair in attribution.suspected_interactions if shown.issuperset(pair)]
    return [*(likeliest for likeliest, *_ in attribution.unplaced_interactions), *suspected]


def _design(switches: Sequence[str]) -> list[list[str]]:
    """Lists what each setting switches, by a Plackett–Burman design and its mirror image.

    With the mirror image, no interaction of two factors can pass for a third factor.
    """
    import pydoe  # it loads all of scipy.stats, for which no other request should wait

    half = np.asarray(pydoe.pbdesign(4 * math.ceil(len(switches) / 4) - 1))
    half = np.column_stack([half, np.ones(len(half))])[:, -len(switches) :]
    # Turned so that one setting switches nothing, and its mirror image everything.
    rows = np.vstack([half, -half]) * half[0] < 0
    chosen = (tuple(name for name, switched in zip(switches, row, strict=True) if switched) for row in rows)
    return [list(each) for each in sorted(dict.fromkeys(chosen), key=len)]
