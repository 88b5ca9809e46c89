"""Words the inventory: its headline, each machine's verdict, and the age of a state."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from mitigauge.base.spelling import count, list_briefly
from mitigauge.insight.inventory.members import Member
from mitigauge.store.database import now

_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))
_MOST_NAMED = 5


@dataclass(frozen=True)
class Tally:
    """Counts machines. One machine may be in several of the counts."""

    machines: int
    violating: int
    exposed: int
    mitigations_off: int
    undeclared: int
    stale: int
    without_state: int
    held: int
    covering: int


def tally_of(members: Sequence[Member]) -> Tally:
    verdicts = [each.verdict for each in members]
    return Tally(
        machines=len(members),
        violating=verdicts.count("violates"),
        exposed=sum(each.is_exposed for each in members),
        mitigations_off=sum(each.posture.has_mitigations_off for each in members),
        undeclared=sum(each.use is None for each in members),
        stale=sum(each.is_stale for each in members),
        without_state=verdicts.count("no-state"),
        held=sum(each.is_held for each in members),
        covering=verdicts.count("covers"),
    )


def headline_of(tally: Tally) -> str:
    """Sums up machines in one sentence. It says that all are covered only if each is known to be."""
    if not tally.machines:
        return "No machine matches."
    parts = [
        (tally.violating, "violates its use", "violate their use"),
        (tally.covering, "covers its use", "cover their use"),
        (tally.mitigations_off, "runs with mitigations off", "run with mitigations off"),
        (tally.exposed, "is exposed", "are exposed"),
        (tally.undeclared, "has no declared use", "have no declared use"),
        (tally.stale, "has a stale state", "have a stale state"),
        (tally.without_state, "has no known state", "have no known state"),
        (tally.held, "is held by a run", "are held by a run"),
    ]
    said = [f"{number:,} {one if number == 1 else several}" for number, one, several in parts if number]
    return f"Of {count(tally.machines, 'machine')}, {list_briefly(said, most=len(said))}."


def finding_of(member: Member) -> str:
    """Says whether a machine covers its use, or why that cannot be judged, and how old its state is."""
    if member.state_at is None:
        return "It cannot be judged, because no state outside a run is known."
    source = "from a state file made" if member.is_from_file else "as its agent saw it"
    state = f"The state is {source} {spell_age(member.state_at)} ago{', which is stale' if member.is_stale else ''}."
    if member.violations:
        return f"It violates its use, {member.use}: it is open to {violations_in_words(member)}. {state}"
    off = " It runs with mitigations off." if member.posture.has_mitigations_off else ""
    if member.use is None:
        return f"It cannot be judged, because it has no declared use.{off} {state}"
    if member.is_held:
        return f"It covered its use, {member.use}, but a run may have changed it since.{off} {state}"
    return f"It {'covered' if member.is_stale else 'covers'} its use, {member.use}.{off} {state}"


def violations_in_words(member: Member) -> str:
    return list_briefly((each.title for each in member.violations), _MOST_NAMED)


def spell_age(time: datetime) -> str:
    """Spells the time since then in the largest unit that it holds at least twice."""
    seconds = max(int((now() - time).total_seconds()), 0)
    unit, length = next((each for each in _UNITS if seconds >= 2 * each[1]), ("second", 1))
    return count(seconds // length, unit)
