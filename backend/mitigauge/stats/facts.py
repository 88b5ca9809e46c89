"""Defines the facts that the statistics notice besides their numbers. `insight.answers` puts them into words."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from mitigauge.stats.case import Case, case_record
from mitigauge_core.protocol import Better, Caution

# Names each trial by its setting and round.
Trials = tuple[tuple[str, int | None], ...]


@dataclass(frozen=True)
class ChangedNothing:
    """The setting was observed to have the same state as the baseline."""

    setting: str
    baseline: str


@dataclass(frozen=True)
class NoReplicates:
    """A side has fewer values than the method needs for an interval."""

    needed: int = 2
    # It is named only to explain a need for more than two.
    method: str = ""


@dataclass(frozen=True)
class SingleTrial:
    """A side has a single trial, so samples stood in for trials."""

    aggregate: str


@dataclass(frozen=True)
class PooledTrials:
    """The method took the samples of several trials as independent."""

    method: str


@dataclass(frozen=True)
class InvalidSamples:
    """Samples that can make no ratio were set aside."""

    count: int
    trials: Trials


@dataclass(frozen=True)
class Stalls:
    """Some samples of a throughput were zero."""

    count: int
    trials: Trials


@dataclass(frozen=True)
class SkippedSamples:
    """The first samples of each trial were set aside, as the user asked."""

    count: int
    # Whether some trials had too few samples, and kept their last.
    some_kept: bool


@dataclass(frozen=True)
class SharedColdSample:
    """The first sample of each trial was set aside, since it was about equally cold on both sides."""

    # By setting, the logarithm of how much longer first samples took.
    lags: dict[str, float]


@dataclass(frozen=True)
class UnpairedTrials:
    """Trials with no partner in their round were left out."""

    trials: Trials
    # Whether they lie far from the trials of their setting that count.
    are_unlike: bool


@dataclass(frozen=True)
class NotAsClaimed:
    """One setting is said to be the more protected, and the observed states do not bear that out."""

    protected: str
    exposed: str


@dataclass(frozen=True)
class CoarseTimer:
    """The standard error was raised to one step of the timer."""

    step: float
    unit: str


@dataclass(frozen=True)
class Differing:
    """A circumstance that ought to be the same in all trials was not. Each value lists the trials that had it."""

    name: str
    values: dict[str, Trials]


@dataclass(frozen=True)
class DifferentTimes:
    """One setting was measured well after the other, so that drift is part of the ratio."""

    earlier: str
    later: str


@dataclass(frozen=True)
class SeveralDates:
    """The sides were compared on each of these days, which span over a week, and the comparison pools them."""

    days: tuple[date, ...]


@dataclass(frozen=True)
class ContraryUnit:
    """The results say that one way is better, and their unit says the other."""

    unit: str
    better: Better


@dataclass(frozen=True)
class Reported:
    """The observations came with warnings of their own. Each lists the trials that had it."""

    cautions: dict[Caution, Trials]


@dataclass(frozen=True)
class HostUnknown:
    """The machine is a guest, and its host's state was not observed."""

    pass


@dataclass(frozen=True)
class OutlyingTrial:
    """One trial lies far from the others of its setting."""

    trials: Trials
    # The logarithm of its value over that of the others.
    departure: float


@dataclass(frozen=True)
class ColdFirstSample:
    """The trials' first samples were slower than their later ones."""

    # By setting, the logarithm of how much longer first samples took.
    lags: dict[str, float]
    skipped: int


@dataclass(frozen=True)
class Inseparable:
    """These factors were never switched apart, so they share one effect."""

    factors: list[str]


@dataclass(frozen=True)
class UnplacedInteraction:
    """One of these pairs of factors interacts, and the data cannot tell which."""

    pairs: list[list[str]]


@dataclass(frozen=True)
class IdleFactor:
    """The settings asked to switch a factor, but it was observed to be the same in every trial."""

    machine: str
    factor: str


@dataclass(frozen=True)
class ObservedOtherwise:
    """A factor was observed at this level, though the setting asked for the other."""

    machine: str
    setting: str
    factor: str
    level: str


@dataclass(frozen=True)
class NoLevels:
    """A setting gives no level for these factors, so the attribution leaves it out."""

    setting: str
    factors: tuple[str, ...]


Fact = (
    ChangedNothing
    | NoReplicates
    | SingleTrial
    | PooledTrials
    | InvalidSamples
    | Stalls
    | SkippedSamples
    | UnpairedTrials
    | NotAsClaimed
    | CoarseTimer
    | Differing
    | DifferentTimes
    | SeveralDates
    | ContraryUnit
    | Reported
    | HostUnknown
    | OutlyingTrial
    | ColdFirstSample
    | SharedColdSample
    | Inseparable
    | UnplacedInteraction
    | IdleFactor
    | ObservedOtherwise
    | NoLevels
)

LeftoverCause = Literal["no_result", "no_newest_result", "no_usable_sample", "only_zeros", "differing_unit"]


@case_record()
class Leftover(Case):
    """Names a case whose results under one setting are absent, or could not be used."""

    cause: LeftoverCause
    setting: str
    primary: bool
    # For a differing unit: its own unit and direction, and then those of the baseline.
    scales: tuple[tuple[str, Better], ...] = ()
    # The newest date of an import, where that is what it lacks.
    day: date | None = None
    # Whether other results of the setting still gave a comparison.
    is_compared: bool = False
