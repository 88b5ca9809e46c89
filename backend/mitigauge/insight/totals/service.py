"""Totals a fleet's cost in three parts that are never added: the measured, the estimated and the unknown."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import count, list_briefly
from mitigauge.insight.answers.answer import answer_with
from mitigauge.insight.answers.caveats import is_a_loss
from mitigauge.insight.answers.model import Answer, Caveat, RunCaveat
from mitigauge.insight.estimates.service import caveats_of_estimates
from mitigauge.insight.estimates.words import spell_amounts
from mitigauge.insight.inventory.members import Member
from mitigauge.insight.totals.schemas import Amount, CostGroup, FleetCost, Part, Size, UnknownGroup
from mitigauge.insight.totals.shares import FleetRuns, Share, Shares, shares_of
from mitigauge.stats.estimates.neighbours import Span

_Known = Sequence[tuple[Member, Share]]
_NOTHING = Span(0, 0)
_ASSUMPTIONS = [
    "A cost is the share of a machine's capacity that mitigations take when it is fully busy, times its logical CPUs.",
    "On a measured machine, the applications of its newest run stand for its work, and each weighs the same.",
    "A range puts every machine at the same end of its own, since twins share their errors.",
    "What can be won back counts only settings that were measured on a twin, and were seen to cover the machine's use.",
]


def fleet_cost_from(fleet: FleetRuns, core_price: float | None, like: str | None) -> FleetCost:
    """With `like`, a machine with no figure of its own is assumed to lose what that application lost on its twin."""
    found = shares_of(fleet, like)
    measured = _part([each for each in found.known if each[1].basis == "measured"], core_price)
    estimated = _part([each for each in found.known if each[1].basis != "measured"], core_price)
    unknown = _size([member for member, _ in found.unknown])
    groups = [_group(own, core_price, like) for own in groups_of(found.known, _likeness)]
    by_reason = [_unknown_group(own) for own in groups_of(found.unknown, lambda each: each[1])]
    return FleetCost(
        answer=_answer(found, measured, estimated, unknown, like),
        measured=measured,
        estimated=estimated,
        unknown=unknown,
        switched_off=_size(found.switched_off),
        groups=sorted(groups, key=lambda each: (each.kind != "measured", -each.cost.cores.high)),
        unknown_groups=sorted(by_reason, key=lambda each: (-each.cores, -each.machines)),
        applications=fleet.applications,
        assumptions=_ASSUMPTIONS,
    )


def spell_amount(amount: Amount) -> str:
    money = f", worth {spell_amounts(amount.money)}" if amount.money and amount.money.high else ""
    return f"{spell_amounts(amount.cores)} cores{money}"


def _size(members: Sequence[Member]) -> Size:
    cpus = [each.cpus or 0 for each in members]
    return Size(machines=len(members), cores=sum(cpus), all_cores_known=all(cpus))


def _part(known: _Known, core_price: float | None) -> Part:
    def amount(shares: Iterator[tuple[Member, Span]]) -> Amount:
        cores = sum((share.times(member.cpus or 0) for member, share in shares), _NOTHING)
        return Amount(cores=cores, money=cores.times(core_price) if core_price else None)

    return Part(
        **vars(_size([member for member, _ in known])),
        cost=amount((member, share.cost) for member, share in known),
        can_win_back=amount((member, share.saving.share) for member, share in known if share.saving),
    )


def _likeness(known: tuple[Member, Share]) -> tuple[object, ...]:
    member, share = known
    return member.posture.twin_id, member.use, share.basis, share.against, share.saving and share.saving.setting


def _group(known: _Known, core_price: float | None, like: str | None) -> CostGroup:
    member, share = known[0]
    source = share.saving.source if share.saving else share.source
    bases = {
        "measured": "their own runs",
        "observed": f"observed rates and the runs of {source.machine}",
        "assumed": f"{like} on {source.machine}",
    }
    part, to_take = _part(known, core_price), share.saving.setting if share.saving else None
    saving = f" The setting {to_take} would win back {spell_amount(part.can_win_back)}." if to_take else ""
    return CostGroup(
        **vars(part),
        finding=f"Mitigations take {spell_amount(part.cost)}, against {share.against}.{saving}",
        kind="measured" if share.basis == "measured" else "estimate",
        basis=bases[share.basis],
        names=list_briefly(each.name for each, _ in known),
        twins=member.posture.twin_id or "",
        cpu=member.posture.processor.name,
        use=member.use,
        against=share.against,
        setting_to_take=to_take,
        twin=source.machine,
        run_id=source.run_id,
    )


def _unknown_group(unknown: Sequence[tuple[Member, str]]) -> UnknownGroup:
    members = [member for member, _ in unknown]
    return UnknownGroup(**vars(_size(members)), reason=unknown[0][1], names=list_briefly(each.name for each in members))


def _answer(found: Shares, measured: Part, estimated: Part, unknown: Size, like: str | None) -> Answer:
    parts = [(word, part) for word, part in (("Measured", measured), ("Estimated", estimated)) if part.machines]
    costs = [
        f"{word} on {count(part.machines, 'machine')} with {count(part.cores, 'core')}: "
        f"at full load, mitigations take {spell_amount(part.cost)}."
        for word, part in parts
    ]
    off = len(found.switched_off)
    details = [f"Mitigations are off on {count(off, 'machine')}, so no cost is counted there."] if off else []
    if parts:
        findings = [" ".join(costs), _of_savings(parts, not any(member.use for member, _ in found.known))]
    else:
        findings = [] if unknown.machines else [details.pop() if details else "There is no machine yet."]
    shares = [
        own[0] for own in groups_of((share for _, share in found.known), lambda each: id(each.calibration or each))
    ]
    calibrations = [each.calibration for each in shares if each.calibration]
    marks = [mark for each in shares for mark in (each.calibration.marks if each.calibration else each.marks)]
    gaps = [
        each for share in shares if share.marks for each in share.source.measurements.run_caveats if is_a_loss(each)
    ]
    if unknown.machines:
        everyone = len(found.known) + len(found.unknown) + off
        verb = "has" if unknown.machines == 1 else "have"
        text = f"{unknown.machines:,} of {count(everyone, 'machine')} {verb} no known cost"
        [(why, number)] = Counter(why for _, why in found.unknown).most_common(1)
        gaps = [
            RunCaveat(
                "unknown_cost", text, reason=why if number == unknown.machines else f"For {number:,} of them: {why}"
            ),
            *gaps,
        ]
    also = [*caveats_of_estimates(calibrations), *_caveats(found, like)]
    return replace(answer_with(marks, gaps, findings=findings, details=details, also=also), trust=None)


def _of_savings(parts: Sequence[tuple[str, Part]], has_no_use: bool) -> str:
    if has_no_use:
        return "Declare the machines' uses to learn what can be won back."
    won = [
        f"{spell_amount(part.can_win_back)} ({word.lower()})" for word, part in parts if part.can_win_back.cores.high
    ]
    if not won:
        return "No measured setting is shown to win any of it back while covering the machines' uses."
    return f"While every use stays covered, you could win back {', and '.join(won)}."


def _caveats(found: Shares, like: str | None) -> Iterator[Caveat]:
    def about(code: str, members: Sequence[Member], sentence: str) -> Iterator[Caveat]:
        if members:
            yield Caveat(code, f"{sentence} This holds for {list_briefly(each.name for each in members)}.")

    known = [member for member, _ in found.known]
    everyone = [*known, *(member for member, _ in found.unknown), *found.switched_off]
    yield from about(
        "violations",
        [each for each in everyone if each.violations],
        "Some machines do not cover their use now. What it would cost to close that is not counted.",
    )
    yield from about(
        "assumed_work",
        [member for member, share in found.known if share.basis == "assumed"],
        f"Machines were assumed to lose as much as {like} did on their twin. Nothing shows that they do.",
    )
    yield from about(
        "some_mitigations",
        [member for member, share in found.known if not share.is_of_all_mitigations],
        "A cost is against a setting that keeps some mitigations, so it is not the whole cost.",
    )
    yield from about(
        "undeclared_use", [each for each in known if not each.use], "With no declared use, nothing can be won back."
    )
    yield from about(
        "stale_state", [each for each in known if each.is_stale], "A state is stale, and may have changed."
    )
