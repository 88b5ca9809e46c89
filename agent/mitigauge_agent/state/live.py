"""Observes a machine by making a capture of it, so that live and saved states are read by the same code."""

from __future__ import annotations

from mitigauge_core.host.kernel import read_fields
from mitigauge_core.host.system import THIS_MACHINE, System
from mitigauge_core.protocol import State
from mitigauge_core.state.capture import read_state
from mitigauge_core.state.controls import FIELDS, raw_controls
from mitigauge_core.state.evidence import symbol_section
from mitigauge_core.state.freebsd import capture_freebsd
from mitigauge_core.state.knobs import knob_sections

_CPU = "/sys/devices/system/cpu"
# The clock speed is left out, since two observations of an unchanged machine must be equal.
_STEADY_FIELDS = ("vendor_id", "cpu family", "model", "model name", "stepping", "microcode", "flags", "bugs")


def observe_state(system: System = THIS_MACHINE) -> State:
    return read_state(capture_freebsd(system) if system.is_freebsd else _capture_linux(system))


def _capture_linux(system: System) -> str:
    cpu = read_fields(system.read("/proc/cpuinfo") or "")
    paths = sorted(f"{_CPU}/vulnerabilities/{file.name}" for file in system.path(_CPU).glob("vulnerabilities/*"))
    # On arm64, only a process's status tells ssbd=force-on from the default.
    is_arm = "CPU implementer" in cpu
    store_bypass = raw_controls(system.read("/proc/self/status") or "").get("ssbd") if is_arm else None
    sections = {
        "/proc/cmdline": system.read("/proc/cmdline"),
        "uname -r": system.kernel(),
        f"grep . {_CPU}/vulnerabilities/*": "\n".join(f"{path}:{system.read(path) or 'Unknown'}" for path in paths),
        **knob_sections(system),
        f"{_CPU}/smt/active": system.read(f"{_CPU}/smt/active"),
        FIELDS["ssbd"]: store_bypass,
        **(symbol_section(system) if "flags" in cpu else {}),
        "/proc/cpuinfo (first processor)": "\n".join(f"{name}: {cpu[name]}" for name in _STEADY_FIELDS if name in cpu),
    }
    return "".join(f"## {title}\n{body}\n" for title, body in sections.items() if body)
