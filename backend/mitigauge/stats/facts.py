"""What the statistics notice besides their numbers. `mitigauge.insight.answers` puts these facts into words."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from mitigauge.stats.case import Case
from mitigauge_core.protocol import Better, Caution

# Each trial's setting and round.
Trials = tuple[tuple[str, int | None], ...]


@dataclass(frozen=True)
class ChangedNothing:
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
    aggregate: str


@dataclass(frozen=True)
class PooledTrials:
    """The method took the samples of several trials as independent."""

    method: str


@dataclass(frozen=True)
class InvalidSamples:
    count: int
    trials: Trials


@dataclass(frozen=True)
class Stalls:
    """Samples of a throughput that were zero."""

    count: int
    trials: Trials


@dataclass(frozen=True)
class SkippedSamples:
    count: int
    some_kept: bool


@dataclass(frozen=True)
class UnpairedTrials:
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
    step: float
    unit: str


@dataclass(frozen=True)
class Differing:
    """A circumstance that ought to be the same in all trials, with the trials that had each of its values."""

    name: str
    values: dict[str, Trials]


@dataclass(frozen=True)
class DifferentTimes:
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
    """Warnings that came with the observations, each with the trials that had it."""

    cautions: dict[Caution, Trials]


@dataclass(frozen=True)
class HostUnknown:
    pass


@dataclass(frozen=True)
class OutlyingTrial:
    trials: Trials
    # The logarithm of its value over that of the others.
    departure: float


@dataclass(frozen=True)
class ColdFirstSample:
    # By setting, the logarithm of how much longer first samples took.
    lags: dict[str, float]
    skipped: int


@dataclass(frozen=True)
class Inseparable:
    factors: list[str]


@dataclass(frozen=True)
class UnplacedInteraction:
    pairs: list[list[str]]


@dataclass(frozen=True)
class IdleFactor:
    machine: str
    factor: str


@dataclass(frozen=True)
class ObservedOtherwise:
    machine: str
    setting: str
    factor: str
    level: str


@dataclass(frozen=True)
class NoLevels:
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
    | Inseparable
    | UnplacedInteraction
    | IdleFactor
    | ObservedOtherwise
    | NoLevels
)

LeftoverCause = Literal["no_result", "no_newest_result", "no_usable_sample", "only_zeros", "differing_unit"]


@dataclass(frozen=True)
class Leftover(Case):
    """A case whose results under one setting are absent, or could not be used."""

    cause: LeftoverCause
    setting: str
    primary: bool
    # For a differing unit: its own unit and direction, and then those of the baseline.
    scales: tuple[tuple[str, Better], ...] = ()
    # The newest date of an import, where that is what it lacks.
    day: date | None = None
    # Whether other results of the setting still gave a comparison.
    is_compared: bool = False
