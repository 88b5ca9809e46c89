"""Compares a loader's default entry with what is running."""

from __future__ import annotations

from mitigauge_core.host.system import System
from mitigauge_core.settings.arguments import mitigation_arguments, spell
from mitigauge_core.state.evidence import MARKER


def why_differs(system: System, kernel: str, cmdline: str, *, to_pin: str, to_edit: str) -> str | None:
    """Says how a Linux default entry differs from the running kernel and its mitigation arguments.

    It returns None during a one-shot of ours. `to_pin` tells the user how to make the running kernel the default, and
    `to_edit` how to change the default's arguments.
    """
    running = system.read("/proc/cmdline") or ""
    if any(word.startswith(f"{MARKER}=") for word in running.split()):
        return None
    if kernel != system.kernel():
        return (
            f"A reboot would start kernel {kernel}, but {system.kernel()} is running. "
            f"Reboot into {kernel} first, or {to_pin}."
        )
    return why_arguments_differ(cmdline, running, to_edit)


def why_arguments_differ(default: str, running: str, to_edit: str) -> str | None:
    next_time, now = mitigation_arguments(default), mitigation_arguments(running)
    if next_time != now:
        return (
            f"The default boot entry has {_spelt(next_time)}, but the running kernel has {_spelt(now)}. "
            f"Reboot first, or {to_edit}."
        )
    return None


def _spelt(arguments: dict[str, str]) -> str:
    return f"`{spell(arguments)}`" if arguments else "no mitigation arguments"
