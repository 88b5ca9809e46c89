"""Defines the settings of FreeBSD on x86, and what its tunables and sysctls do."""

from __future__ import annotations

import re

from mitigauge_core.settings.rules import (
    ArgumentEffect,
    BootSituation,
    BuiltInSetting,
    KernelLacks,
    NoEffect,
    Platform,
    Unavailable,
)
from mitigauge_core.settings.verification import BUT
from mitigauge_core.state.differences import knob_key
from mitigauge_core.state.freebsd import STATUS_SYSCTLS

_IBRS, _SSBD, _MDS = "hw.ibrs_disable", "hw.spec_store_bypass_disable", "hw.mds_disable"
_TAA, _SRBDS, _ZENBLEED = (f"machdep.mitigations.{name}.enable" for name in ("taa", "rngds", "zenbleed"))
_RSB = "machdep.mitigations.flush_rsb_ctxsw"
# FreeBSD has no single switch for all mitigations, so the setting `off` names each one.
OFF_TUNABLES = {"vm.pmap.pti": "0"}
OFF_KNOBS = {_IBRS: "1", **dict.fromkeys((_SSBD, _TAA, _MDS, _SRBDS, _ZENBLEED, _RSB), "0")}

_OFFERS = (
    BuiltInSetting(
        "nosmt", "Sibling threads off from boot, which halves the CPU count.", "machdep.hyperthreading_allowed=0"
    ),
    BuiltInSetting("no-pti", "Page-table isolation (Meltdown) off.", "vm.pmap.pti=0"),
    BuiltInSetting("force-pti", "Page-table isolation on, even where the CPU does not need it.", "vm.pmap.pti=1"),
    BuiltInSetting("no-pcid", "PCID off, which makes page-table isolation dearer.", "vm.pmap.pcid_enabled=0"),
    BuiltInSetting("ibrs", "IBRS (Spectre v2) on in the kernel.", runtime=f"{_IBRS}=0"),
    BuiltInSetting("no-ibrs", "IBRS (Spectre v2) off.", runtime=f"{_IBRS}=1"),
    BuiltInSetting("ssbd-always", "Store bypass disabled (Spectre v4) for every process.", runtime=f"{_SSBD}=1"),
    BuiltInSetting("no-ssbd", "Store bypass (Spectre v4) allowed.", runtime=f"{_SSBD}=0"),
    BuiltInSetting("mds", "CPU buffer clearing (MDS) on, by the method that suits the CPU.", runtime=f"{_MDS}=3"),
    BuiltInSetting("no-mds", "CPU buffer clearing (MDS) off, and TAA's use of it too.", runtime=f"{_MDS}=0"),
    BuiltInSetting(
        "taa", "TAA mitigated, by disabling TSX or else by switching MDS's clearing on.", runtime=f"{_TAA}=3"
    ),
    BuiltInSetting("no-taa", "The mitigation of TAA off.", runtime=f"{_TAA}=0"),
    BuiltInSetting("no-srbds", "The microcode's protection of RDRAND and RDSEED (SRBDS) off.", runtime=f"{_SRBDS}=0"),
    BuiltInSetting("no-zenbleed", "The mitigation of Zenbleed off.", runtime=f"{_ZENBLEED}=0"),
    BuiltInSetting(
        "no-rsb-flush", "The flush of the return stack buffer on context switches off.", runtime=f"{_RSB}=0"
    ),
)


def _tunable(name: str, key: str, *also_moves: str) -> ArgumentEffect:
    def rule(situation: BootSituation, value: str) -> dict[str, str]:
        _require_sysctl(situation, name)
        if value == "1" and key != "PTI":
            raise NoEffect(f"{name}=1 is the default.")
        return {key: "on" if value == "1" else "off"}

    return ArgumentEffect(rule, (key, knob_key(name), *also_moves))


def _sysctl(
    name: str, vulnerability: str, reports: dict[str, str], *flags: str, also: tuple[str, ...] = ()
) -> ArgumentEffect:
    """Builds the effect of a sysctl that switches a mitigation.

    A second sysctl reports what came of it, and `reports` maps each value to that text. To switch it on, the CPU needs
    one of `flags`.
    """
    report_key = knob_key(STATUS_SYSCTLS[name])

    def rule(situation: BootSituation, value: str) -> dict[str, str]:
        _require_sysctl(situation, name)
        said, switches_on = situation.text(report_key), value != OFF_KNOBS[name]
        if switches_on and flags and situation.facts.cpu_flags and not situation.has(*flags):
            raise Unavailable(f"This CPU does not offer {flags[0].upper()}.")
        if switches_on and flags and _lacks_intels_bit(situation, flags[-1]):
            raise Unavailable(f"FreeBSD uses only Intel's form of {flags[0].upper()}, and this CPU has AMD's.")
        immune = situation.text(vulnerability) == "Not affected"
        left_off = name == _MDS and immune and (value == "3" or not situation.is_intel)
        if said in ("Not applicable", "TSX not present") or (left_off and said == "inactive"):
            return {report_key: said}
        if name == _IBRS and situation.has("ibrs_all") and said == "0":
            # Early kernels leave hw.ibrs_active at 0 under enhanced IBRS.
            return {knob_key(name): value}
        if left_off:
            return {report_key: "inactive"}
        return {report_key: reports[value]} if value in reports and report_key in situation.now else {}

    return ArgumentEffect(rule, (vulnerability, knob_key(name), report_key, *also))


def _lacks_intels_bit(situation: BootSituation, flag: str) -> bool:
    """Says whether an AMD CPU lacks Intel's form of a feature. It may have it, if a hypervisor offers it."""
    offered = re.search(rf"Structured Extended Features3=.*\b{flag.upper()}\b", situation.state.raw)
    return situation.facts.cpu_vendor in ("AuthenticAMD", "HygonGenuine") and not offered


def _rsb_flush(situation: BootSituation, value: str) -> dict[str, str]:
    _require_sysctl(situation, _RSB)
    return {knob_key(_RSB): value}


def _require_sysctl(situation: BootSituation, name: str) -> None:
    if knob_key(name) not in situation.now:
        raise KernelLacks(f"This kernel has no {name}.")


_ACTIVE = f"{BUT}inactive"
FREEBSD = Platform(
    offers=_OFFERS,
    effects={
        "vm.pmap.pti": _tunable("vm.pmap.pti", "PTI", "meltdown"),
        "vm.pmap.pcid_enabled": _tunable("vm.pmap.pcid_enabled", "PCID"),
        "machdep.hyperthreading_allowed": _tunable("machdep.hyperthreading_allowed", "SMT"),
        _IBRS: _sysctl(_IBRS, "spectre_v2", {"0": "1", "1": "0"}, "ibrs", "ibpb"),
        _SSBD: _sysctl(_SSBD, "spec_store_bypass", {"0": "0", "1": "1"}, "ssbd"),
        _MDS: _sysctl(_MDS, "mds", {"0": "inactive", "1": "VERW", "2": "software …", "3": _ACTIVE}),
        _TAA: _sysctl(
            _TAA,
            "tsx_async_abort",
            {"0": "inactive", "1": "TSX disabled", "2": "VERW", "3": _ACTIVE},
            also=("mds", knob_key(_MDS), knob_key(STATUS_SYSCTLS[_MDS])),
        ),
        _SRBDS: _sysctl(_SRBDS, "srbds", {"0": "RDSEED not serialized", "1": "Mitigated"}),
        _ZENBLEED: _sysctl(_ZENBLEED, "zenbleed", {"0": "Mitigation disabled", "1": "Mitigation enabled"}),
        _RSB: ArgumentEffect(_rsb_flush, (knob_key(_RSB),)),
    },
)
