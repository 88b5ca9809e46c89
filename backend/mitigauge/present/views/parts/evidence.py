"""Makes the tables of what was observed: machines' facts, and states side by side."""

import uuid
from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import and_, select
from sqlalchemy.dialects.postgresql import distinct_on
from sqlalchemy.orm import Session

from mitigauge.base.grouping import groups_of
from mitigauge.insight.fleet.processors import processor_of
from mitigauge.insight.states.differences import Observed, side_by_side
from mitigauge.present.views.model import Listing, row
from mitigauge.store.database import Json
from mitigauge.store.models.machines import Machine, Snapshot, StoredState
from mitigauge.store.models.runs import FrozenSetting, Run, Trial, TrialState
from mitigauge_core.protocol import State

_STATE = TypeAdapter(State)


def observed_in(db: Session, run_ids: Sequence[uuid.UUID], machines: Sequence[str]) -> list[Any]:
    """Loads, for each machine and setting, the facts and state of its last trial that counts."""
    link = and_(TrialState.trial_id == Trial.id, TrialState.role == "measured")
    return list(
        db.execute(
            select(
                Machine.name.label("machine"), FrozenSetting.name.label("setting"), Snapshot.facts, StoredState.observed
            )
            .select_from(Trial)
            .join(Run)
            .join(FrozenSetting, Trial.setting)
            .join(Machine, FrozenSetting.machine)
            .outerjoin(Snapshot, Trial.snapshot)
            .outerjoin(TrialState, link)
            .outerjoin(StoredState, StoredState.id == TrialState.state_id)
            .where(
                Trial.run_id.in_(run_ids),
                Machine.name.in_(machines),
                Trial.status == "finished",
                Trial.excluded_at.is_(None),
            )
            .ext(distinct_on(Machine.name, FrozenSetting.name))
            .order_by(Machine.name, FrozenSetting.name, Run.created_at.desc(), Trial.position.desc())
        )
    )


def fact_texts(facts: Json | None) -> dict[str, str]:
    """Spells a machine's facts. Imported facts are partial, so an empty text or a zero means unknown."""
    facts = facts or {}
    cpu = processor_of(facts)
    texts = {
        "CPU": cpu.name,
        "microarchitecture": cpu.microarchitecture,
        "CPUs": facts.get("cpus"),
        "memory": f"{facts['memory_bytes'] / 2**30:.1f} GiB" if facts.get("memory_bytes") else None,
        "system": facts.get("distribution") or facts.get("system"),
        "guest": {True: "yes", False: "no", None: None}[facts.get("guest")],
    }
    return {name: str(text or "unknown") for name, text in texts.items()}


def evidence_listings(db: Session, run_ids: Sequence[uuid.UUID], machines: Sequence[str]) -> list[Listing]:
    by_machine = groups_of(observed_in(db, run_ids, machines), lambda each: each.machine)
    facts = {own[0].machine: fact_texts(next((each.facts for each in own if each.facts), None)) for own in by_machine}
    rows = [row(machine, *texts.values()) for machine, texts in facts.items()]
    return (
        [Listing("Machines", head=["Machine", *fact_texts(None)], rows=rows), *map(_states, by_machine)] if rows else []
    )


def _states(own: Sequence[Any]) -> Listing:
    """Lists one machine's states. What all settings share comes once, since a column for each would not fit a page."""
    observed = {each.setting: Observed(_STATE.validate_python(each.observed)) for each in own if each.observed}
    title, unverified = (
        f"Observed state: {own[0].machine}",
        ", ".join(each.setting for each in own if not each.observed),
    )
    table = side_by_side(list(observed.values()))
    same = {each.name: each.texts[0] for each in table if not each.differs}
    rows = [
        row(each.name, ", ".join(setting for setting, _ in alike), alike[0][1])
        for each in table
        if each.differs
        for alike in groups_of(zip(observed, each.texts, strict=True), lambda pair: pair[1])
    ]
    immune = [name for name, text in same.items() if text == "Not affected"]
    rows += [row(name, "all", text) for name, text in same.items() if text not in ("Not affected", "unknown")]
    if immune:
        rows.append(row(", ".join(immune), "all", "Not affected"))
    note = f"No state was observed under {unverified}, so those figures are unverified." if unverified else ""
    return Listing(title, note, ["What", "Under", "Observed"], rows)
