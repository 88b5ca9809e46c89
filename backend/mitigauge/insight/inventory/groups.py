"""Groups machines into twins, and says which few to measure so as to cover the most cores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import count, list_briefly
from mitigauge.insight.inventory.members import Member
from mitigauge.insight.inventory.snapshots import postures_of_snapshots
from mitigauge.store.models.machines import Machine, Snapshot
from mitigauge.store.models.runs import Job, Trial
from mitigauge.store.visibility import NOT_DELETED

Readiness = Literal["allowed", "not-allowed", "no-agent"]
_READIEST_FIRST: tuple[Readiness, ...] = ("allowed", "not-allowed", "no-agent")
_MOST_SUGGESTED, _MOST_LISTED = 5, 20


@dataclass(frozen=True)
class Suggestion:
    """The twin to measure. Nothing here says that it is safe to reboot."""

    id: int
    name: str
    # Whether it has an agent, and whether that is online with a policy that allows rebooting and weakening.
    readiness: Readiness


@dataclass(frozen=True)
class TwinGroup:
    id: str
    cpu: str
    guest: bool | None
    microcode: str | None
    kernel: str
    # The mitigation arguments that most of them have. None if the command line is unknown.
    arguments: str | None
    smt: bool | None
    machines: int
    # The sum over those machines whose number of logical CPUs is known.
    cores: int
    machines_without_cores: int
    measured: bool
    # Only the few largest groups that are not measured have one.
    to_measure: Suggestion | None


@dataclass(frozen=True)
class Twins:
    headline: str
    # The largest groups, and any other in which a machine is suggested.
    groups: list[TwinGroup]
    total_groups: int
    # How many machines have a state, but too little of it to be anyone's twin.
    ungrouped: int


def twins_among(db: Session, members: Sequence[Member]) -> Twins:
    groups = groups_of((each for each in members if each.posture.twin_id), lambda each: each.posture.twin_id)
    groups.sort(key=lambda group: (-_cores(group), -len(group), group[0].name))
    measured = _measured_ids(db) if groups else set()
    chosen = [group for group in groups if group[0].posture.twin_id not in measured][:_MOST_SUGGESTED]
    allowed = _allowed_to_reboot(db) if chosen else set()
    suggestions = {group[0].id: _suggestion(group, allowed) for group in chosen}
    listed = [
        _described(group, group[0].posture.twin_id in measured, suggestions.get(group[0].id))
        for position, group in enumerate(groups)
        if position < _MOST_LISTED or group[0].id in suggestions
    ]
    ungrouped = sum(each.state is not None and each.posture.twin_id is None for each in members)
    return Twins(_headline(listed, members), listed, len(groups), ungrouped)


def measured_snapshots() -> Select[int]:
    """Selects the snapshots of the finished trials of every ended job that rebooted or switched its machine."""
    trials = select(Snapshot.id).join(Trial, Trial.snapshot_id == Snapshot.id).join(Job, Job.id == Trial.job_id)
    return (
        trials.join(Job.run)
        .where(Job.state == "finished", Job.disrupts, Trial.status == "finished", NOT_DELETED)
        .distinct()
    )


def _measured_ids(db: Session) -> set[str | None]:
    postures = postures_of_snapshots(db, db.scalars(measured_snapshots()).all())
    return {each.twin_id for each in postures.values()}


def _allowed_to_reboot(db: Session) -> set[int]:
    allowing = Machine.policy.contains({"allow_reboot": True, "allow_weakening": True})
    return set(db.scalar(select(func.array_agg(Machine.id)).where(allowing)) or ())


def _suggestion(group: Sequence[Member], allowed: set[int]) -> Suggestion:
    """Picks the twin that is nearest to being measurable. Among those it prefers one that runs no untrusted code."""

    def readiness(member: Member) -> Readiness:
        if member.id in allowed and member.is_online and not member.needs_upgrade:
            return "allowed"
        return "not-allowed" if member.has_agent else "no-agent"

    best = min(group, key=lambda each: (_READIEST_FIRST.index(readiness(each)), each.use != "trusted", each.is_stale))
    return Suggestion(best.id, best.name, readiness(best))


def _described(group: Sequence[Member], measured: bool, to_measure: Suggestion | None) -> TwinGroup:
    first = group[0]
    assert first.build is not None
    assert first.state is not None
    return TwinGroup(
        id=first.posture.twin_id or "",
        cpu=first.posture.processor.name,
        guest=first.build.guest,
        microcode=first.build.microcode,
        kernel=first.build.kernel,
        arguments=Counter(each.state.cmdline for each in group if each.state).most_common(1)[0][0],
        smt=first.state.smt,
        machines=len(group),
        cores=_cores(group),
        machines_without_cores=sum(each.cpus is None for each in group),
        measured=measured,
        to_measure=to_measure,
    )


def _cores(members: Sequence[Member]) -> int:
    return sum(each.cpus or 0 for each in members)


def _headline(groups: Sequence[TwinGroup], members: Sequence[Member]) -> str:
    if not groups:
        return "No machine can have a twin, since none has a state with its CPU and kernel."
    chosen = [each for each in groups if each.to_measure]
    if not chosen:
        return "Every group of twins has a measured machine."
    names = list_briefly((each.to_measure.name for each in chosen if each.to_measure), _MOST_SUGGESTED)
    of = "more of the" if any(each.measured for each in groups) else "of"
    covered = f"{sum(each.machines for each in chosen):,} {of} {count(len(members), 'machine')}"
    if cores := sum(each.cores for each in chosen):
        known = "" if all(each.cpus for each in members) else " that are known"
        covered += f", with {cores:,} of the {count(_cores(members), 'core')}{known}"
    return f"Measuring {names} would give a measured twin to {covered}."
