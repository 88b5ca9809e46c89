"""Decides which machines are twins: those with the same CPU, microcode, kernel and mitigation state.

What is not known of one machine never equals what is known of another.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from mitigauge.base.digests import content_id
from mitigauge.control.coverage.cpus import cpu_of
from mitigauge.control.coverage.wordings import words
from mitigauge_core.protocol import State
from mitigauge_core.state.classify import CUT
from mitigauge_core.state.differences import knob_key, mitigation_levels

# The mitigations that are in force, as sorted pairs of a name and its level.
Levels = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Build:
    """All that makes two machines alike, but for their mitigation state."""

    cpu_vendor: str | None
    cpu_name: str | None
    cpu_family: int | None
    cpu_model: int | None
    cpu_stepping: int | None
    guest: bool | None
    microcode: str | None
    kernel: str


@dataclass(frozen=True)
class TwinKey:
    build: Build
    levels: Levels

    @property
    def id(self) -> str:
        """Returns a short name for the group, which stays the same between requests."""
        return content_id(repr(self)).hex[:10]


def build_of(facts: Mapping[str, Any], state: State | None) -> Build | None:
    """Gives None if the CPU or the kernel is unknown. Such a machine is nobody's twin."""
    if state is None or not state.kernel:
        return None
    cpu, name = cpu_of(state, facts), " ".join((facts.get("cpu_name") or "").split())
    if not name and (cpu.vendor is None or cpu.model is None):
        return None
    return Build(
        cpu.vendor, name or None, cpu.family, cpu.model, cpu.stepping, cpu.guest, state.microcode, state.kernel
    )


def twin_key_of(facts: Mapping[str, Any], state: State | None) -> TwinKey | None:
    """Gives None if the build is unknown, or if the state has no report or may have lost a part of one."""
    build = build_of(facts, state)
    if build is None or state is None:
        return None
    if not state.vulnerabilities or any(CUT in each.raw for each in state.vulnerabilities.values()):
        return None
    return TwinKey(build, levels_of(state))


def levels_of(state: State) -> Levels:
    """Lists the mitigations in force, in the same words whichever tool read the state."""
    reports = {name: replace(each, raw=_as_the_kernel_has_it(each.raw)) for name, each in state.vulnerabilities.items()}
    levels = mitigation_levels(replace(state, vulnerabilities=reports))
    # Few state files hold this knob, and while it is on it says no more than SMT's own level.
    if levels.get(knob_key("smt")) == "on":
        del levels[knob_key("smt")]
    return tuple(sorted((name, words(level)) for name, level in levels.items()))


def _as_the_kernel_has_it(report: str) -> str:
    """Puts back those colons that lscpu drops and that `mitigation_levels` looks for."""
    return re.sub(r"(^KVM|; VMX):? ", r"\1: ", re.sub(r"^Mitigation;", "Mitigation:", report))
