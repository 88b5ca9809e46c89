"""Answers what mitigations are estimated to cost some machines. No figure of it is a measurement."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlalchemy.orm import Session

from mitigauge.base.grouping import groups_of
from mitigauge.base.reader_time import local_date
from mitigauge.base.spelling import count, list_briefly, spell_duration, spell_value
from mitigauge.insight.advice.choice import LEAST_GAIN
from mitigauge.insight.answers.answer import answer_with
from mitigauge.insight.answers.claims import Claim
from mitigauge.insight.answers.model import Answer, Caveat, KeyFigure, RunCaveat, Trust
from mitigauge.insight.estimates.calibration import Calibration
from mitigauge.insight.estimates.machines import Estimated, SettingEstimate, estimate_all
from mitigauge.insight.estimates.observed import USUAL_OBSERVATIONS, busiest_groups
from mitigauge.insight.estimates.schemas import BusyService, EstimatedSetting, Estimates, MachineEstimate
from mitigauge.insight.estimates.twin_runs import twin_runs_of
from mitigauge.insight.estimates.words import LACKS, spell_shares
from mitigauge.insight.inventory.members import Member, members_of
from mitigauge.stats.estimates.load import entries_per_second
from mitigauge.stats.estimates.neighbours import Span
from mitigauge.store.machines.service import machine_named, machines_labelled
from mitigauge_core.rates import GroupRates

_RARELY = "enters the kernel so rarely that measuring the mitigations there, such as PTI, is not worth a reboot."
_WIDE = 4
_WIDE_TRUST = "It is a wide estimate. More rounds on the twin, or a longer observation, may narrow it."
_TRUST = "It is an estimate, which is meant to hold the true cost in 8 cases of 10. Measure before you decide."


def chosen_members(db: Session, machines: Sequence[str], labels: Sequence[str]) -> list[Member]:
    """Lists these machines, or all. It refuses a name or a label that matches none."""
    labels = [each.strip().lower() for each in labels]
    members = members_of(db, machines, labels)
    for name in set(machines) - {each.name for each in members}:
        machine_named(db, name)
    if labels and not any(set(labels) <= set(each.labels) for each in members):
        machines_labelled(db, labels)
    return members


def estimates_of(
    db: Session,
    machines: Sequence[str] = (),
    labels: Sequence[str] = (),
    observations: int = USUAL_OBSERVATIONS,
    most_listed: int | None = None,
    with_services: bool = True,
) -> Estimates:
    """Estimates for these machines. The answer is about all of them, however few are listed."""
    members = chosen_members(db, machines, labels)
    if not members:
        return Estimates(answer=Answer("There is no machine yet."), machines=[])
    twin_runs = twin_runs_of(db, members)
    found = sorted(estimate_all(db, members, twin_runs, observations), key=_highest_first)
    groups = busiest_groups(db, [each.member.id for each in found[:most_listed] if each.observed and with_services])
    listed = [_document(each, groups.get(each.member.id, [])) for each in found[:most_listed]]
    return Estimates(answer=_answer(found, listed[0]), machines=listed)


def caveats_of_estimates(calibrations: Sequence[Calibration]) -> Iterator[Caveat]:
    if calibrations:
        yield Caveat("estimate", "An estimate is inferred from a twin's runs, and from the load while it was observed.")
    if left_out := list_briefly(name for each in calibrations for name in each.left_out):
        yield Caveat("user_code", f"An estimate leaves out what some programs lose through {left_out}.")


def why_none(found: Estimated) -> str:
    """Says why a machine has no estimate of what it pays now."""
    if found.lack:
        return LACKS[found.lack]
    weaker = (each.declined for each in found.settings if each.calibration.is_weaker)
    return next(filter(None, weaker), "No twin has been measured under a weaker setting.")


def _leading(found: Estimated) -> SettingEstimate | None:
    """Returns the estimate of what it pays now, or else of the dearest stronger setting."""
    stronger = (each for each in found.settings if each.cost)
    return found.paid or max(stronger, key=lambda each: each.cost.high if each.cost else 0, default=None)


def _highest_first(found: Estimated) -> tuple[float, bool, bool]:
    leading = _leading(found)
    return -leading.cost.high if leading and leading.cost else 1, not found.rarely_enters_kernel, not found.observed


def _answer(found: Sequence[Estimated], first: MachineEstimate) -> Answer:
    used = [each.calibration for machine in found for each in machine.settings if each.cost]
    used = [own[0] for own in groups_of(used, id)]
    quiet = [each.member.name for each in found if each.rarely_enters_kernel]
    lacking = [each for each in found if not _leading(each) and not each.rarely_enters_kernel]
    gaps = [
        RunCaveat("no_estimate", f"{_names(own)} {'has' if len(own) == 1 else 'have'} no estimate", reason=why)
        for own in groups_of(lacking, _why_no_figure)
        if (why := _why_no_figure(own[0]))
    ]
    findings: list[Claim | str] = []
    if (leading := _leading(found[0])) and leading.cost:
        estimated = sum(_leading(each) is not None for each in found)
        among = f" That is the highest of {estimated:,} estimates." if estimated > 1 else ""
        sides = (leading.calibration.present, leading.calibration.setting)[:: 1 if found[0].paid else -1]
        number, name = spell_shares(leading.cost), f"Estimated cost: {first.machine}"
        figure = KeyFigure(name, number, "an estimate, not a measurement", "“{}” against “{}”".format(*sides))
        findings.append(Claim(first.finding + among, figure))
    if quiet:
        findings.append(f"{list_briefly(quiet)}{': each' if len(quiet) > 1 else ''} {_RARELY}")
    also = [*caveats_of_estimates(used)]
    if quiet:
        also.append(Caveat("entries_only", "How rarely it enters the kernel says nothing of SSBD, STIBP or SMT off."))
    details = [first.activity] if len(found) == 1 and first.activity else []
    marks = [mark for each in used for mark in each.marks]
    answer = answer_with(marks, gaps, findings=findings, details=details, also=also)
    if not (leading and leading.cost and answer.complete):
        return answer
    return replace(answer, trust=_trust_in(leading.cost, answer.trust))


def _trust_in(cost: Span, otherwise: Trust | None) -> Trust:
    """No estimate is solid, however sound the measurements behind it are."""
    if otherwise and otherwise.level == "weak":
        return otherwise
    is_wide = cost.high > max(_WIDE * cost.low, LEAST_GAIN)
    return Trust("weak", _WIDE_TRUST) if is_wide else Trust("fair", _TRUST)


def _why_no_figure(found: Estimated) -> str:
    return why_none(found) if found.lack else next(each.declined for each in found.settings if each.declined)


def _names(found: Sequence[Estimated]) -> str:
    return list_briefly(each.member.name for each in found) if len(found) < 5 else count(len(found), "machine")


def _activity(found: Estimated, services: Sequence[BusyService]) -> str | None:
    if found.observed is None or found.load is None:
        return None
    named = list_briefly(each.name for each in services[:3] if each.kind != "other")
    return (
        f"In {spell_duration(found.observed.seconds)} of observation, up to {local_date(found.observed.newest_at)}, it "
        f"entered the kernel {spell_value(found.load.entries)} times in a second of busy CPU time."
    ) + (f" Among its services, most came from {named}." if named else "")


def _document(found: Estimated, groups: Sequence[GroupRates]) -> MachineEstimate:
    name, observed, leading = found.member.name, found.observed, _leading(found)
    if leading:
        finding = f"Estimate for {name}: {_finding(leading)}"
    else:
        finding = f"{name} {_RARELY}" if found.rarely_enters_kernel else f"No estimate. {_why_no_figure(found)}"
    services = [
        BusyService(name=each.name, kind=each.kind, entries_per_second=entries)
        for each in groups
        if (entries := entries_per_second(each.rates))
    ]
    return MachineEstimate(
        machine=name,
        finding=finding,
        activity=_activity(found, services),
        observed_at=observed.newest_at if observed else None,
        observed_seconds=observed.seconds if observed else 0,
        rates=observed.rates if observed else None,
        entries_per_cpu_second=found.load.entries if found.load else None,
        rarely_enters_kernel=found.rarely_enters_kernel,
        settings=list(map(_setting, found.settings)),
        services=services,
    )


def _setting(estimate: SettingEstimate) -> EstimatedSetting:
    own = estimate.calibration
    return EstimatedSetting(
        setting=own.setting,
        present=own.present,
        is_weaker=own.is_weaker,
        estimated_cost=estimate.cost,
        declined=estimate.declined,
        finding=f"Estimate: {_finding(estimate)}" if estimate.cost else f"No estimate. {estimate.declined}",
        twin=own.source.machine,
        run_id=own.source.run_id,
        calibrated_workloads=len(own.workloads),
    )


def _finding(estimate: SettingEstimate) -> str:
    assert estimate.cost
    own, amount = estimate.calibration, spell_shares(estimate.cost)
    if own.is_weaker:
        return f"its present mitigations cost {amount} against {own.setting}."
    return f"{own.setting} would cost {amount} against its present state."
