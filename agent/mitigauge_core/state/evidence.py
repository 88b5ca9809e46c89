"""Reads what a state shows besides its mitigations: the switches that its kernel knows, and its extra arguments."""

from __future__ import annotations

import re
from functools import lru_cache

from mitigauge_core.host.system import System
from mitigauge_core.protocol import State

ATTACK_VECTORS, L1D_FLUSH, STUFFING = "attack_vectors", "l1d_flush_switch", "call_depth_tracking"
# Distributions backport switches, so a version says little. These functions exist only where the switch does.
_SYMBOLS = {
    ATTACK_VECTORS: ("cpu_attack_vector_mitigated",),
    L1D_FLUSH: ("l1d_flush_force_sigbus",),
    STUFFING: ("call_depth_return_thunk", "__x86_return_skl"),
}
# Under this title a capture names the switches whose functions are in that file.
KALLSYMS = "/proc/kallsyms"
# On a boot's command line, this precedes the name of each argument that only the host's policy allows.
EXTRA_MARKER = "mitigauge.extra"
# What stands for the value of such an argument that has none.
GIVEN = "given"
# The kernel argument, or FreeBSD tunable, that every boot of ours has.
MARKER = "mitigauge.boot"


def symbol_section(system: System) -> dict[str, str]:
    """Makes the section of a capture that says which switches the running kernel knows."""
    boot_id = system.boot_id()
    return {KALLSYMS: _known_in_boot(system, boot_id) if boot_id else _known(system)}


def known_switches(state: State) -> frozenset[str] | None:
    """Returns the switches that the state's kernel knows, or None if its symbols were not read."""
    found = re.search(rf"^## {KALLSYMS}\n(.*)", state.raw, re.MULTILINE)
    return frozenset(found[1].split()) if found else None


def has_tsx(state: State) -> bool:
    return re.search(r"^flags\s*:.*\brtm\b", state.raw, re.MULTILINE) is not None


def extra_arguments(cmdline: str) -> dict[str, str]:
    """Finds the arguments on this command line that a setting took from the host's policy."""
    if EXTRA_MARKER not in cmdline:
        return {}
    words = [word.partition("=")[::2] for word in cmdline.split()]
    names = {value for name, value in words if name == EXTRA_MARKER}
    return {name: value for name, value in words if name in names}


@lru_cache(maxsize=1)
def _known_in_boot(system: System, _boot_id: str) -> str:
    """Caches `_known` for one boot, since the symbol table has several megabytes."""
    return _known(system)


def _known(system: System) -> str:
    table = system.read(KALLSYMS)
    if not table:
        return ""
    lines = f"{table}\n"
    return " ".join(name for name, symbols in _SYMBOLS.items() if any(f" {s}\n" in lines for s in symbols)) or "none"
