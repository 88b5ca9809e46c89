"""Machines to resolve settings for: real captures, and synthetic ones written from the kernels' sources."""

from dataclasses import replace
from pathlib import Path

from mitigauge_core.host.kernel import read_fields
from mitigauge_core.protocol import Facts, State, Switch
from mitigauge_core.settings.arguments import mitigation_arguments
from mitigauge_core.settings.catalogue import machine_settings
from mitigauge_core.settings.resolve import resolve
from mitigauge_core.state.capture import read_state
from mitigauge_core.state.freebsd import cpu_flags, cpu_identity

# Made by booting Debian's 6.1 kernel, and in linux-6.12/ its 6.12, on QEMU's CPU models.
CAPTURES = Path(__file__).parents[1] / "agent/captures"


def captured(name: str) -> State:
    return read_state((CAPTURES / f"{name}.txt").read_text())


def facts_of(state: State, architecture: str = "x86_64") -> Facts:
    if "vm.pmap.pti" in state.knobs:
        vendor = cpu_identity(state.raw).get("Origin")
        return Facts("test", "FreeBSD", "amd64", 2, 2**30, cpu_vendor=vendor, cpu_flags=cpu_flags(state.raw))
    cpu = read_fields(state.raw)
    flags = cpu.get("flags", "").split()
    return Facts("test", "Linux", architecture, 2, 2**30, cpu_vendor=cpu.get("vendor_id"), cpu_flags=flags)


def catalogue(state: State, architecture: str = "x86_64"):
    return {setting.name: setting for setting in machine_settings(facts_of(state, architecture), state)}


def boot(arguments: str) -> Switch:
    return Switch("boot", mitigation_arguments(arguments))


def resolved(state: State, *switches: Switch, architecture: str = "x86_64"):
    return resolve("test", "", list(switches), facts_of(state, architecture), state)


def synthetic(texts: dict[str, str], flags: str | None = None, kernel: str = "6.8.0", **fields) -> State:
    listing = "".join(f"/sys/devices/system/cpu/vulnerabilities/{name}:{raw}\n" for name, raw in texts.items())
    cpu = "" if flags is None else f"vendor_id: GenuineIntel\nflags: {flags}\n"
    return replace(read_state(listing + cpu), kernel=kernel, **{"cmdline": "ro", **fields})


def edited(state: State, *replacements: tuple[str, str]) -> State:
    """A synthetic state: the same capture with some of its text replaced."""
    text = state.raw
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    return replace(read_state(text), kernel=state.kernel)


SYNTHETIC_FREEBSD = """\
## kenv
## sysctl
kern.osrelease: 14.1-RELEASE
kern.smp.threads_per_core: 2
vm.pmap.pti: 1
vm.pmap.pcid_enabled: 1
machdep.hyperthreading_allowed: 1
hw.ibrs_disable: 1
hw.spec_store_bypass_disable: 0
machdep.mitigations.taa.enable: 0
hw.mds_disable: 0
machdep.mitigations.rngds.enable: 1
machdep.mitigations.zenbleed.enable: 2
machdep.mitigations.flush_rsb_ctxsw: 1
hw.ibrs_active: 0
hw.spec_store_bypass_disable_active: 0
hw.mds_disable_state: inactive
machdep.mitigations.taa.state: inactive
machdep.mitigations.rngds.state: Mitigated
machdep.mitigations.zenbleed.state: Not applicable
## /var/run/dmesg.boot (CPU)
  Origin="GenuineIntel"  Id=0x506e3  Family=0x6  Model=0x5e  Stepping=3
  Features2=0x7ffafbff<SSE3,PCID,AVX>
  Structured Extended Features3=0xbc000e00<MCUOPT,MD_CLEAR,IBPB,STIBP,L1DFL,ARCH_CAP,SSBD>
  IA32_ARCH_CAPS=0xc04<RSBA>
"""
