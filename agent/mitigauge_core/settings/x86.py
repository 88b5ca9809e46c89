"""Defines the settings of Linux on x86, and what their arguments do."""

from __future__ import annotations

from mitigauge_core.settings import spectre_v2, srso, tsx
from mitigauge_core.settings.attack_vectors import vectors_in
from mitigauge_core.settings.rules import (
    ArgumentEffect,
    BootSituation,
    BuiltInSetting,
    KernelLacks,
    NoEffect,
    Platform,
    Unavailable,
    by_value,
    cannot_switch_on,
    switched_off,
)
from mitigauge_core.settings.verification import BUT
from mitigauge_core.state.texts import ANYTHING, NOT_LISTED

_VERW = ("mds", "tsx_async_abort", "mmio_stale_data", "reg_file_data_sampling")
_NO_VERW = " ".join(f"{name}=off" for name in _VERW)
_FLUSH, _HUGE_PAGES, _SMT_RSB = "knob vmentry_l1d_flush", "knob nx_huge_pages", "knob mitigate_smt_rsb"
_SSBD = "Mitigation: Speculative Store Bypass disabled"
_SSBD_MODES = {"on": _SSBD, "prctl": f"{_SSBD} via prctl", "seccomp": f"{_SSBD} via prctl and seccomp"}
_TSA_MODES = {
    # Under the second text the kernel clears nothing, so there is nothing to switch off.
    "off": "Vulnerable or Vulnerable: No microcode",
    "on": f"{BUT}Vulnerable or Mitigation: Clear CPU buffers: …",
    "user": "Mitigation: Clear CPU buffers: user/kernel boundary or Vulnerable: …o microcode",
    "vm": "Mitigation: Clear CPU buffers: VM or Vulnerable: …o microcode",
}
_GDS_MODES = {"off": f"{BUT}Mitigation: Microcode or Mitigation: AVX…", "force": f"{BUT}Vulnerable…"}

_OFFERS = (
    BuiltInSetting("nosmt", "Sibling threads off from boot, which halves the CPU count.", "nosmt"),
    BuiltInSetting("l1tf-full", "L1TF fully mitigated: an L1D flush on every VM entry, and SMT off.", "l1tf=full"),
    BuiltInSetting("no-pti", "Page-table isolation (Meltdown) off.", "pti=off"),
    BuiltInSetting("force-pti", "Page-table isolation on, even where the CPU does not need it.", "pti=on"),
    BuiltInSetting("no-pcid", "PCID off, which makes page-table isolation dearer.", "nopcid"),
    BuiltInSetting("no-spectre-v1", "Spectre v1's swapgs barriers off; pointer sanitization stays.", "nospectre_v1"),
    BuiltInSetting(
        "no-spectre-v2",
        "Spectre v2 mitigations off, and with them IBPB, STIBP, RSB filling, BHI, ITS and Intel's Retbleed.",
        "spectre_v2=off",
    ),
    BuiltInSetting("retpoline", "Spectre v2 mitigated by retpolines, in place of any IBRS.", "spectre_v2=retpoline"),
    BuiltInSetting("ibrs", "Spectre v2 mitigated by IBRS in the kernel, in place of retpolines.", "spectre_v2=ibrs"),
    BuiltInSetting("stibp-always", "STIBP and IBPB (Spectre v2) for every process.", "spectre_v2_user=on"),
    BuiltInSetting("no-stibp", "STIBP and IBPB (Spectre v2) off, even for processes that ask.", "spectre_v2_user=off"),
    BuiltInSetting("no-bhi", "The mitigation of Branch History Injection off.", "spectre_bhi=off"),
    BuiltInSetting(
        "no-retbleed", "Retbleed's mitigation off; on Intel, retpolines then replace plain IBRS.", "retbleed=off"
    ),
    BuiltInSetting("no-its", "The mitigation of Indirect Target Selection off.", "indirect_target_selection=off"),
    BuiltInSetting("no-srso", "The mitigation of SRSO off; Retbleed's return thunk stays.", "spec_rstack_overflow=off"),
    BuiltInSetting(
        "ssbd-always", "Store bypass disabled (Spectre v4) for every process.", "spec_store_bypass_disable=on"
    ),
    BuiltInSetting("no-ssbd", "Store bypass (Spectre v4) allowed, even in sandboxes.", "spec_store_bypass_disable=off"),
    BuiltInSetting(
        "no-mds", "CPU buffer clearing off, for MDS, TAA, MMIO stale data and RFDS, which share it.", _NO_VERW
    ),
    BuiltInSetting("no-l1tf", "The L1D flush on VM entry (L1TF) off; PTE inversion stays.", "l1tf=off"),
    BuiltInSetting("no-itlb-multihit", "KVM's splitting of huge pages (iTLB multihit) off.", "kvm.nx_huge_pages=off"),
    BuiltInSetting("no-srbds", "The microcode's protection of RDRAND and RDSEED (SRBDS) off.", "srbds=off"),
    BuiltInSetting("no-gds", "The mitigation of Gather Data Sampling (Downfall) off.", "gather_data_sampling=off"),
    BuiltInSetting("no-tsa", "The mitigation of Transient Scheduler Attacks off.", "tsa=off"),
    BuiltInSetting("no-vmscape", "The IBPB after running a guest (VMSCAPE) off.", "vmscape=off"),
    BuiltInSetting(
        "trust-users",
        "No protection from this machine's own processes; that from its guests stays.",
        "mitigations=auto,no_user_kernel,no_user_user",
    ),
    BuiltInSetting(
        "trust-guests",
        "No protection from this machine's guests; that from its own processes stays.",
        "mitigations=auto,no_guest_host,no_guest_guest",
    ),
    BuiltInSetting(
        "trust-threads", "No protection between a core's sibling threads.", "mitigations=auto,no_cross_thread"
    ),
)


def _pti(situation: BootSituation, value: str) -> dict[str, str]:
    if "XEN PV" in situation.text("meltdown"):
        raise cannot_switch_on(value, "A Xen PV guest cannot use PTI.")
    if (
        value == "off"
        and situation.text("meltdown") == "Not affected"
        and situation.text("PTI") == "off"
        and not situation.other_kernel
    ):
        raise NoEffect("This CPU is not affected by meltdown, so the kernel does not use PTI.")
    if not situation.is_affected("meltdown"):
        return {"PTI": value}
    return {"PTI": value, "meltdown": "Mitigation: PTI" if value == "on" else "Vulnerable"}


def _no_smt(situation: BootSituation, _value: str) -> dict[str, str]:
    situation.require_of_kernel(situation.text("SMT") != "unknown", "This kernel has no SMT control.")
    return {"SMT": "off"}


def _mitigations(situation: BootSituation, value: str) -> dict[str, str]:
    """Forecasts the part of `mitigations=auto,…` that no single argument stands for."""
    if promised := srso.under_vectors(situation, vectors_in(value)):
        return promised
    if "no_cross_thread" in value:
        return _cross_thread(situation)
    if "nosmt" in value:
        return _auto_no_smt(situation)
    raise NoEffect("This CPU needs none of the mitigations that these vectors switch off.")


def _cross_thread(situation: BootSituation) -> dict[str, str]:
    if situation.own or situation.other_kernel:
        return {}
    if situation.text("STIBP") in (NOT_LISTED, "disabled", ANYTHING) and situation.arguments.get("spectre_v2") != "off":
        raise NoEffect("The kernel uses no STIBP between sibling threads here.")
    if not situation.has("stibp"):
        raise NoEffect("This CPU does not offer STIBP.")
    return {} if situation.arguments.keys() & {"spectre_v2", "spectre_v2_user"} else {"STIBP": "disabled"}


def _auto_no_smt(situation: BootSituation) -> dict[str, str]:
    if situation.text("SMT") == "off" and not situation.own and situation.text("knob smt") != "off":
        return {"SMT": "off"}
    causes = [name for name in ("l1tf", "mmio_stale_data") if situation.is_affected(name)]
    if any(name not in situation.arguments for name in causes):
        return {"SMT": "off"}
    doubtful = situation.is_affected("mds") or (situation.is_affected("retbleed") and not situation.has("stibp"))
    if not (doubtful or situation.is_affected("tsx_async_abort") or causes or situation.other_kernel):
        raise NoEffect("This CPU has no vulnerability for which the kernel switches SMT off.")
    return {}


def _spectre_v1(situation: BootSituation, _value: str) -> dict[str, str]:
    situation.require_affected("spectre_v1")
    if situation.other_kernel:
        return {"spectre_v1": f"{BUT}Mitigation: …swapgs…"}
    if "swapgs" not in situation.text("spectre_v1"):
        raise KernelLacks("This kernel has no swapgs barriers, which are all that nospectre_v1 removes.")
    return {"spectre_v1": "Vulnerable…"}


def _store_bypass(situation: BootSituation, value: str) -> dict[str, str]:
    situation.require_affected("spec_store_bypass")
    if not situation.has("ssbd", "virt_ssbd", "amd_ssbd"):
        raise cannot_switch_on(value, "This CPU does not offer SSBD.")
    return {"spec_store_bypass": _SSBD_MODES.get(value, "Vulnerable")}


def _l1tf(situation: BootSituation, value: str) -> dict[str, str]:
    situation.require_affected("l1tf")
    if situation.arguments.get("mitigations") == "auto,nosmt" and value != "flush,nosmt":
        raise Unavailable("Kernels differ on whether l1tf wins over mitigations=auto,nosmt. Use nosmt instead.")
    promised = {"SMT": "off"} if value.startswith("full") or "nosmt" in value else {}
    if situation.text(_FLUSH) in ("never", "cond", "always"):
        promised[_FLUSH] = "never" if value == "off" else "always" if value.startswith("full") else "cond"
    if not promised and situation.text("l1tf") != "Vulnerable":  # there, l1tf=off alters the text
        raise NoEffect("It acts only when KVM enters a guest, and kvm_intel is not loaded or needs no flush.")
    return promised


def _huge_pages(situation: BootSituation, value: str) -> dict[str, str]:
    if value != "force":
        situation.require_affected("itlb_multihit")
    if situation.text(_HUGE_PAGES) == ANYTHING:
        raise NoEffect("It acts only on KVM's guests, and kvm is not loaded.")
    return {_HUGE_PAGES: "N or never" if value == "off" else "Y"}


def _smt_rsb(situation: BootSituation, value: str) -> dict[str, str]:
    if value == "0":
        raise NoEffect("kvm.mitigate_smt_rsb=0 is the default.")
    if situation.is_intel or situation.facts.cpu_family not in ("23", "24"):
        raise NoEffect("Only Zen 1 and 2 share return predictions between sibling threads.")
    if situation.text(_SMT_RSB) == ANYTHING:
        raise NoEffect("It acts only on KVM's guests, and kvm is not loaded or does not know it.")
    if situation.text("knob smt") == "notsupported" or situation.arguments.get("nosmt") == "force":
        raise NoEffect("No sibling threads can run here.")
    return {_SMT_RSB: "Y"}


def _l1d_flush(situation: BootSituation, _value: str) -> dict[str, str]:
    if not situation.has("flush_l1d"):
        raise Unavailable("This CPU does not offer a flush of its L1 data cache.")
    return {"argument l1d_flush": "on"}


def _vmscape(situation: BootSituation, value: str) -> dict[str, str]:
    if value != "force" or "vmscape" not in situation.now:
        situation.require_affected("vmscape")
    if value != "off" and not situation.has("ibpb"):
        raise Unavailable("This CPU does not offer IBPB.")
    if value == "force" and "no_guest_host" in situation.arguments.get("mitigations", ""):
        raise Unavailable("no_guest_host overrides vmscape=force.")
    return {"vmscape": "Vulnerable" if value == "off" else "Mitigation: IBPB…"}


def _buffer_clearing(name: str) -> ArgumentEffect:
    def rule(situation: BootSituation, value: str) -> dict[str, str]:
        if "mds" in situation.now and not any(map(situation.is_affected, _VERW)):
            raise NoEffect("This CPU is not affected by MDS, TAA, MMIO stale data or RFDS.")
        if situation.text(name) == NOT_LISTED and "mds" in situation.now and not situation.other_kernel:
            raise NoEffect(f"This kernel does not know {name}.")
        situation.require_affected(name)
        uses_tsx = _uses_tsx(situation)
        if name == "tsx_async_abort" and uses_tsx is False:
            raise NoEffect("TSX is disabled, which leaves TAA nothing to clear.")
        if value != "off":
            stops_smt = "nosmt" in value and (uses_tsx or name != "tsx_async_abort")
            return {name: f"{BUT}Vulnerable", **({"SMT": "off"} if stops_smt else {})}
        if holders := _still_clearing(situation, bool(uses_tsx)):
            raise NoEffect(f"The kernel switches {name} back on, since {holders[0]} uses the same buffer clearing.")
        if uses_tsx is None and _still_clearing(situation, True):
            return {}
        may_lose_tsx = name == "tsx_async_abort" and (situation.other_kernel or uses_tsx is None)
        return {name: f"Vulnerable or {tsx.DISABLED}" if may_lose_tsx else "Vulnerable"}

    return ArgumentEffect(rule, _VERW)


def _uses_tsx(situation: BootSituation) -> bool | None:
    """Says whether TSX will be on in a CPU that has TAA, or None if the machine's own argument hides the default."""
    if not situation.is_affected("tsx_async_abort"):
        return False
    if tsx.has_tsx_switch(situation) and "tsx" in situation.arguments:
        return situation.arguments["tsx"] == "on"
    if tsx.has_tsx_switch(situation) and "tsx" in situation.own:
        return None
    return situation.text("tsx_async_abort") != tsx.DISABLED


def _still_clearing(situation: BootSituation, taa: bool) -> list[str]:
    """Lists the vulnerabilities for which the kernel will go on clearing CPU buffers (VERW) as it returns."""
    mds = situation.is_affected("mds")
    mmio = situation.is_affected("mmio_stale_data") and (mds or taa)
    rfds_key = "reg_file_data_sampling"
    rfds = situation.is_affected(rfds_key) and "No microcode" not in situation.text(rfds_key)
    return [
        name for name, clears in zip(_VERW, (mds, taa, mmio, rfds)) if clears and situation.arguments.get(name) != "off"
    ]


X86 = Platform(
    offers=_OFFERS,
    effects={
        **spectre_v2.EFFECTS,
        **{name: _buffer_clearing(name) for name in _VERW},
        "mitigations": ArgumentEffect(_mitigations, (_FLUSH, "STIBP", "spec_rstack_overflow", "vmscape")),
        "nosmt": ArgumentEffect(_no_smt),
        "pti": ArgumentEffect(_pti, ("PTI", "meltdown", "knob pti_enabled")),
        "nopcid": ArgumentEffect(lambda _situation, _value: {"PCID": "off"}, ("PCID",)),
        "nospectre_v1": ArgumentEffect(_spectre_v1, ("spectre_v1",)),
        "spec_store_bypass_disable": ArgumentEffect(_store_bypass, ("spec_store_bypass",)),
        "l1tf": ArgumentEffect(_l1tf, ("l1tf", _FLUSH)),
        "kvm.nx_huge_pages": ArgumentEffect(_huge_pages, (_HUGE_PAGES,)),
        "tsx": ArgumentEffect(tsx.switch_tsx, (*_VERW, "srbds")),
        "kvm.mitigate_smt_rsb": ArgumentEffect(_smt_rsb, (_SMT_RSB,)),
        "l1d_flush": ArgumentEffect(_l1d_flush),
        "srbds": switched_off("srbds", f"{BUT}Mitigation: Microcode"),
        "gather_data_sampling": by_value("gather_data_sampling", _GDS_MODES),
        "spec_rstack_overflow": ArgumentEffect(
            srso.switch_srso, ("spec_rstack_overflow", "retbleed", "STIBP", "vmscape", "PBRSB-eIBRS")
        ),
        "tsa": by_value("tsa", _TSA_MODES),
        "vmscape": ArgumentEffect(_vmscape, ("vmscape",)),
    },
    off_means=(
        "pti=off nospectre_v1 spectre_v2=off spectre_v2_user=off spectre_bhi=off spec_store_bypass_disable=off "
        f"l1tf=off {_NO_VERW} kvm.nx_huge_pages=off srbds=off retbleed=off spec_rstack_overflow=off "
        "gather_data_sampling=off indirect_target_selection=off tsa=off vmscape=off"
    ),
    older_flags="nopti nospectre_v1 nospectre_v2 nospec_store_bypass_disable l1tf=off noibrs noibpb",
)
