"""Gives each machine's state as metrics."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.insight.inventory.members import Member, members_of
from mitigauge.present.runs.alarms import alarms
from mitigauge.store.models.machines import Machine
from mitigauge.web.monitoring.gauges import gauge

_ALARMS = ("weakened", "overdue", "lost", "unrestored")


def state_metrics(db: Session) -> Iterator[str]:
    """Yields the gauges of each machine that has had an agent, or a state file."""
    seen = select(Machine.id, Machine.last_seen_at, Machine.agent_version).where(Machine.last_seen_at.is_not(None))
    agents = {row.id: row for row in db.execute(seen)}
    members = [each for each in members_of(db) if each.state or each.id in agents]
    with_agent = [each for each in members if each.id in agents]
    versions = {key: row.agent_version for key, row in agents.items()}
    yield gauge(
        "machine_info",
        "What the machine's agent or state file last reported.",
        ["machine", "cpu", "kernel", "microcode", "agent_version"],
        ((_description(each, versions.get(each.id)), 1) for each in members),
    )
    yield _per_machine("online", "Whether the machine's agent has called in lately.", with_agent, lambda m: m.is_online)
    yield _per_machine(
        "last_seen_timestamp_seconds",
        "When the machine's agent last called in.",
        with_agent,
        lambda each: _seconds(agents[each.id].last_seen_at),
    )
    yield gauge(
        "machine_vulnerability",
        "The status of each vulnerability outside runs.",
        ["machine", "vulnerability", "status"],
        (((each.name, *pair), 1) for each in members for pair in each.posture.statuses.items()),
    )
    raised = {(each.machine, each.kind) for each in alarms(db)}
    yield gauge(
        "machine_alarm",
        "Whether a run has the machine weakened now, or it is overdue, lost or unrestored.",
        ["machine", "kind"],
        (((each.name, kind), (each.name, kind) in raised) for each in with_agent for kind in _ALARMS),
    )
    yield from _inventory_metrics(members)


def _inventory_metrics(members: Sequence[Member]) -> Iterator[str]:
    with_state = [each for each in members if each.state]
    yield gauge(
        "machine_violations",
        "How many open vulnerabilities matter to the machine's use. It is absent without a use or a state.",
        ["machine", "use"],
        (((each.name, each.use), len(each.violations)) for each in with_state if each.use),
    )
    yield _per_machine("use_declared", "Whether the machine has a use.", members, lambda each: each.use is not None)
    yield _per_machine(
        "mitigations_off",
        "Whether the machine runs with mitigations off outside runs.",
        with_state,
        lambda each: each.posture.has_mitigations_off,
    )
    yield _per_machine("state_stale", "Whether the machine's state is stale.", with_state, lambda each: each.is_stale)
    yield _per_machine(
        "state_timestamp_seconds",
        "When the machine's state outside runs was last known to hold.",
        with_state,
        lambda each: _seconds(each.state_at),
    )


def _per_machine(name: str, meaning: str, members: Sequence[Member], value: Callable[[Member], float | None]) -> str:
    return gauge(f"machine_{name}", meaning, ["machine"], (((each.name,), value(each)) for each in members))


def _seconds(time: datetime | None) -> float | None:
    return time.timestamp() if time else None


def _description(member: Member, agent_version: str | None) -> Sequence[str]:
    versions = (member.state.kernel, member.state.microcode) if member.state else (None, None)
    return [member.name, *(each or "" for each in (member.facts.get("cpu_name"), *versions, agent_version))]
