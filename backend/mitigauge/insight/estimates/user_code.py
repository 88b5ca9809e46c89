"""Finds the mitigations that slow user code itself. No count of entries into the kernel tells what those cost."""

import re
from collections.abc import Callable

from mitigauge.control.coverage.wordings import words
from mitigauge.store.results.observed_levels import observed_levels
from mitigauge_core.protocol import State


def _says(vulnerability: str, pattern: str) -> Callable[[State], bool]:
    def holds(state: State) -> bool:
        report = state.vulnerabilities.get(vulnerability)
        return report is not None and re.search(pattern, words(report.raw)) is not None

    return holds


def _runs(factor: str) -> Callable[[State], bool]:
    return lambda state: observed_levels(state).get(factor) == "on"


_FOR_ALL_PROGRAMS = {
    "SMT off": lambda state: state.smt is False,
    "SSBD for every process": _says("spec_store_bypass", r"store bypass disabled$"),
    "STIBP for every process": _says("spectre_v2", r"stibp (forced|always on)"),
}
IN_SANDBOXES = "SSBD or STIBP for containers and other sandboxes"
_FOR_SOME_PROGRAMS = {
    IN_SANDBOXES: _says("spec_store_bypass", r"seccomp"),
    "the microcode that slows gather instructions": _runs("gds"),
    "the microcode that slows RDRAND": _runs("srbds"),
    "switching TSX off": _says("tsx_async_abort", r"tsx disabled"),
}


def slowing_all_programs(one: State, other: State) -> list[str]:
    """Names the mitigations that slow every program, and run in only one of the states."""
    return [name for name, runs in _FOR_ALL_PROGRAMS.items() if runs(one) != runs(other)]


def slowing_some_programs(one: State, other: State) -> list[str]:
    """Names the mitigations that slow programs of one kind, and run in only one of the states."""
    return [name for name, runs in _FOR_SOME_PROGRAMS.items() if runs(one) != runs(other)]
