"""Lists the mitigations that root can switch without a reboot, and reads and writes them."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import NamedTuple

from mitigauge_core.errors import AgentError
from mitigauge_core.host.system import System
from mitigauge_core.protocol import State


class Knob(NamedTuple):
    # None for a FreeBSD sysctl.
    path: str | None
    # The values that may be written and later undone. Reading the knob may give others.
    values: tuple[str, ...]


_READ_ONLY = " (read-only)"
_OWNER_WRITES = 0o200  # by the mode, since root passes any test of access
_RHEL = "/sys/kernel/debug/x86"
_TO_1 = ("0", "1")
_TO_2 = (*_TO_1, "2")
_TO_3 = (*_TO_2, "3")
_TO_4 = (*_TO_3, "4")

# In the order of writing: ibrs_enabled moves retp_enabled, and FreeBSD's TAA moves its MDS.
KNOBS = {
    "smt": Knob("/sys/devices/system/cpu/smt/control", ("on", "off")),
    "vmentry_l1d_flush": Knob("/sys/module/kvm_intel/parameters/vmentry_l1d_flush", ("never", "cond", "always")),
    "nx_huge_pages": Knob("/sys/module/kvm/parameters/nx_huge_pages", ()),
    "mitigate_smt_rsb": Knob("/sys/module/kvm/parameters/mitigate_smt_rsb", ()),
    "pti_enabled": Knob(f"{_RHEL}/pti_enabled", _TO_1),
    "ibrs_enabled": Knob(f"{_RHEL}/ibrs_enabled", _TO_4),
    "retp_enabled": Knob(f"{_RHEL}/retp_enabled", _TO_1),
    "ibpb_enabled": Knob(f"{_RHEL}/ibpb_enabled", _TO_2),
    "hw.ibrs_disable": Knob(None, _TO_1),
    "hw.spec_store_bypass_disable": Knob(None, _TO_2),
    "machdep.mitigations.taa.enable": Knob(None, _TO_3),
    "hw.mds_disable": Knob(None, _TO_3),
    "machdep.mitigations.rngds.enable": Knob(None, _TO_1),
    "machdep.mitigations.zenbleed.enable": Knob(None, _TO_2),
    "machdep.mitigations.flush_rsb_ctxsw": Knob(None, _TO_1),
}
# These come and go with their modules.
MODULE_KNOBS = ("vmentry_l1d_flush", "nx_huge_pages", "mitigate_smt_rsb")
# On Intel CPUs with Retbleed, RHEL answers retp_enabled=1 with IBRS. Only 2 insists, and reads back as 1.
_INSISTING = {("retp_enabled", "1"): "2"}


def knob_sections(system: System) -> dict[str, str]:
    """Makes the sections of a capture that hold this Linux machine's knobs."""
    sections = {}
    for knob in KNOBS.values():
        if knob.path and (value := system.read(knob.path)):
            fixed = knob.path.startswith(_RHEL) and not system.path(knob.path).stat().st_mode & _OWNER_WRITES
            sections[knob.path] = value + _READ_ONLY if fixed else value
    return sections


def read_knobs(sections: Mapping[str, str]) -> dict[str, str]:
    return {name: sections[path].splitlines()[0] for name, (path, _) in KNOBS.items() if path and path in sections}


def writable_knobs(state: State) -> dict[str, str]:
    """Returns the state's knob values that can be written back, in the order that restores them."""
    return in_writing_order({name: value for name, value in state.knobs.items() if _can_write(name, value)})


def in_writing_order(values: Mapping[str, str]) -> dict[str, str]:
    return {name: values[name] for name in KNOBS if name in values}


def write_knob(system: System, name: str, value: str) -> None:
    """Sets a knob, or raises AgentError. A write can succeed and do nothing, so the caller must verify the state."""
    path = _checked_path(name, value)
    if path is None:
        system.run("sysctl", f"{name}={value}")
        return
    try:
        _overwrite(system, path, value)
        if (name, value) in _INSISTING and system.read(path) != value:
            _overwrite(system, path, _INSISTING[name, value])
    except OSError as error:
        raise AgentError(f"Cannot write {value} to {path}: {error.strerror}.") from None


def knob_script(system: System, name: str, value: str) -> str:
    """Returns one line of POSIX sh that does what `write_knob` does."""
    path = _checked_path(name, value)
    if path is None:
        return shlex.join([system.which("sysctl") or str(system.path("/sbin/sysctl")), f"{name}={value}"])
    file = shlex.quote(str(system.path(path)))
    line = f"[ -e {file} ] && echo {value} >{file}"
    if (name, value) in _INSISTING:
        line += f' && {{ read -r now <{file}; [ "$now" = {value} ] || echo {_INSISTING[name, value]} >{file}; }}'
    return line


def _can_write(name: str, value: str) -> bool:
    thread_count = name == "smt" and value.isascii() and value.isdigit()
    return thread_count or (name in KNOBS and value in KNOBS[name].values)


def _checked_path(name: str, value: str) -> str | None:
    if not _can_write(name, value):
        raise AgentError(f"{name!r} is not a knob that can be set to {value!r} and back.")
    return KNOBS[name].path


def _overwrite(system: System, path: str, value: str) -> None:
    system.path(path).stat()  # never make a knob that is not there
    system.path(path).write_text(f"{value}\n", encoding="ascii")
