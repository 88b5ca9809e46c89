"""Observes this machine's hardware and software."""

from __future__ import annotations

import os
import re

from mitigauge_agent.state import containers
from mitigauge_core.host.kernel import IS_LINUX, read_fields, read_value
from mitigauge_core.host.system import THIS_MACHINE, System
from mitigauge_core.protocol import Facts
from mitigauge_core.state.freebsd import cpu_flags, cpu_identity, describe_cpu

_GUEST_PRODUCTS = re.compile(r"kvm|qemu|vmware|virtual|xen|google compute", re.IGNORECASE)


def observe_facts(system: System = THIS_MACHINE) -> Facts:
    return _freebsd_facts(system) if system.is_freebsd else _linux_facts(system)


def usable_memory() -> int:
    """Returns the bytes of installed memory, or the container's limit if that is lower.

    The page cache counts against that limit.
    """
    limit = read_value("/sys/fs/cgroup/memory.max") or ""
    return min(_installed_memory(), int(limit)) if limit.isdigit() else _installed_memory()


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def os_release(system: System = THIS_MACHINE) -> dict[str, str]:
    return dict(re.findall(r'^(\w+)="?(.*?)"?$', system.read("/etc/os-release") or "", re.MULTILINE))


def _linux_facts(system: System) -> Facts:
    """Reads the facts from /proc and /sys. On a system without those, it falls back on what the C library knows."""
    uname, cpuinfo = os.uname(), system.read("/proc/cpuinfo") or ""
    cpu = read_fields(cpuinfo)
    flags = cpu.get("flags", cpu.get("Features", "")).split()
    memory = re.search(r"^MemTotal: +([0-9]+) kB", system.read("/proc/meminfo") or "", re.MULTILINE)
    brand = "machdep.cpu.brand_string" if uname.sysname == "Darwin" else "hw.model"
    return Facts(
        hostname=system.read("/proc/sys/kernel/hostname") or uname.nodename,
        system=uname.sysname,
        architecture=system.read("/proc/sys/kernel/arch") or uname.machine,
        cpus=len(re.findall(r"^processor\b", cpuinfo, re.MULTILINE)) or os.cpu_count() or 1,
        memory_bytes=int(memory[1]) * 1024 if memory else _installed_memory(),
        distribution=os_release(system).get("PRETTY_NAME"),
        cpu_vendor=cpu.get("vendor_id", cpu.get("CPU implementer")),
        cpu_name=cpu.get("model name", cpu.get("cpu")) if IS_LINUX else system.ask("sysctl", "-n", brand) or None,
        cpu_family=cpu.get("cpu family", cpu.get("CPU architecture")),
        cpu_model=cpu.get("model", cpu.get("CPU part")),
        cpu_stepping=cpu.get("stepping", cpu.get("CPU revision")),
        cpu_flags=flags,
        guest="hypervisor" in flags if "flags" in cpu else _guest_by_firmware(system),
        container=any(system.path(mark).exists() for mark in containers.MARKS),
    )


def _freebsd_facts(system: System) -> Facts:
    names = ("kern.hostname", "hw.machine_arch", "hw.ncpu", "hw.physmem", "hw.model", "kern.vm_guest")
    sysctls = read_fields(system.ask("sysctl", "-i", *names, "security.jail.jailed") or "")
    description = describe_cpu(system)
    cpu = cpu_identity(description)
    return Facts(
        hostname=sysctls.get("kern.hostname") or os.uname().nodename,
        system="FreeBSD",
        architecture=sysctls.get("hw.machine_arch") or os.uname().machine,
        cpus=int(sysctls.get("hw.ncpu") or os.cpu_count() or 1),
        memory_bytes=int(sysctls.get("hw.physmem") or _installed_memory()),
        distribution=os_release(system).get("PRETTY_NAME"),
        cpu_vendor=cpu.get("Origin"),
        cpu_name=sysctls.get("hw.model"),
        cpu_family=cpu.get("Family"),
        cpu_model=cpu.get("Model"),
        cpu_stepping=cpu.get("Stepping"),
        cpu_flags=cpu_flags(description),
        guest=sysctls["kern.vm_guest"] != "none" if "kern.vm_guest" in sysctls else None,
        container=sysctls.get("security.jail.jailed") == "1",
    )


def _installed_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _guest_by_firmware(system: System) -> bool | None:
    """Returns True if the firmware names a known hypervisor, and otherwise None.

    Off x86 no CPU flag marks a guest, and a name that we do not know proves nothing.
    """
    product = " ".join(system.read(f"/sys/class/dmi/id/{name}") or "" for name in ("sys_vendor", "product_name"))
    return True if _GUEST_PRODUCTS.search(product) else None
