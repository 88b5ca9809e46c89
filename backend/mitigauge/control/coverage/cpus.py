"""Says which vulnerabilities a CPU can have at all, after the tables in Linux's arch/x86/kernel/cpu/common.c.

This matters where a kernel is too old to know. Whatever is not known of a CPU rules nothing out.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mitigauge_core.host.kernel import read_fields
from mitigauge_core.protocol import State

_INTEL, _AMD, _HYGON = "GenuineIntel", "AuthenticAMD", "HygonGenuine"
_OTHER_ARCHITECTURES = ("aarch64", "arm", "ppc", "powerpc", "s390", "riscv")
_ARM_KERNEL = re.compile(r"[-.](arm64|aarch64)\b")
_ARM_REPORT = re.compile(r"CSV2|Branch predictor hardening")

_ON_ANY_ARCHITECTURE = ("meltdown", "spectre_v1", "spectre_v2", "spectre_v2_user", "spec_store_bypass")
_ON_ANY_AMD = ("spectre_v1", "spectre_v2", "spectre_v2_user", "spec_store_bypass")
_ZEN_5 = 0x1A
_AMD_FAMILIES = {
    "retbleed": (0x15, 0x16, 0x17, 0x18),
    "spec_rstack_overflow": (0x17, 0x18, 0x19, _ZEN_5),
    "tsa": (0x19,),
    "vmscape": (0x17, 0x18, 0x19, _ZEN_5),
}
_NEVER_ON_INTEL = ("spec_rstack_overflow", "tsa")


def _models(listed: str) -> frozenset[int]:
    return frozenset(bytes.fromhex(listed))


# The affected models of Intel's family 6.
_INTEL_MODELS = {
    "gather_data_sampling": _models("4E 55 5E 6A 6C 7E 8C 8D 8E 9E A5 A6 A7"),
    "indirect_target_selection": _models("55 6A 6C 7E 8C 8D 8E 9E A5 A6 A7"),
    "mmio_stale_data": _models("3F 4E 4F 55 56 5E 6A 6C 7E 86 8A 8E 96 9C 9E A5 A6 A7"),
    "reg_file_data_sampling": _models("5C 5F 7A 86 96 97 9A 9C B7 BA BE BF"),
    "srbds": _models("3A 3C 3D 45 46 47 4E 5E 7E 8A 8E 96 9C 9E A5 A6"),
}
# Ice Lake, Tiger Lake and Rocket Lake. This lists the unaffected, since the kernel still adds to the affected.
_WITHOUT_VMSCAPE = _models("6A 6C 7E 8C 8D A7")
# In these models, enhanced IBRS came with this stepping.
_FIRST_WITH_EIBRS = {0x55: 6, 0x8E: 12, 0x9E: 13}


@dataclass(frozen=True)
class Cpu:
    architecture: str = "x86_64"
    vendor: str | None = None
    family: int | None = None
    model: int | None = None
    stepping: int | None = None
    guest: bool | None = None

    @property
    def is_x86(self) -> bool:
        return not self.architecture.startswith(_OTHER_ARCHITECTURES)

    @property
    def is_amd(self) -> bool:
        return self.vendor in (_AMD, _HYGON)

    @property
    def keeps_srso_from_the_kernel(self) -> bool:
        """Says whether the CPU has SRSO_USER_KERNEL_NO, which /proc/cpuinfo does not show."""
        return self.vendor == _AMD and self.family == _ZEN_5

    def is_known_to_have(self, name: str) -> bool:
        """Says whether the CPU has this vulnerability, whatever its kernel reports.

        A kernel that is older than Zen 5, such as 6.1, wrongly calls Zen 5 not affected.
        """
        if self.vendor != _AMD or self.family != _ZEN_5:
            return False
        return name == "spec_rstack_overflow" or (name == "vmscape" and self.guest is False)

    def can_have(self, name: str) -> bool:
        if not self.is_x86:
            return name in _ON_ANY_ARCHITECTURE or (name == "l1tf" and self.architecture.startswith(("ppc", "powerpc")))
        if name == "vmscape" and self.guest:  # vmscape.rst leaves it to the host
            return False
        if self.is_amd:
            return self._amd_can_have(name)
        return self.vendor != _INTEL or self._intel_can_have(name)

    def _amd_can_have(self, name: str) -> bool:
        if name not in _AMD_FAMILIES:
            return name in _ON_ANY_AMD
        if self.family is None or self.family > _ZEN_5:
            return True
        # A guest may be moved to another Zen.
        if name == "tsa" and self.vendor == _AMD and self.guest is not False:
            return True
        return self.family in _AMD_FAMILIES[name]

    def _intel_can_have(self, name: str) -> bool:
        if name in _NEVER_ON_INTEL:
            return False
        # A guest's model is only what its host says.
        if self.guest is not False or self.family != 6 or self.model is None:
            return True
        if name == "vmscape":
            return self.model not in _WITHOUT_VMSCAPE
        lacks_eibrs = self.stepping in range(_FIRST_WITH_EIBRS.get(self.model, 0))
        if name in ("indirect_target_selection", "bhi") and lacks_eibrs:  # only CPUs with eIBRS have these
            return False
        return name not in _INTEL_MODELS or self.model in _INTEL_MODELS[name]


def cpu_of(state: State, facts: Mapping[str, Any]) -> Cpu:
    """Identifies the CPU from the state's own capture, or else from the machine's facts."""
    own = read_fields(state.raw)
    architecture = facts.get("architecture") or ("aarch64" if _is_arm(state, facts) else Cpu.architecture)
    if "vendor_id" in own:
        vendor, flags = own.get("vendor_id"), own.get("flags", "").split()
        numbers = [own.get(name) for name in ("cpu family", "model", "stepping")]
        guest = "hypervisor" in flags if flags else None
    else:
        vendor, guest = facts.get("cpu_vendor"), facts.get("guest")
        numbers = [facts.get(name) for name in ("cpu_family", "cpu_model", "cpu_stepping")]
    family, model, stepping = map(_number, numbers)
    return Cpu(architecture, vendor, family, model, stepping, guest)


def _is_arm(state: State, facts: Mapping[str, Any]) -> bool:
    """Recognises Arm where an import names no architecture. In Arm's /proc/cpuinfo the vendor is a number."""
    report = state.vulnerabilities.get("spectre_v2")
    return bool(
        str(facts.get("cpu_vendor")).startswith("0x")
        or _ARM_KERNEL.search(state.kernel or "")
        or (report and _ARM_REPORT.search(report.raw))
    )


def _number(text: object) -> int | None:
    """Reads a CPU's family, model or stepping, which Linux writes in decimal and FreeBSD in hexadecimal."""
    try:
        return int(str(text), 0)
    except ValueError:
        return None
