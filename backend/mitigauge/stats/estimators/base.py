"""The interface of a statistical method, and the numbers that every method returns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import NamedTuple

import numpy as np

from mitigauge.stats.inputs.batch import Batch
from mitigauge.stats.inputs.known_noise import KnownNoise
from mitigauge.stats.model import Ministat, Observation
from mitigauge.stats.moments import Flags, Floats, Indices


@dataclass(frozen=True)
class Estimates:
    """Holds one entry per comparison. Where `testable` is false, only `effect` and `side_values` mean anything."""

    # The value that was tested, in the metric's unit. Unlike the rest, this has an entry for each of the two sides.
    side_values: Floats
    # The logarithm of the ratio.
    effect: Floats
    testable: Flags
    # The ratio's interval.
    low: Floats
    high: Floats
    p_value: Floats
    # Whether the test is significant before any allowance for the other tests.
    significant_alone: Flags
    # The test's degrees of freedom.
    freedom: Floats
    # The standard deviation that one more round's difference would have.
    round_deviation: Floats
    # The mean of the rounds' squared log ratios. NaN unless the test rests on just those ratios.
    mean_square: Floats
    # The timer's step where the standard error was raised to it, and 0 elsewhere.
    limiting_step: Floats

    @classmethod
    def joined(cls, parts: Sequence["Estimates"]) -> "Estimates":
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))


class Subject(NamedTuple):
    """Says what a comparison is about, which decides the tests that it is judged with."""

    reference: Observation
    setting: str
    # Whether its two sides were the same, as the control's are.
    is_noise: bool


@dataclass(frozen=True)
class Significance:
    """Says for each comparison whether its difference is proven, and how that allows for the other comparisons."""

    significant: Flags
    # Whether it allows for the other primary cases of its machine.
    corrected: Flags
    # Among how many equal tests it would be judged as strictly, if it had more rounds.
    family_size: Indices
    # By how much its interval must grow to allow for all the settings that the baseline is compared with.
    widening: Floats
    # Whether it is significant on its own machine, but not among all machines.
    may_be_chance: Flags
    # Whether the noise of its case in earlier runs had a part in the decision.
    borrowed_noise: Flags


@dataclass(frozen=True)
class Inference:
    """Holds what a method concludes from a batch of comparisons, each taken by itself."""

    estimates: Estimates
    # The figures that the program ministat would print, by the comparison's position. Other methods give none.
    ministat: Mapping[int, Ministat] = field(default_factory=dict)


class Estimator(ABC):
    """A statistical method. It returns numbers, and `mitigauge.insight.answers` puts them into words."""

    # If true, a trial is the unit of replication, and the drift between rounds is taken out where possible.
    # If false, all samples of a setting are pooled, whatever their trial or round.
    counts_trials: bool
    # Whether it can call a difference within the margin equivalent.
    has_margin: bool
    # How many values each side needs for an interval.
    fewest_values: int

    @abstractmethod
    def infer(self, batch: Batch, alpha: float) -> Inference:
        """Estimates and tests each comparison of a batch. A run may have many batches. `alpha` is the tests' level."""

    @abstractmethod
    def judge(self, subjects: Sequence[Subject], estimates: Estimates, alpha: float, known: KnownNoise) -> Significance:
        """Decides which differences are proven, given all comparisons of the run and the noise of earlier runs."""

    @abstractmethod
    def p_value_limit(self, p_values: Sequence[float], alpha: float) -> float:
        """Returns the largest p-value that is significant among the effects of factors that are judged together."""
