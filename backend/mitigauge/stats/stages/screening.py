"""Plans the stages of a search for the costliest factors: which of them each trial switches."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from mitigauge.stats.attribution.model import Effect
from mitigauge.stats.stages.designs import design_within, orthogonal_design

_MOST_STAGES = 3
MOST_FACTORS = 16
# No reboot is spent on a factor that cannot cost this much.
SMALLEST_COST = 0.03
# Nor on one that cannot cost this share of the largest cost shown.
_SMALLEST_SHARE = 1 / 3
_USUAL_TRIALS = 8
# The noisier the machine, the more factors stay open, and the more trials it takes to settle any of them.
_TRIALS_PER_OPEN_FACTOR = 4
# Fewer trials are not worth the boot that restores the machine after them.
_FEWEST_TRIALS = 4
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
    settings = orthogonal_design(switches)
    return Stage(settings, max(_USUAL_TRIALS // len(settings), 1))


def _boot_limit(first_trials: int) -> int:
    """Returns how many boots all stages may take together, including each one's boot back to the machine's state."""
    return max(2 * first_trials, _LEAST_BOOT_LIMIT)


def next_stage(doubtful: Sequence[str], trials_by_stage: Sequence[int], spare: Sequence[str]) -> Stage | None:
    """Plans a stage for as many of the doubtful switches, from the first on, as the boots that are left allow.

    If they have too few combinations to fill one round, the first spare switches join them. That costs the doubtful
    ones no precision, while each further round would cost a degree of freedom.
    """
    trials = _next_trials(len(doubtful), trials_by_stage)
    if not trials:
        return None
    fewest = math.ceil(math.log2(trials))
    count = max(min(len(doubtful), trials // 2), fewest)
    settings = design_within(list(dict.fromkeys([*doubtful, *spare]))[:count], trials)
    return Stage(settings, trials // len(settings))


def _next_trials(open_count: int, trials_by_stage: Sequence[int]) -> int:
    """Returns how many trials the next stage may take, or 0 if none follows. A stage at most doubles the run."""
    done, stages = sum(trials_by_stage), len(trials_by_stage)
    room = _boot_limit(trials_by_stage[0]) - done - stages - 1
    if not open_count or stages >= _MOST_STAGES or room < _FEWEST_TRIALS:
        return 0
    wanted = min(max(_TRIALS_PER_OPEN_FACTOR * open_count, _USUAL_TRIALS), done)
    is_last = stages + 1 == _MOST_STAGES or room - wanted - 1 < _FEWEST_TRIALS
    trials = room if is_last else wanted
    return trials - trials % 2  # each setting comes with its mirror image


def most_further(switches: Sequence[str]) -> tuple[int, int]:
    """Returns the most trials that can follow the first stage, and the most boots, with those that restore."""

    def endings(done: list[int]) -> Iterator[list[int]]:
        yield done[1:]
        names = [switches[:count] for count in range(1, len(switches) + 1)]
        stages = (next_stage(doubtful, done, spare) for doubtful in names for spare in ([], switches))
        for trials in {each.trials for each in stages if each}:
            yield from endings([*done, trials])

    possible = list(endings([first_stage(switches).trials]))
    return max(map(sum, possible)), max(sum(each) + len(each) for each in possible)


def measured_factors(attributions: Sequence[Screened]) -> list[str]:
    """Lists the factors that have an estimate. The costliest come first."""
    effects = (own for each in attributions if each.primary for own in each.effects if own.kind != "interaction")
    return list(dict.fromkeys(name for each in sorted(effects, key=lambda each: each.ratio) for name in each.factors))


def open_factors(attributions: Sequence[Screened], smallest_cost: float = SMALLEST_COST) -> list[str]:
    """Lists the factors that may cost enough to matter, and have no verdict yet. The likeliest come first."""
    primary = [each for each in attributions if each.primary]
    if paired := [factor for each in primary for pair in _doubtful_pairs(each) for factor in pair]:
        return list(dict.fromkeys(paired))[:_MOST_FULLY_CROSSED]
    doubts = sorted(doubt for each in primary for doubt in _doubts(each, smallest_cost))
    return list(dict.fromkeys(factor for _, factor in doubts))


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
