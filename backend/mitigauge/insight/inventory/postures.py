"""Works out, once for each profile, all that the inventory says of the machines that share it."""

import uuid
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from mitigauge.control.coverage.vectors import Use
from mitigauge.insight.advice.exposure import Exposure, exposures_of
from mitigauge.insight.fleet.processors import Processor, processor_of
from mitigauge.insight.inventory.twins import Build, TwinKey, build_of, twin_key_of
from mitigauge.store.models.machines import Profile
from mitigauge_core.protocol import State
from mitigauge_core.settings.arguments import mitigation_arguments

_STATE: TypeAdapter[State | None] = TypeAdapter(State | None)
_MOST_KEPT = 12_000
# A profile never changes, so a process may keep what it has made of one.
_kept: dict[uuid.UUID, "Posture"] = {}


@dataclass(frozen=True, eq=False)
class Posture:
    """A profile's facts and state, and what follows from them."""

    facts: Mapping[str, Any]
    state: State | None
    _violations: dict[tuple[Use, bool | None], tuple[Exposure, ...]] = field(default_factory=dict)

    @cached_property
    def build(self) -> Build | None:
        return build_of(self.facts, self.state)

    @cached_property
    def twin_key(self) -> TwinKey | None:
        return twin_key_of(self.facts, self.state)

    @cached_property
    def twin_id(self) -> str | None:
        return self.twin_key.id if self.twin_key else None

    @cached_property
    def processor(self) -> Processor:
        return processor_of(self.facts)

    @cached_property
    def statuses(self) -> dict[str, str]:
        """Maps each vulnerability that the kernel reports to its status."""
        return {name: each.status for name, each in self.state.vulnerabilities.items()} if self.state else {}

    @cached_property
    def open_names(self) -> set[str]:
        """Names the vulnerabilities that are open to anyone."""
        return {each.name for each in self.violations("tenants")}

    @cached_property
    def is_vulnerable(self) -> bool:
        """Says whether the kernel calls the machine vulnerable to anything, wholly or in part."""
        return self.has_mitigations_off or not {"vulnerable", "partial"}.isdisjoint(self.statuses.values())

    @cached_property
    def has_mitigations_off(self) -> bool:
        """Says whether the machine booted with `mitigations=off`.

        Without a command line, it goes by the reports: both variants of Spectre are open only after that argument,
        or after others that come to the same.
        """
        if self.state and self.state.cmdline is not None:
            return mitigation_arguments(self.state.cmdline).get("mitigations", "").startswith("off")
        return self.statuses.get("spectre_v1") == self.statuses.get("spectre_v2") == "vulnerable"

    @cached_property
    def runs_no_mitigation(self) -> bool:
        """Says whether it has its mitigations off, and no other argument has brought one back."""
        if self.state is None or not self.has_mitigations_off or self.state.pti:
            return False
        return len(mitigation_arguments(self.state.cmdline or "")) <= 1

    @cached_property
    def without_state(self) -> "Posture":
        return Posture(self.facts, None)

    def violations(self, use: Use | None, host_smt: bool | None = None) -> tuple[Exposure, ...]:
        """Lists the exposures that matter to this use. With no use or no state, there is nothing to judge."""
        if use is None or self.state is None:
            return ()
        if (use, host_smt) not in self._violations:
            found = exposures_of(self.state, self.facts, host_smt)
            self._violations[use, host_smt] = tuple(each for each in found if each.matters_to(use))
        return self._violations[use, host_smt]


UNKNOWN = Posture({}, None)


def posture_of(profile: Profile) -> Posture:
    posture = _kept.get(profile.id) or Posture(profile.facts, _STATE.validate_python(profile.state))
    if len(_kept) >= _MOST_KEPT:
        _kept.clear()
    _kept[profile.id] = posture
    return posture


def postures_of(db: Session, profile_ids: Collection[uuid.UUID]) -> dict[uuid.UUID, Posture]:
    found = {each: posture for each in profile_ids if (posture := _kept.get(each))}
    if missing := [each for each in profile_ids if each not in found]:
        profiles = db.scalars(select(Profile).where(Profile.id == func.any(missing)))
        found |= {each.id: posture_of(each) for each in profiles}
    return found
