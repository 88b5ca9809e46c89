"""Reads a process's own speculation controls from /proc/PID/status."""

from __future__ import annotations

from mitigauge_core.host.kernel import read_fields

FIELDS = {"ssbd": "Speculation_Store_Bypass", "stibp": "SpeculationIndirectBranch"}
# The kernel speaks of the speculation, so for indirect branches "disabled" means that the mitigation is on.
_LEVELS = {
    **dict.fromkeys(("thread mitigated", "thread force mitigated", "globally mitigated"), "on"),
    **dict.fromkeys(("conditional disabled", "conditional force disabled", "always disabled"), "on"),
    **dict.fromkeys(("thread vulnerable", "vulnerable", "conditional enabled", "always enabled"), "off"),
    **dict.fromkeys(("not vulnerable", "not affected"), "not-affected"),
}


def raw_controls(status: str) -> dict[str, str]:
    """Returns the kernel's words for each control that it reports."""
    fields = read_fields(status)
    return {control: fields[field] for control, field in FIELDS.items() if field in fields}


def levels(raw: dict[str, str]) -> dict[str, str]:
    """Turns the kernel's words for each control into on, off, not-affected or unknown."""
    return {control: _LEVELS.get(raw.get(control, ""), "unknown") for control in FIELDS}


def seccomp_mode(status: str) -> str | None:
    return {"0": "off", "1": "strict", "2": "filter"}.get(read_fields(status).get("Seccomp", ""))
