"""Works out for each machine the share of its capacity that mitigations take, and how that is known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal

from sqlalchemy.orm import Session

from mitigauge.base.errors import UserError
from mitigauge.base.grouping import groups_of
from mitigauge.control.coverage.vectors import Use
from mitigauge.insight.advice.choice import LEAST_GAIN
from mitigauge.insight.advice.performance import mean_by_setting
from mitigauge.insight.answers.caveats import CONFOUNDERS
from mitigauge.insight.answers.marks import Mark, as_cost
from mitigauge.insight.estimates.calibration import Calibration
from mitigauge.insight.estimates.machines import Estimated, SettingEstimate, estimate_all
from mitigauge.insight.estimates.observed import USUAL_OBSERVATIONS
from mitigauge.insight.estimates.service import chosen_members, why_none
from mitigauge.insight.estimates.twin_runs import TwinRun, twin_runs_of
from mitigauge.insight.inventory.members import Member
from mitigauge.insight.inventory.postures import Posture
from mitigauge.insight.inventory.twins import TwinKey
from mitigauge.stats.estimates.neighbours import Span
from mitigauge_core.errors import unknown_name

# Only `measured` comes from the machine's own runs. The other two are estimates.
Basis = Literal["measured", "observed", "assumed"]
_MOST_RUNS = 10
_NO_CORES = "The number of cores is not known. Import a fuller state file."
_RARELY = "The kernel is entered so rarely that measuring is not worth a reboot."


@dataclass(frozen=True)
class Saving:
    """What a machine would win under a setting that still covers its use."""

    setting: str
    share: Span
    source: TwinRun


@dataclass(frozen=True, eq=False)
class Share:
    basis: Basis
    source: TwinRun
    # The weakest measured setting, and what the present mitigations cost against it.
    against: str
    cost: Span
    saving: Saving | None
    # The figures that it rests on: those of applications, or else a calibration.
    marks: Sequence[Mark] = ()
    calibration: Calibration | None = None

    @property
    def is_of_all_mitigations(self) -> bool:
        weakest = self.source.settings[self.against]
        return Posture(weakest.facts, weakest.states[-1]).runs_no_mitigation


@dataclass(frozen=True)
class Shares:
    known: list[tuple[Member, Share]]
    # These come with the reason.
    unknown: list[tuple[Member, str]]
    switched_off: list[Member]


@dataclass(frozen=True)
class FleetRuns:
    """Holds some machines, and the runs of their twins."""

    db: Session
    members: list[Member]
    twin_runs: Mapping[TwinKey, list[TwinRun]]

    @classmethod
    def of(cls, db: Session, labels: Sequence[str]) -> "FleetRuns":
        members = chosen_members(db, (), labels)
        return cls(db, members, twin_runs_of(db, members))

    @cached_property
    def applications(self) -> list[str]:
        return sorted({name for own in self.twin_runs.values() for each in own for name in each.applications})


def shares_of(fleet: FleetRuns, like: str | None) -> Shares:
    """Prefers a machine's own measurements, then an estimate from its rates, and then its twin's application `like`."""
    if like and like not in fleet.applications:
        raise UserError(unknown_name("application", like, fleet.applications, " in the runs of these machines' twins"))
    with_applications = (each for own in fleet.twin_runs.values() for each in own if each.applications)
    by_machine = {(own[0].machine, own[0].key.id): own for own in groups_of(with_applications, _machine_and_state)}
    could_assume = set() if like else {twin_id for _, twin_id in by_machine}

    @cache
    def assumed(key: TwinKey, use: Use | None) -> Share | None:
        runs = [each for each in fleet.twin_runs.get(key, ()) if like in each.applications]
        return _of_runs("assumed", runs, use, like)

    found = Shares([], [], [each for each in fleet.members if each.posture.runs_no_mitigation])
    paying = [each for each in fleet.members if not each.posture.runs_no_mitigation]
    for estimated in estimate_all(fleet.db, paying, fleet.twin_runs, USUAL_OBSERVATIONS):
        member = estimated.member
        own_runs = by_machine.get((member.name, member.posture.twin_id or ""), [])
        share = _of_runs("measured", own_runs, member.use) or _of_rates(estimated)
        if like and not share and member.twin_key:
            share = assumed(member.twin_key, member.use)
        if share and member.cpus:
            found.known.append((member, share))
        else:
            why = _NO_CORES if share else _RARELY if estimated.rarely_enters_kernel else why_none(estimated)
            if not share and member.posture.twin_id in could_assume:
                why += " You can also assume that one of the twin's applications stands for the work."
            found.unknown.append((member, why))
    return found


def _machine_and_state(twin: TwinRun) -> tuple[str, TwinKey]:
    return twin.machine, twin.key


def _of_runs(basis: Basis, runs: Sequence[TwinRun], use: Use | None, workload: str | None = None) -> Share | None:
    """Takes the cost from the newest run with the weakest setting, so that a narrower run does not lower it.

    The saving is the newest that advice recommends, unless a later run has measured that setting again.
    """
    shares = [share for each in runs[:_MOST_RUNS] if (share := _of_applications(basis, each, use, workload))]
    if not shares:
        return None
    widest, measured_later = max(shares, key=lambda each: each.source.openings(each.against)), set[str]()
    for each in shares:
        if each.saving and each.saving.setting not in measured_later:
            # Another run may have had other applications, but no machine can win back more than it pays.
            within = Span(min(each.saving.share.low, widest.cost.low), min(each.saving.share.high, widest.cost.high))
            return replace(widest, saving=replace(each.saving, share=within))
        measured_later |= each.source.settings.keys()
    return replace(widest, saving=None)


def _of_applications(basis: Basis, twin: TwinRun, use: Use | None, workload: str | None = None) -> Share | None:
    """Takes the mean of a run's applications, and as the setting to change to the one that advice recommends."""
    marks = [each for each in twin.measurements.applications if workload in (None, each.workload)]
    weaker = {name: mean for name, mean in mean_by_setting(marks).items() if _is_a_sound_gain(mean)}
    if not weaker:
        return None
    against = max(weaker, key=twin.openings)
    advised = twin.advice(use, workload).recommended if use else None
    is_saving = advised in weaker and weaker[advised].outcome == "faster"
    saving = Saving(advised, _span(weaker[advised]), twin) if advised and is_saving else None
    return Share(basis, twin, against, _span(weaker[against]), saving, marks=[weaker[against]])


def _is_a_sound_gain(mean: Mark) -> bool:
    is_weaker = mean.relation == "cost" and mean.against_protected and not mean.is_noise
    return is_weaker and mean.low is not None and CONFOUNDERS.keys().isdisjoint(mean.caveats)


def _span(mean: Mark) -> Span:
    cost = as_cost(mean)
    return Span(max(1 - (cost.high or 1), 0), max(1 - (cost.low or 0), 0))


def _of_rates(found: Estimated) -> Share | None:
    paid, use = found.paid, found.member.use
    if paid is None or paid.cost is None:
        return None
    savings = filter(None, (_estimated_saving(each, use) for each in found.settings if use))
    saving = max(savings, key=lambda each: each.share.low, default=None)
    own = paid.calibration
    return Share("observed", own.source, own.setting, paid.cost, saving, calibration=own)


def _estimated_saving(estimate: SettingEstimate, use: Use) -> Saving | None:
    """Counts a gain only if the low end of its range is worth a risk, and the setting was seen to cover the use."""
    own = estimate.calibration
    if not (estimate.cost and own.is_weaker and estimate.cost.low >= LEAST_GAIN) or own.rests_on_single_trials:
        return None
    judged = next(each for each in own.source.advice(use).settings if each.setting == own.setting)
    return Saving(own.setting, estimate.cost, own.source) if judged.covers and not judged.obstacle else None
