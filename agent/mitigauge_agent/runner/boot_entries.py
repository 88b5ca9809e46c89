"""Works out what to boot for a setting, and tells which boot the machine is in."""

from __future__ import annotations

import re
from collections.abc import Sequence

from mitigauge_agent.loaders.base import BootEntry
from mitigauge_core.host.system import System
from mitigauge_core.protocol import State, Switch
from mitigauge_core.settings.arguments import command_line, mitigation_arguments, spell
from mitigauge_core.settings.switches import BOOT, kernel_of, values_of
from mitigauge_core.state.evidence import MARKER

# A boot that fails must end in a reset, not at a prompt: in the kernel, in Debian's initramfs, or in dracut's.
_FALL_BACK = ("panic=10", "rd.shell=0", "rd.emergency=reboot")


def entry_for(system: System, original: State, switches: Sequence[Switch], marker: str | None = None) -> BootEntry:
    """Returns the kernel and arguments that apply these switches to the `original` state.

    With a marker, the entry is recognisable as ours, and on Linux it resets the machine if it fails to boot.
    """
    values = values_of(switches, BOOT)
    marks = [f"{MARKER}={marker}"] if marker else []
    if system.is_freebsd:
        arguments = " ".join([spell(values or {}), *marks]).strip()
    else:
        arguments = command_line(original.cmdline or "", values, [*_FALL_BACK, *marks] if marker else [])
    return BootEntry(kernel_of(switches) or original.kernel or system.kernel(), arguments)


def marker_of(state: State) -> str | None:
    """Returns the marker of the one-shot entry that was booted, or None in a boot that is not ours."""
    found = re.search(rf"(?:^|\s){re.escape(MARKER)}=(\S+)", state.cmdline or "")
    return found[1] if found else None


def boot_departures(before: State, after: State) -> list[str]:
    """Describes how the kernel and its mitigation arguments differ between two states."""
    earlier, later = (
        {"kernel": state.kernel, "mitigation arguments": spell(dict(sorted(_arguments(state).items()))) or "none"}
        for state in (before, after)
    )
    return [
        f"the {name}: {earlier[name]} before, {later[name]} now" for name in earlier if earlier[name] != later[name]
    ]


def was_booted(system: System, entry: BootEntry, state: State) -> bool:
    if system.is_freebsd:  # loader.conf adds tunables of its own
        return state.kernel == entry.kernel and set(entry.arguments.split()) <= set((state.cmdline or "").split())
    return state.kernel == entry.kernel and _arguments(state) == mitigation_arguments(entry.arguments)


def _arguments(state: State) -> dict[str, str]:
    return mitigation_arguments(state.cmdline or "")
