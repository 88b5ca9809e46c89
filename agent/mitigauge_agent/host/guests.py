"""Counts the virtual machines that run on this host."""

from __future__ import annotations

from mitigauge_core.host.kernel import read_value
from mitigauge_core.host.system import System

# As in /proc/PID/comm, which keeps 15 characters.
_HYPERVISORS = (
    *("qemu-system", "qemu-kvm", "firecracker", "cloud-hyperviso", "crosvm", "lkvm"),
    *("VBoxHeadless", "VirtualBoxVM", "vmware-vmx"),
)


def running_guests(system: System) -> int:
    if system.is_freebsd:
        return len(list(system.path("/dev/vmm").glob("*")))
    if "control_d" in (system.read("/proc/xen/capabilities") or ""):
        # The header and Domain-0 are no guests. If `xl` fails, assume more than the one that a run may include.
        listing = system.ask("xl", "list")
        return len(listing.splitlines()) - 2 if listing else 2
    names = [read_value(process / "comm") or "" for process in system.path("/proc").iterdir() if process.name.isdigit()]
    by_name = sum(name.startswith(_HYPERVISORS) or name == "kvm" for name in names)
    return max(by_name, len(list(system.path("/sys/kernel/debug/kvm").glob("[0-9]*-[0-9]*"))))
