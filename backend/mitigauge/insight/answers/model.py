"""Defines an answer, and the documents that carry one."""

from dataclasses import dataclass, field
from typing import Literal

from mitigauge.insight.answers.labels import label_of
from mitigauge.stats.attribution.model import AttributionFigures, Effect, Waterfall
from mitigauge.stats.case import case_record
from mitigauge.stats.model import ComparisonFigures, Outcome
from mitigauge_core.protocol import Caution


@dataclass(frozen=True)
class Caveat:
    code: str
    message: str
    # Whether it is why the answer is not complete.
    is_gap: bool = False
    # Its name in a few words. It follows from the code.
    label: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "label", label_of(self.code))


@dataclass(frozen=True)
class KeyFigure:
    """Holds the headline's one number, for a page to show large. All of it is text."""

    # Such as "Cost: pgbench".
    name: str
    # Such as "11%" or "up to 7.7%".
    number: str
    # Its 95% interval, or what stands in for one.
    range: str
    # The settings that it compares.
    sides: str


@dataclass(frozen=True)
class Trust:
    """Says in one line how far an answer can be trusted."""

    level: Literal["solid", "fair", "weak"]
    text: str


@dataclass(frozen=True)
class Answer:
    """Holds what a run or view says. All text is plain."""

    headline: str
    # False if anything that was asked for, or measured on one side, has no comparison.
    complete: bool = True
    # The gravest first.
    caveats: list[Caveat] = field(default_factory=list)
    details: list[str] = field(default_factory=list)
    # How many of the first details belong beside the headline. A page may fold the others away.
    leading_details: int = 0
    # None if the headline has no number.
    figure: KeyFigure | None = None
    # None if the answer is complete and has no figure.
    trust: Trust | None = None

    @property
    def lines(self) -> list[str]:
        """Lists all that it says, in reading order, for a terminal or a message."""
        gaps = [each.message for each in self.caveats if each.is_gap]
        others = [each.message for each in self.caveats if not each.is_gap]
        return [self.headline, *gaps, *self.details, *others]


@dataclass(frozen=True)
class RunCaveat:
    """Describes a caveat that no single figure could carry, such as a setting that gave none. None stands for all."""

    code: str
    # A clause that names no machine and quotes nobody, so that a share link may show it.
    text: str
    machine: str | None = None
    setting: str | None = None
    workload: str | None = None
    # The words of an agent, a tool or a person.
    reason: str = ""


@case_record()
class Finding(ComparisonFigures):
    """Holds a comparison with its words."""

    finding: str
    # What would settle it, if it is inconclusive.
    next_step: str
    # The ratio of the more protected side to the less protected. None unless `relation` is cost.
    cost: float | None
    cost_low: float | None
    cost_high: float | None
    # Whether the answer's line about the noise control stands for it, so that it is listed only on request.
    folded: bool
    # The codes of the caveats that hold for it. Whatever is made from it inherits them.
    caveats: tuple[str, ...]
    warnings: tuple[Caution, ...]


@dataclass(frozen=True)
class Wording:
    text: str
    # The figures that have it. Empty for a warning about the whole run.
    about: str


@dataclass(frozen=True)
class WarningGroup:
    """Holds the warnings that share a code and their advice."""

    code: str
    advice: str
    messages: list[Wording]


@dataclass(frozen=True)
class SettingFinding:
    """Gives the answer for one setting on one machine."""

    machine: str
    setting: str
    verdicts: dict[Outcome, int]
    headline: str


@dataclass(frozen=True)
class Findings:
    """Holds all that is said of a run's comparisons, whether they come from the service or from files."""

    answer: Answer
    baseline: str | None
    comparisons: list[Finding]
    by_setting: list[SettingFinding]
    run_caveats: list[RunCaveat]
    # The warnings that belong to no comparison.
    warnings: list[Caution]
    # All warnings, the comparisons' too.
    warning_groups: list[WarningGroup]


@dataclass(frozen=True)
class EffectFinding(Effect):
    finding: str


@dataclass(frozen=True)
class WaterfallFinding(Waterfall):
    finding: str


@case_record()
class AttributionFinding(AttributionFigures):
    """Holds one case's attribution with its words."""

    # The costliest first, and interactions last.
    effects: list[EffectFinding]
    waterfall: WaterfallFinding | None
    caveats: tuple[str, ...]
    warnings: list[Caution]


@dataclass(frozen=True)
class AttributionFindings:
    answer: Answer
    attributions: list[AttributionFinding]
    run_caveats: list[RunCaveat]
    warnings: list[Caution]
    warning_groups: list[WarningGroup]
