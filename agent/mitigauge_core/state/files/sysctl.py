"""Reads FreeBSD's sysctls, from all of `sysctl -a` down to one answer in a typescript."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from mitigauge_core.protocol import Vulnerability
from mitigauge_core.state.files.reading import Reading, agreed, count, given, lines_around
from mitigauge_core.state.freebsd import (
    INTEL_ONLY,
    STATE_KNOBS,
    STATUS_SYSCTLS,
    SYSCTLS,
    cpu_flags,
    cpu_identity,
    last_cpu,
    read_freebsd_state,
)

UNMITIGATED = Vulnerability("vulnerable", "Vulnerable: Not mitigated, though the CPU may be immune")

_CLUES = ("vm.pmap.", "hw.", "machdep.", "kern.", "  Origin=", "## kenv")
_LINE = re.compile(r"((?:kern|vm|hw|machdep)\.[\w.]+)(:\s|=)\s*(\S.*)")
_OWN_CAPTURE = re.compile(
    r"^## kenv\n(?:[\w.]+=\S*\n|\n)*## sysctl\n(?:[\w.]+: .{1,200}\n|\n)*(?:## /var/run/.*\n(?:  \w.{1,1000}\n|\n)*)?",
    re.MULTILINE,
)
_NEWER_NAMES = {
    "machdep.mitigations.ibrs.disable": "hw.ibrs_disable",
    "machdep.mitigations.ibrs.active": "hw.ibrs_active",
    "machdep.mitigations.ssb.disable": "hw.spec_store_bypass_disable",
    "machdep.mitigations.ssb.active": "hw.spec_store_bypass_disable_active",
    "machdep.mitigations.mds.disable": "hw.mds_disable",
    "machdep.mitigations.mds.state": "hw.mds_disable_state",
}
# Asking for a mitigation may come to nothing, but turning it off always works.
_STATUS_WHEN_OFF = {
    ("hw.ibrs_disable", "1"): "0",
    ("hw.spec_store_bypass_disable", "0"): "0",
    ("hw.mds_disable", "0"): "inactive",
}
_FACTS = ("kern.ostype", "kern.hostname", "kern.vm_guest", "hw.machine_arch", "hw.ncpu", "hw.physmem", "hw.model")
_READ_ONLY = (*STATUS_SYSCTLS.values(), "kern.ostype", "hw.model", "vm.pmap.invpcid_works")


def read_sysctls(text: str) -> Reading | None:
    lines = lines_around(text, *_CLUES)
    if not lines:
        return None
    sysctls = _sysctls(lines)
    cpu = last_cpu("\n".join(line for line in lines if len(line) < 1000 and re.match(r"  \w[\w ]*=", line)))
    if own := agreed(("The capture", each.strip()) for each in _OWN_CAPTURE.findall(f"{text}\n")):
        return Reading("freebsd-sysctl", read_freebsd_state(f"{own['The capture']}\n"), _facts(sysctls, cpu))
    if sysctls.get("kern.ostype") != "FreeBSD" and not any(name in sysctls for name in STATE_KNOBS):
        return None
    implied = {
        STATUS_SYSCTLS[name]: status for (name, off), status in _STATUS_WHEN_OFF.items() if sysctls.get(name) == off
    }
    state = read_freebsd_state(_listing({**implied, **sysctls}, cpu))
    found = {name: _for_cpu(name, each, sysctls.get("hw.model", "")) for name, each in state.vulnerabilities.items()}
    knobs = {name: value for name, value in state.knobs.items() if name in sysctls}
    state = replace(state, vulnerabilities=found, knobs=knobs, raw=_listing(sysctls, cpu))
    return Reading("freebsd-sysctl", state, _facts(sysctls, cpu))


def _sysctls(lines: list[str]) -> dict[str, str]:
    found = [
        # A write is answered with "old -> new".
        (_NEWER_NAMES.get(line[1], line[1]), line[2], line[3].rpartition(" -> ")[2])
        for line in map(_LINE.fullmatch, map(str.strip, lines))
        if line
    ]
    # `sysctl -e` prints what loader.conf and sysctl.conf hold, but those are wishes and name nothing read-only.
    is_observed = any(name in _READ_ONLY for name, _, _ in found)
    return agreed(
        (name, value) for name, sign, value in found if (sign != "=" or is_observed) and _is_value(name, value)
    )


def _is_value(name: str, value: str) -> bool:
    """Says whether this is a value of a sysctl that we read, and not the description that `sysctl -d` prints."""
    if name not in STATE_KNOBS:
        return name in (*SYSCTLS, *_FACTS) and len(value) < 200
    if name.endswith("state"):
        return len(value) < 200 and not value.lower().endswith("state")
    return bool(re.fullmatch("[0-9]", value))


def _listing(sysctls: dict[str, str], cpu: str) -> str:
    lines = [f"{name}: {sysctls[name]}" for name in ("hw.model", *SYSCTLS) if name in sysctls]
    return "".join(f"{line}\n" for line in (*lines, *cpu.splitlines()))


def _for_cpu(name: str, found: Vulnerability, model: str) -> Vulnerability:
    """Settles a status by the CPU's model, since few saved files hold the boot messages that show an immune CPU."""
    if name in INTEL_ONLY and model.startswith(("AMD", "Hygon")):
        return Vulnerability("not-affected", "Not affected")
    return UNMITIGATED if found.raw.startswith("Unknown: Not mitigated") else found


def _facts(sysctls: dict[str, str], cpu: str) -> dict[str, Any]:
    identity = cpu_identity(cpu)
    return given(
        hostname=sysctls.get("kern.hostname"),
        system="FreeBSD",
        architecture=sysctls.get("hw.machine_arch"),
        cpus=count(sysctls.get("hw.ncpu")),
        memory_bytes=count(sysctls.get("hw.physmem")),
        cpu_vendor=identity.get("Origin"),
        cpu_name=sysctls.get("hw.model"),
        cpu_family=identity.get("Family"),
        cpu_model=identity.get("Model"),
        cpu_stepping=identity.get("Stepping"),
        cpu_flags=list(filter(None, cpu_flags(cpu))),
        guest=sysctls["kern.vm_guest"] != "none" if "kern.vm_guest" in sysctls else None,
    )
