"""Gathers what a twin's runs show of each setting: how often each workload entered the kernel, and what it lost."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from uuid import UUID

from sqlalchemy import select

from mitigauge.base.digests import content_id
from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import count, list_briefly
from mitigauge.insight.advice.measured import MeasuredSetting
from mitigauge.insight.answers.caveats import CONFOUNDERS
from mitigauge.insight.answers.marks import Mark
from mitigauge.insight.answers.means import mean_mark
from mitigauge.insight.estimates.observed import mean_rates
from mitigauge.insight.estimates.twin_runs import TwinRun, shows_in_the_state
from mitigauge.insight.estimates.user_code import slowing_all_programs, slowing_some_programs
from mitigauge.insight.inventory.twins import twin_key_of
from mitigauge.stats.estimates.load import Load, load_of
from mitigauge.stats.estimates.neighbours import NEIGHBOURS, Calibrated, Span
from mitigauge.store.models.results import Result, Series, StoredExecution
from mitigauge.store.models.runs import Trial
from mitigauge_core.rates import Rates

_CALIBRATING = "working-set"
_MOST_RUNS = 8


@dataclass
class Calibration:
    """All that is known of one setting, against the state that the twins have now."""

    setting: str
    # The newest run that measured it, and its name there for the twins' state.
    source: TwinRun
    present: str
    # Whether the setting is less protected than the twins are now. None if neither is known to be.
    is_weaker: bool | None = None
    # Why no load can make up for that.
    obstacle: str | None = None
    # The mitigations whose cost to some programs it leaves out.
    left_out: list[str] = field(default_factory=list)
    # The newest figure of each workload, with the mark and the run that it is from.
    workloads: dict[object, tuple[Calibrated, Mark, TwinRun]] = field(default_factory=dict)

    @property
    def loads(self) -> list[Calibrated]:
        return [each for each, _, _ in self.workloads.values()]

    @property
    def marks(self) -> list[Mark]:
        return [each for _, each, _ in self.workloads.values()]

    @cached_property
    def rests_on_single_trials(self) -> bool:
        return any(each.single_trial for each in self.marks)

    @property
    def why_not(self) -> str | None:
        """Says why it gives no estimate, if it does not."""
        if self.obstacle or (len(self.workloads) >= NEIGHBOURS and self._has_working_sets):
            return self.obstacle
        return (
            f"Its twins are not calibrated: {count(len(self.workloads), 'workload')} gave rates and an interval. "
            f"Run the suite calibration on {self.source.machine}, under {self.present} and {self.setting}."
        )

    @property
    def _has_working_sets(self) -> bool:
        return any(each.workload == _CALIBRATING for each in self.marks)

    def cost_of(self, extra: Span) -> Span:
        """Turns the extra time into the share of its performance that the more protected side loses."""
        if self.is_weaker:
            return extra
        return Span(extra.low / (1 + extra.low), extra.high / (1 + extra.high))


def calibrations_from(twin_runs: Sequence[TwinRun]) -> list[Calibration]:
    """Joins the newest runs. Settings of different runs count as one if they gave the same state."""
    found: dict[object, Calibration] = {}
    for twin in _newest(twin_runs):
        assert twin.present
        for marks in groups_of(twin.measurements.marks, lambda each: each.setting):
            setting = twin.settings.get(marks[0].setting)
            if setting is None or all(each.is_noise for each in marks):
                continue
            key = twin_key_of(setting.facts, setting.states[-1]), None if shows_in_the_state(setting) else setting.name
            if key not in found:
                found[key] = _begun(twin, twin.present, setting, marks[0])
            for workload, calibrated, mark in _calibrated(twin, twin.present, marks):
                found[key].workloads.setdefault(workload, (calibrated, mark, twin))
    return list(found.values())


def _newest(twin_runs: Sequence[TwinRun]) -> list[TwinRun]:
    """Takes the newest runs of both kinds, so that nightly runs of applications never push the calibration out."""
    kinds = groups_of(twin_runs, lambda each: _CALIBRATING in each.run.workloads)
    taken = {each for own in kinds for each in islice((each for each in own if each.present), _MOST_RUNS // 2)}
    return [each for each in twin_runs if each in taken]


def _begun(twin: TwinRun, present: MeasuredSetting, setting: MeasuredSetting, mark: Mark) -> Calibration:
    found = Calibration(setting.name, twin, present.name, mark.against_protected if mark.relation == "cost" else None)
    now, then = present.states[-1], setting.states[-1]
    if now is None or then is None:
        found.obstacle = "No state was observed under it."
    elif not shows_in_the_state(setting):
        found.obstacle = "It changes programs or their host, and not what an entry into this kernel costs. Measure it."
    elif slowing := slowing_all_programs(now, then):
        found.obstacle = f"It differs in {list_briefly(slowing)}, which slows user code itself. Measure it."
    elif found.is_weaker is None:
        found.obstacle = "Neither it nor the present state is known to be the more protected, so it has no cost."
    else:
        found.left_out = slowing_some_programs(now, then)
    return found


def _calibrated(
    twin: TwinRun, present: MeasuredSetting, marks: Sequence[Mark]
) -> Iterator[tuple[object, Calibrated, Mark]]:
    """Pairs each workload's load with its figure. Other microbenchmarks mix unlike cases, so they are left out."""
    by_case = {content_id(each.workload, each.params, each.metric): each for each in marks if each.primary}
    for cases, load in _loads(twin, present).items():
        if not cases <= by_case.keys():
            continue
        mark = mean_mark([by_case[each] for each in sorted(cases)])
        is_fit = mark.workload == _CALIBRATING or mark.workload not in twin.measurements.microbenchmarks
        if (
            is_fit
            and mark.relation == "cost"
            and mark.low
            and mark.high
            and CONFOUNDERS.keys().isdisjoint(mark.caveats)
        ):
            sign = -1 if mark.against_protected else 1
            extra, *ends = (sign * (1 / ratio - 1) for ratio in (mark.value, mark.low, mark.high))
            yield cases, Calibrated(load, extra, Span(min(ends), max(ends))), mark


def _loads(twin: TwinRun, present: MeasuredSetting) -> dict[frozenset[UUID], Load]:
    """Gives each workload's mean load under the present setting. A workload is known by its primary cases."""
    rows = twin.db.execute(
        select(StoredExecution.id, StoredExecution.usage["rates"], Series.workload, Series.params, Series.metric)
        .select_from(Result)
        .join(Series)
        .join(StoredExecution)
        .join(Trial, Trial.id == Result.trial_id)
        .where(Trial.setting_id == present.frozen.id, Trial.excluded_at.is_(None), Result.is_primary)
    )
    counted: dict[frozenset[UUID], list[Rates]] = defaultdict(list)
    for own in groups_of(rows, lambda row: row[0]):
        if own[0][1] and load_of(rates := Rates(**own[0][1])):
            counted[frozenset(content_id(*row[2:]) for row in own)].append(rates)
    return {cases: load for cases, own in counted.items() if (load := load_of(mean_rates([(1, each) for each in own])))}
