"""Defines what the statistics take and return. It needs no numpy, so that any layer can import it cheaply."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

from mitigauge.stats.case import Case, case_record
from mitigauge.stats.facts import Fact, Leftover
from mitigauge.stats.trial_methods import BLOCKS, UsedMethod
from mitigauge_core.protocol import Caution, Status

# Stored comparisons and points are keyed by this. Raise it with any change to what the statistics give.
ANALYSIS_VERSION: int = 9
# The most rounds that a run may have.
MAX_ROUNDS = 200

Aggregate = Literal["mean", "median", "best"]
# The names of the methods that `estimators/registry.py` lists.
Method = Literal["moderated", "trials", "ministat"]
# How a run came to its number of trials: fixed beforehand, by looking at the data between stages, or by a person who
# saw its answer and added rounds.
Stopping = Literal["fixed", "until", "screening", "extended"]
Verdict = Literal["slower", "faster", "equivalent", "inconclusive"]
# What stands where a verdict would: a setting that changed nothing has none.
Outcome = Literal["slower", "faster", "equivalent", "inconclusive", "changed nothing"]
# What two sides differ in. Only a cost has a more protected side. Sides that are alike differ in something that
# protects nothing, such as PCID. The control is one setting measured twice.
Relation = Literal["cost", "kernels", "alike", "control", "unknown"]


@dataclass(frozen=True)
class Options:
    """Holds what a user may choose about the statistics."""

    aggregate: Aggregate = "mean"
    # With None, a cold first sample is set aside where both sides share it, unless the method pools all samples.
    skip_first: int | None = None
    method: Method = "moderated"
    margin: float = 0.01


@dataclass(frozen=True)
class Summary:
    """Describes a result of which only the count, the mean and the standard deviation are known."""

    n: int
    mean: float
    stddev: float


@dataclass(frozen=True)
class Noise:
    """Gives the noise between trials, as the standard deviation of the logarithm of one trial's value.

    It cannot be estimated when no degrees of freedom are left.
    """

    deviation: float
    freedom: float


@case_record(kw_only=True)
class Observation(Case):
    """Holds what one trial measured of one case, and the conditions under which it did."""

    setting: str
    round: int | None = None
    samples: Sequence[float] = ()
    summary: Summary | None = None
    primary: bool = True
    # The smallest step that the tool can report, in the metric's unit.
    resolution: float | None = None
    # The finest place to which a value was written, where that is known. It matters only if values tie.
    last_digit: float | None = None
    factors: Mapping[str, str] = field(default_factory=dict)
    # Each vulnerability's status. None where no state was observed.
    vulnerabilities: Mapping[str, Status] | None = None
    # What ought to be the same in every trial, by plain name: {"kernel": "6.1.0", "query plan": "3fa4"}.
    circumstances: Mapping[str, str] = field(default_factory=dict)
    cautions: Sequence[Caution] = ()
    # It is no circumstance, since a run may shorten its later rounds for all settings alike.
    method: UsedMethod = BLOCKS
    # A digest of all that a setting can change, as it was observed. None where not all of it was observed.
    in_force: str | None = None
    # A digest of the mitigations that its states show. They may be only a part of what is in force.
    shown: str | None = None
    host_unknown: bool = False
    # Whether the user said that its setting is the protected one.
    said_protected: bool = False
    # None for an import that gives no date.
    measured_at: datetime | None = None
    # The date that it belongs to, if an import holds its case for several dates.
    occasion: date | None = None
    state_id: uuid.UUID | None = None
    # The levels of those factors that the state shows to be on or off.
    observed_levels: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SeriesLevel:
    """Gives the absolute value of one series, in its own unit: the geometric mean of its trials."""

    # The latest of its observations, which names the series and its circumstances.
    latest: Observation
    value: float
    low: float | None
    high: float | None
    trials: int
    verified: bool
    stalled: bool
    method: UsedMethod


@dataclass(frozen=True)
class Ministat:
    """Holds the figures that the program ministat prints for a comparison."""

    difference: float
    difference_margin: float
    percent: float
    percent_margin: float
    pooled_s: float


@dataclass(frozen=True)
class Side:
    """Says what one setting contributed to a comparison."""

    value: float  # in the metric's unit
    trials: int
    samples: int


@case_record()
class ComparisonFigures(Case):
    """Holds the numbers of one setting against the baseline, for one case."""

    primary: bool
    setting: str
    baseline: str
    # Relative performance: below 1 is slower, whatever the metric's direction.
    ratio: float
    ci_low: float | None
    ci_high: float | None
    verdict: Verdict
    relation: Relation
    baseline_is_protected: bool
    # How small a difference counted as equivalent.
    margin: float
    # By how much the interval's reach must grow to allow for all the settings that the baseline is compared with.
    widening: float
    p_value: float | None
    # Whether the verdict allows for the other primary cases of its family.
    corrected: bool
    paired: bool
    # Whether every trial on both sides has an observed state.
    verified: bool
    # Standard deviation between trials of the logarithm of one trial's value; None if a side has a single trial.
    noise: float | None
    # How many rounds would settle an inconclusive verdict. None if that is unknown, or more than a run may have.
    rounds_to_settle: int | None
    baseline_side: Side
    setting_side: Side
    ministat: Ministat | None
    # The two sides had the same state, so the ratio says nothing of what the mitigation costs.
    changed_nothing: bool
    # Each round's own ratio. Empty unless the interval comes from just these.
    by_round: dict[int, float]
    # Whether a coarse timer, and not the noise, decides the interval's width.
    timer_limited: bool
    # Whether the noise is that of all of a screening's trials, so that one trial a side is enough.
    pooled_noise: bool
    # Whether its noise in the machine's earlier runs had a part in the verdict. It never has one in the interval.
    borrowed_noise: bool

    @property
    def outcome(self) -> Outcome:
        return "changed nothing" if self.changed_nothing else self.verdict

    @property
    def single_trial(self) -> bool:
        return min(self.baseline_side.trials, self.setting_side.trials) == 1 and not self.pooled_noise


@case_record()
class Comparison(ComparisonFigures):
    """Adds to a comparison's numbers the facts that its warnings and caveats are made from."""

    facts: tuple[Fact, ...]
    # Whether the difference is significant on its own machine, but not among all of the run's machines.
    may_be_chance: bool


@dataclass(frozen=True)
class Analysis:
    """Holds all comparisons of a run, and the cases that gave none."""

    comparisons: tuple[Comparison, ...]
    leftovers: tuple[Leftover, ...]
