"""Judges whether machines cover their use, for `mitigauge verify`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy.orm import Session

from mitigauge.control.coverage.vectors import Use
from mitigauge.insight.inventory.members import Member, Verdict, members_of
from mitigauge.insight.inventory.words import finding_of, headline_of, tally_of
from mitigauge.store.database import now
from mitigauge.store.machines.labels import known_labels
from mitigauge_core.errors import unknown_name


@dataclass(frozen=True)
class Verified:
    name: str
    use: Use | None
    verdict: Verdict
    violations: list[str]
    state_at: datetime | None
    finding: str


@dataclass(frozen=True)
class Verification:
    # The exit status: 3 if a machine violates its use, or else 4 unless every one is known to cover it.
    status: Literal[0, 3, 4]
    headline: str
    # Says of each name or label that matched nothing why it did not.
    unmatched: list[str]
    checked_at: datetime
    # How many machines have an agent that is online, but has not yet confirmed its state since the time asked for.
    awaited: int
    machines: list[Verified]


def verify(
    db: Session, machines: Sequence[str], labels: Sequence[str], use: Use | None, since: datetime | None
) -> Verification:
    """Judges the machines that are named or have all the labels. An agent's state from before `since` is stale."""
    checked_at, usual = now(), members_of(db, machines, labels, use)
    members = [each.stale_before(since) if since and not each.is_from_file else each for each in usual]
    awaited = sum(_will_soon_confirm(each) for each in usual if since and each.state_at and each.state_at < since)
    unmatched, tally = _unmatched(db, members, machines, labels), tally_of(members)
    is_covered = 0 < tally.covering == tally.machines and not unmatched
    return Verification(
        status=3 if tally.violating else 0 if is_covered else 4,
        headline=headline_of(tally),
        unmatched=unmatched,
        checked_at=checked_at,
        awaited=awaited,
        machines=list(map(_verified, members)),
    )


def _will_soon_confirm(member: Member) -> bool:
    return member.is_online and not (member.is_stale or member.is_in_run or member.is_from_file)


def _verified(member: Member) -> Verified:
    return Verified(
        member.name,
        member.use,
        member.verdict,
        member.violation_names,
        member.state_at,
        finding_of(member),
    )


def _unmatched(db: Session, members: Sequence[Member], machines: Sequence[str], labels: Sequence[str]) -> list[str]:
    found = {each.name for each in members}
    said = [f"There is no machine called {name!r}." for name in machines if name not in found]
    if labels and not any(set(labels) <= set(each.labels) for each in members):
        said.append(_why_none_has(db, labels))
    return said


def _why_none_has(db: Session, labels: Sequence[str]) -> str:
    known = known_labels(db)
    if unknown := [label for label in labels if label not in known]:
        return unknown_name("label", unknown[0], known) if known else "No machine has a label yet."
    return f"No machine has all of the labels {', '.join(labels)}."
