"""Defines the mark: one figure with its interval and its caveats. Answers and charts are both made from marks."""

import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field, replace
from datetime import datetime
from functools import partial
from typing import Any

from mitigauge.base.spelling import spell_percent, spell_value
from mitigauge.insight.answers import phrases
from mitigauge.insight.answers.addresses import comparison_address
from mitigauge.insight.answers.labels import label_of
from mitigauge.insight.answers.method_words import name_method
from mitigauge.insight.answers.model import Finding
from mitigauge.stats.case import Case, case_record
from mitigauge.stats.model import ComparisonFigures, Options, Outcome, Relation, SeriesLevel
from mitigauge.stats.trial_methods import BLOCKS, UsedMethod

_TURNED: dict[Outcome | None, Outcome] = {"slower": "faster", "faster": "slower"}


@case_record(kw_only=True)
class Mark(Case):
    """Holds one figure: a ratio, a cost, a mean of those, or a value in the metric's unit."""

    primary: bool
    setting: str
    # What a ratio is relative to. None for an absolute value.
    against: str | None
    value: float
    low: float | None
    high: float | None
    outcome: Outcome | None = None
    relation: Relation = "cost"
    # Whether `against` is the more protected side, so that a cost shows as a gain.
    against_protected: bool = False
    margin: float = Options.margin
    widening: float = 1.0
    # The codes of its caveats, which `caveats.py` explains.
    caveats: tuple[str, ...]
    # Labels that cast no doubt on it, such as what it is the mean of.
    notes: tuple[str, ...] = ()
    # What it is, where it has no outcome.
    description: str = ""
    next_step: str = ""
    # The marks that it is the mean of.
    parts: Sequence["Mark"] = ()
    # For a cost, how much of the mitigations it spans. A greater breadth spans more.
    breadth: tuple[int, ...] = ()
    by_round: Mapping[int, float] = field(default_factory=dict)
    # Only absolute values and history's costs tell their method.
    method: UsedMethod = BLOCKS
    measured_at: datetime | None = None
    run_id: uuid.UUID | None = None
    # The page of the dashboard that tells more. Most marks only go into a mean, so it may be spelled on demand.
    link: str | Callable[[], str] | None = None

    @property
    def address(self) -> str | None:
        return self.link() if callable(self.link) else self.link

    @property
    def identity(self) -> tuple[object, ...]:
        """Returns a key that is equal for marks of the same case and settings from different runs."""
        return self.machine, self.workload, self.key_in_workload, self.setting, self.against

    @property
    def source(self) -> tuple[str, uuid.UUID | None]:
        return self.machine, self.run_id

    @property
    def contrast(self) -> str:
        return self.setting if self.against is None else f"{self.setting} against {self.against}"

    @property
    def verified(self) -> bool:
        return "unverified" not in self.caveats

    @property
    def single_trial(self) -> bool:
        return "single_trial" in self.caveats

    @property
    def may_be_chance(self) -> bool:
        """Says whether the verdict may be chance. A mean inherits that caveat, but has a verdict of its own."""
        return "many_machines" in self.caveats and not self.parts

    @property
    def is_noise(self) -> bool:
        """Says whether both sides were the same, so that counting it would make a mitigation look free."""
        return self.relation == "control" or self.outcome == "changed nothing"

    @property
    def finding(self) -> str:
        """Puts the figure into a few words, for a table's cell."""
        if self.outcome in ("slower", "faster"):
            return phrases.change(self)
        if self.outcome == "equivalent":
            return f"equivalent within ±{100 * self.margin:g}%"
        if self.outcome != "inconclusive":
            return self.outcome or self.description
        if self.relation != "cost":
            return f"inconclusive: {phrases.span(self, briefly=True)}"
        cost = as_cost(self)
        if self.against_protected and phrases.most_cost(cost):
            return f"inconclusive: baseline {phrases.cost_bound(cost, '≤')}"  # in full, it would not fit a terminal
        return f"inconclusive: {phrases.cost_bound(cost)}"

    def with_caveat(self, code: str) -> "Mark":
        return self if code in self.caveats else replace(self, caveats=(*self.caveats, code))


def mark_of(comparison: ComparisonFigures, caveats: tuple[str, ...], **others: Any) -> Mark:
    each = comparison
    return Mark(
        *(each.machine, each.workload, each.params, each.metric, each.unit, each.better),
        primary=each.primary,
        setting=each.setting,
        against=each.baseline,
        value=each.ratio,
        low=each.ci_low,
        high=each.ci_high,
        outcome=each.outcome,
        relation=each.relation,
        against_protected=each.baseline_is_protected,
        margin=each.margin,
        widening=each.widening,
        caveats=caveats,
        notes=() if each.corrected else ("uncorrected",),
        next_step=phrases.next_step(each),
        by_round=each.by_round,
        **others,
    )


def ratio_mark(finding: Finding, run_id: uuid.UUID | None = None, skip_first: int | None = None) -> Mark:
    """Makes the mark of a comparison. Given a run, it links to the comparison's own page."""
    place = (finding.machine, finding.workload, finding.params, finding.metric, finding.setting, finding.baseline)
    link = partial(comparison_address, run_id, *place, skip_first) if run_id else None
    return mark_of(finding, finding.caveats, run_id=run_id, link=link)


def level_mark(level: SeriesLevel) -> Mark:
    caveats = basic_caveats(level.verified, level.trials == 1)
    if level.stalled:
        caveats += ("stalled",)
    return Mark(
        **level.latest.case_fields(),
        primary=level.latest.primary,
        setting=level.latest.setting,
        against=None,
        value=level.value,
        low=level.low,
        high=level.high,
        caveats=caveats,
        method=level.method,
        measured_at=level.latest.measured_at,
    )


def basic_caveats(verified: bool, single_trial: bool) -> tuple[str, ...]:
    caveats = []
    if not verified:
        caveats.append("unverified")
    if single_trial:
        caveats.append("single_trial")
    return tuple(caveats)


def as_cost(mark: Mark) -> Mark:
    """Turns a mark so that the more protected side is compared with the less protected, whichever was the baseline."""
    if not mark.against_protected or mark.against is None:
        return mark
    return replace(
        mark,
        setting=mark.against,
        against=mark.setting,
        against_protected=False,
        value=1 / mark.value,
        low=1 / mark.high if mark.high else mark.high,
        high=1 / mark.low if mark.low else mark.low,
        by_round={number: 1 / ratio for number, ratio in mark.by_round.items()},
        outcome=_TURNED.get(mark.outcome, mark.outcome),
    )


def costs_among(marks: Sequence[Mark]) -> list[Mark]:
    """Picks the marks that tell what a mitigation costs, and turns each into a cost."""
    return [as_cost(each) for each in marks if each.relation == "cost" and not each.is_noise]


def dearness(mark: Mark) -> tuple[bool, float]:
    """Returns a key that sorts proven losses first, from the largest, and then the others by the most they may lose."""
    cost = as_cost(mark)
    return (False, cost.value) if cost.outcome == "slower" else (True, cost.low or cost.value)


def dearest(marks: Iterable[Mark]) -> Mark:
    return min(marks, key=dearness)


def leading(marks: Sequence[Mark]) -> list[Mark]:
    """Picks the primary marks, or all of them if none is primary."""
    return [each for each in marks if each.primary] or list(marks)


def spell_mark(mark: Mark) -> str:
    return spell_value(mark.value, mark.unit) if mark.against is None else spell_percent(mark.value)


def spell_interval(mark: Mark) -> str:
    if mark.low is None or mark.high is None:
        return "none"
    spell = spell_value if mark.against is None else spell_percent
    return f"{spell(mark.low)} to {spell(mark.high)}"


def labels_of(mark: Mark) -> list[str]:
    """Lists a mark's caveats and notes, each in a few words."""
    method = [] if mark.method == BLOCKS else [name_method(mark.method)]
    return [*map(label_of, mark.caveats), *mark.notes, *method]
