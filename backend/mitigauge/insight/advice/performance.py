"""Sums up a setting's performance in one figure, over the primary metrics of some workloads."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from sqlalchemy.orm import Session

from mitigauge.base.grouping import groups_of
from mitigauge.insight.analyses.service import analysis_of
from mitigauge.insight.answers.caveats import concerning
from mitigauge.insight.answers.classes import is_microbenchmark
from mitigauge.insight.answers.marks import Mark, leading, ratio_mark
from mitigauge.insight.answers.means import mean_mark
from mitigauge.insight.answers.model import RunCaveat
from mitigauge.stats.intervals import widened_interval
from mitigauge.stats.model import Outcome
from mitigauge.store.models.runs import Run
from mitigauge.store.results.classes import declared_classes

# Takes out of a run's caveats what a share link may not show.
Publish = Callable[[Iterable[RunCaveat]], list[RunCaveat]]


@dataclass(frozen=True)
class Performance:
    ratio: float
    ci_low: float | None
    ci_high: float | None
    # The interval, widened to allow for the setting having been picked from all that were measured.
    least: float | None
    most: float | None
    outcome: Outcome
    finding: str
    single_trial: bool
    verified: bool
    caveats: tuple[str, ...]

    @classmethod
    def of(cls, mark: Mark) -> "Performance":
        least = most = None
        if mark.low and mark.high:
            least, most = widened_interval(mark.low, mark.high, mark.widening)
        # Here a setting is weighed by what it gains, so an open verdict gives both ends of its interval.
        finding = replace(mark, relation="alike").finding
        doubts = (mark.single_trial, mark.verified, mark.caveats)
        return cls(mark.value, mark.low, mark.high, least, most, mark.outcome or "inconclusive", finding, *doubts)


@dataclass(frozen=True)
class Measurements:
    """One machine's ratios against one setting, and the run's caveats that bear on them."""

    # These include the secondary metrics.
    marks: list[Mark]
    run_caveats: list[RunCaveat]
    microbenchmarks: list[str]

    @property
    def applications(self) -> list[Mark]:
        return leading([each for each in self.marks if each.workload not in self.microbenchmarks])


def measurements_of(db: Session, run: Run, machine: str, baseline: str, workloads: Sequence[str] = ()) -> Measurements:
    """Loads one machine's ratios against `baseline`, for the given workloads or else for all."""
    found, declared = analysis_of(db, run, baseline), declared_classes(db)
    own = (each for each in found.comparisons if each.machine == machine)
    marks = [ratio_mark(each) for each in own if not workloads or each.workload in workloads]
    names = dict.fromkeys(each.workload for each in marks)
    microbenchmarks = [name for name in names if is_microbenchmark(name, declared.get(name))]
    return Measurements(marks, concerning(found.run_caveats, machine, workloads=workloads), microbenchmarks)


def mean_by_setting(marks: Sequence[Mark]) -> dict[str, Mark]:
    """Gives each setting's mean, in which each workload weighs the same.

    A setting that lacks a case has no mean, since that would be a mean of other work.
    """
    cases = len({(each.workload, each.key_in_workload) for each in marks})
    return {
        own[0].setting: mean_mark([mean_mark(each) for each in groups_of(own, lambda each: each.workload)])
        for own in groups_of(marks, lambda each: each.setting)
        if len(own) == cases
    }
