"""The CPUs that the oracle boots, each as a host and as a guest.

These are model-written, not read from machines. They hold only what a CPU says of itself, in the kernel's names. From
that, the kernel's own tables derive which vulnerabilities it has.
"""

from typing import NamedTuple


class Cpu(NamedTuple):
    architecture: str
    # On x86: vendor, family, model and stepping. On arm64: implementer and part.
    identity: tuple
    features: frozenset


def _intel(model, stepping, features, capabilities):
    common = "HT PCID SMAP FSGSBASE AVX RDRAND LFENCE_RDTSC VMX MSR_IA32_FEAT_CTL ARCH_CAPABILITIES"
    controls = "SPEC_CTRL INTEL_STIBP SPEC_CTRL_SSBD MD_CLEAR FLUSH_L1D"
    words = [*f"{common} {controls} {features}".split(), *(f"ARCH_CAP_{bit}" for bit in capabilities.split())]
    return Cpu("amd64", ("GenuineIntel", 6, model, stepping), frozenset(words))


def _amd(family, model, features):
    common = "HT SMAP FSGSBASE AVX RDRAND LFENCE_RDTSC ZEN AMD_IBRS AMD_IBPB AMD_STIBP AMD_SSBD IBPB_BRTYPE"
    return Cpu("amd64", ("AuthenticAMD", family, model, 1), frozenset(f"{common} {features}".split()))


def _arm(implementer, part, features, firmware=""):
    words = [*features.split(), *(f"ARM_SMCCC_ARCH_WORKAROUND_{number}" for number in firmware)]
    return Cpu("arm64", (implementer, part), frozenset(words))


def _guest(cpu):
    """A hypervisor hides its own controls, and tells a guest that iTLB multihit is not its concern."""
    hidden = {"VMX", "SRBDS_CTRL", "ARCH_CAP_GDS_CTRL", "SRSO_BP_SPEC_REDUCE"}
    added = {"HYPERVISOR", *(["ARCH_CAP_PSCHANGE_MC_NO"] if "VMX" in cpu.features else [])}
    return cpu._replace(features=cpu.features - hidden | added)


def _without(cpu, features):
    return cpu._replace(features=cpu.features - set(features.split()))


_FIXED = "RDCL_NO IBRS_ALL SKIP_VMENTRY_L1DFLUSH MDS_NO"
_ICE_LAKE = f"{_FIXED} PSCHANGE_MC_NO TAA_NO SBDR_SSDP_NO"
_GOLDEN_COVE = f"{_ICE_LAKE} FBSDP_NO PSDP_NO RRSBA"
_NO_TSA = "TSA_SQ_NO TSA_L1_NO TSA_FILL_NO"
_ZEN_3 = "PCID BTC_NO SBPB AMD_STIBP_ALWAYS_ON"
_HOSTS = {
    "skylake": _intel(0x55, 4, "RTM", "RSBA GDS_CTRL"),
    "coffee-lake": _intel(0x9E, 10, "SRBDS_CTRL", "RSBA GDS_CTRL"),
    "cascade-lake": _intel(0x55, 7, "RTM", f"{_FIXED} TSX_CTRL_MSR FB_CLEAR RRSBA GDS_CTRL"),
    "ice-lake": _intel(0x6A, 6, "RTM", f"{_ICE_LAKE} TSX_CTRL_MSR FB_CLEAR GDS_CTRL"),
    "raptor-lake": _intel(0xB7, 1, "BHI_CTRL RRSBA_CTRL", f"{_GOLDEN_COVE} RFDS_CLEAR"),
    "sapphire-rapids": _intel(0x8F, 8, "RTM BHI_CTRL RRSBA_CTRL", f"{_GOLDEN_COVE} TSX_CTRL_MSR RFDS_NO"),
    "granite-rapids": _intel(
        0xAD, 1, "RTM BHI_CTRL RRSBA_CTRL", f"{_GOLDEN_COVE} TSX_CTRL_MSR RFDS_NO BHI_NO PBRSB_NO GDS_NO"
    ),
    "zen2": _amd(0x17, 0x31, _NO_TSA),
    "zen3": _amd(0x19, 0x01, f"{_ZEN_3} VERW_CLEAR"),
    "zen4": _amd(0x19, 0x11, f"{_ZEN_3} VERW_CLEAR AUTOIBRS"),
    "zen5": _amd(0x1A, 0x02, f"{_ZEN_3} {_NO_TSA} AUTOIBRS AMD_IBPB_RET SRSO_USER_KERNEL_NO SRSO_BP_SPEC_REDUCE"),
    "cortex-a72": _arm(0x41, 0xD08, "", firmware="123"),
    "cortex-a75": _arm(0x41, 0xD0A, "", firmware="123"),
    "neoverse-n1": _arm(0x41, 0xD0C, "CSV2 CSV3 ARM64_SSBS"),
    "neoverse-v1": _arm(0x41, 0xD40, "CSV2 CSV3 ARM64_SSBS"),
    "neoverse-v2": _arm(0x41, 0xD4F, "CSV2 CSV3 ARM64_SSBS E0PD"),
    "ampere-one": _arm(0xC0, 0xAC3, "CSV2 CSV3 ARM64_SSBS E0PD"),
}
CPUS = {
    **_HOSTS,
    **{f"{name}-guest": _guest(cpu) for name, cpu in _HOSTS.items()},
    "zen2-without-smt": _without(_HOSTS["zen2"], "HT"),
    # Hypervisors often pass on less than the CPU has.
    "zen5-sparse-guest": _without(_guest(_HOSTS["zen5"]), f"HT SRSO_USER_KERNEL_NO IBPB_BRTYPE SBPB {_NO_TSA}"),
    "skylake-sparse-guest": _without(
        _guest(_HOSTS["skylake"]), "HT SPEC_CTRL INTEL_STIBP SPEC_CTRL_SSBD MD_CLEAR FLUSH_L1D ARCH_CAPABILITIES"
    ),
    "cortex-a72-without-firmware": _arm(0x41, 0xD08, ""),
    "cortex-a53": _arm(0x41, 0xD03, ""),
}
