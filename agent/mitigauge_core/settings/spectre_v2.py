"""Forecasts x86's Spectre v2 arguments, and those of Retbleed, BHI and ITS, which depend on them."""

from __future__ import annotations

import re

from mitigauge_core.settings.rules import (
    ArgumentEffect,
    BootSituation,
    KernelLacks,
    NoEffect,
    Unavailable,
    Unshown,
    cannot_switch_on,
)
from mitigauge_core.settings.verification import BUT, SPECTRE_V2_FIELDS
from mitigauge_core.state.evidence import ATTACK_VECTORS, STUFFING
from mitigauge_core.state.texts import ANYTHING, NOT_LISTED

RHEL_KNOBS = ("knob ibrs_enabled", "knob retp_enabled", "knob ibpb_enabled")
MOVED = ("spectre_v2", *SPECTRE_V2_FIELDS, "retbleed", "indirect_target_selection", "vmscape", *RHEL_KNOBS)

_HEADS = {
    "off": "Vulnerable",
    "retpoline,lfence": "Vulnerable: LFENCE or Mitigation: LFENCE",
    "ibrs": "Mitigation: IBRS…",
    "eibrs": "Mitigation: Enhanced …IBRS",
    "eibrs,retpoline": "Mitigation: Enhanced …IBRS + Retpolines",
    "eibrs,lfence": "Mitigation: Enhanced …IBRS + LFENCE",
}
_OLDER_RETPOLINES = "Mitigation: Full …retpoline or Vulnerable: Retpoline… or Vulnerable: Minimal…"
_BHI = {
    # Retpolines cover BHI whatever its own switch says.
    "off": "Vulnerable or Vulnerable (Syscall hardening enabled) or Retpoline",
    "vmexit": "Vulnerable, KVM: SW loop or Retpoline or BHI_DIS_S",
    "on": f"{BUT}Vulnerable…",
}
_ITS = {"off": "Vulnerable", "stuff": "Mitigation: Retpolines, Stuffing RSB"}
_ITS_THUNKS = "Mitigation: Aligned branch/return thunks"
_ITS_VMEXIT_ONLY = "Mitigation: Vulnerable, KVM: Not affected"
# Ice Lake, Tiger Lake and Rocket Lake, on which ITS does not cross from a guest to its host.
_ITS_NATIVE_MODELS = ("106", "108", "126", "140", "141", "167")


def defaults_to_ibrs(situation: BootSituation) -> bool:
    kernel_ibrs = situation.is_intel and situation.has("ibrs") and situation.is_affected("retbleed")
    return kernel_ibrs or situation.has("ibrs_enhanced")


def _spectre_v2(situation: BootSituation, value: str) -> dict[str, str]:
    situation.require_affected("spectre_v2")
    if value == "on":
        try:
            return _between_processes(situation, value)
        except Unavailable:
            raise NoEffect("The kernel picks the same method, and cannot force IBPB or STIBP here.") from None
    if value.startswith("eibrs") and not situation.has("ibrs_enhanced"):
        raise Unavailable("This CPU does not offer enhanced IBRS.")
    is_rhel_7 = ".el7" in situation.text("kernel")
    if value == "ibrs":
        if not (situation.is_intel and situation.has("ibrs", "spec_ctrl")):
            raise Unavailable("The kernel uses IBRS only on Intel CPUs that offer it, and this is not one.")
        knows_ibrs = is_rhel_7 or "retbleed" in situation.now
        situation.require_of_kernel(knows_ibrs, "This kernel cannot use IBRS, which came with the Retbleed fixes.")
    if value in _HEADS:
        return {"spectre_v2": _HEADS[value]}
    may_be_older = situation.other_kernel or is_rhel_7 or situation.text("retbleed") == NOT_LISTED
    return {"spectre_v2": "Mitigation: Retpolines" + (f" or {_OLDER_RETPOLINES}" if may_be_older else "")}


def _between_processes(situation: BootSituation, value: str) -> dict[str, str]:
    _require_spectre_v2(situation, value, "spectre_v2_user")
    if situation.arguments.get("spectre_v2") == "on" and value != "on":
        raise Unavailable("spectre_v2=on overrides spectre_v2_user.")
    if not situation.has("ibpb", "stibp"):
        raise cannot_switch_on(value, "This CPU offers neither IBPB nor STIBP.")
    if not situation.has("ibpb"):
        return {}
    _require_shown(situation, "IBPB")
    has_modes = situation.text("IBPB") not in ("on", NOT_LISTED)
    situation.require_of_kernel(has_modes, "This kernel has no switch for IBPB and STIBP between processes.")
    always = value == "on" or value.endswith(",ibpb")
    promised = {"IBPB": "disabled" if value == "off" else "always-on" if always else "conditional"}
    # STIBP is listed only with sibling threads and without enhanced IBRS, which other arguments may change.
    alone = len(situation.arguments) == 1 and not situation.other_kernel
    alone = alone and not (situation.is_intel and situation.has("ibrs_enhanced"))
    if value == "on" and alone and situation.text("STIBP") == "conditional":
        promised["STIBP"] = "forced or always-on"
    # The report is that of prctl, although processes under seccomp get the protection without asking.
    return Unshown(promised) if value == "seccomp" else promised


def _bhi(situation: BootSituation, value: str) -> dict[str, str]:
    _require_spectre_v2(situation, value, "spectre_bhi")
    _require_shown(situation, "BHI")
    situation.require_affected("BHI")
    if value == "vmexit":
        situation.require_of_kernel(_may_know_bhi_vmexit(situation), "spectre_bhi=vmexit came with Linux 6.11.")
    return {"BHI": _BHI[value]}


def _may_know_bhi_vmexit(situation: BootSituation) -> bool:
    """Guesses from the kernel's version whether it knows spectre_bhi=vmexit, since no file or symbol came with it.

    If the guess is wrong and the kernel ignores it, the trial still fails to verify.
    """
    release = situation.text("kernel")
    version = [int(number) for number in re.findall(r"[0-9]+", release)[:2]]
    return not version or version >= [6, 11] or ".el" in release or bool(situation.knows(ATTACK_VECTORS))


def _its(situation: BootSituation, value: str) -> dict[str, str]:
    if value != "off":
        _require_spectre_v2(situation, value, "indirect_target_selection")
    if value != "force" or situation.text("indirect_target_selection") == NOT_LISTED:
        situation.require_affected("indirect_target_selection")
    if "lfence" in situation.arguments.get("spectre_v2", "") and value != "off":
        raise Unavailable("The LFENCE methods of spectre_v2 switch the ITS mitigation off.")
    if value == "stuff":
        _require_stuffing(situation, "indirect_target_selection=stuff", "eibrs,retpoline")
    if value != "off" and situation.arguments.get("retbleed") == "stuff":
        return {"indirect_target_selection": "Mitigation: …"}
    if value == "vmexit" and situation.facts.cpu_model in _ITS_NATIVE_MODELS:
        return {"indirect_target_selection": _ITS_VMEXIT_ONLY}
    return {"indirect_target_selection": _ITS.get(value, _ITS_THUNKS)}


def _require_stuffing(situation: BootSituation, argument: str, *other_methods: str) -> None:
    method = situation.arguments.get("spectre_v2", "auto")
    by_default = method == "auto" and not defaults_to_ibrs(situation)
    if not (situation.is_intel and (by_default or method in ("retpoline", "retpoline,generic", *other_methods))):
        raise Unavailable(f"{argument} needs an Intel CPU and spectre_v2=retpoline.")
    situation.require_of_kernel(situation.knows(STUFFING) is not False, f"This kernel does not know {argument}.")


def _forced_retbleed(situation: BootSituation) -> dict[str, str]:
    if situation.is_affected("retbleed") and "force" not in situation.own.get("retbleed", ""):
        raise NoEffect("This CPU counts as affected by retbleed without it.")
    # It came together with retbleed=stuff.
    knows = "retbleed" in situation.now and situation.knows(STUFFING) is not False
    situation.require_of_kernel(knows, "This kernel does not know retbleed=force.")
    return {"retbleed": f"{BUT}Not affected"}


def _retbleed(situation: BootSituation, value: str) -> dict[str, str]:
    if value == "force":
        return _forced_retbleed(situation)
    situation.require_affected("retbleed")
    method = situation.arguments.get("spectre_v2", "auto")
    enhanced = situation.has("ibrs_enhanced") and method in ("auto", "on")
    if value == "auto,nosmt":
        if situation.is_intel or situation.has("stibp"):
            raise NoEffect("Retbleed switches SMT off only on AMD CPUs without STIBP.")
        return {"SMT": "off"}
    if value == "off":
        if situation.is_intel and (enhanced or "ibrs" in method):
            raise NoEffect("The IBRS that mitigates Spectre v2 here goes on mitigating Retbleed.")
        others = (situation.arguments.get(name) for name in ("spec_rstack_overflow", "indirect_target_selection"))
        return {} if {"ibpb", "stuff"}.intersection(others) else {"retbleed": "Vulnerable"}
    if value == "stuff":
        _require_stuffing(situation, "retbleed=stuff")
        return {"retbleed": "Mitigation: Stuffing"}
    value, _, no_smt = value.partition(",")
    if situation.is_intel or (value == "ibpb" and not situation.has("ibpb")):
        raise Unavailable(f"retbleed={value} needs an AMD CPU{' that offers IBPB' if value == 'ibpb' else ''}.")
    smt = {"SMT": "off"} if no_smt and not situation.has("stibp") else {}
    return {"retbleed": "Mitigation: IBPB" if value == "ibpb" else "Mitigation: untrained return thunk", **smt}


def _rhel_flag(knob: str) -> ArgumentEffect:
    def rule(situation: BootSituation, _value: str) -> dict[str, str]:
        if knob not in situation.now and ".el" not in situation.text("kernel"):
            raise KernelLacks("Only the kernels of RHEL 7 and its relatives know noibrs and noibpb.")
        return {}

    return ArgumentEffect(rule, MOVED)


def _require_spectre_v2(situation: BootSituation, value: str, name: str) -> None:
    if situation.arguments.get("spectre_v2") == "off":
        raise cannot_switch_on(value, f"spectre_v2=off overrides {name}.")
    situation.require_affected("spectre_v2")


def _require_shown(situation: BootSituation, field: str) -> None:
    if situation.text(field) == ANYTHING:
        raise Unavailable(f"While unprivileged eBPF is allowed the kernel hides {field}, so it could not be verified.")


EFFECTS = {
    "spectre_v2": ArgumentEffect(_spectre_v2, MOVED),
    "spectre_v2_user": ArgumentEffect(_between_processes, ("IBPB", "STIBP", "knob ibpb_enabled")),
    "spectre_bhi": ArgumentEffect(_bhi, ("BHI", "vmscape")),
    "indirect_target_selection": ArgumentEffect(_its, ("indirect_target_selection", "retbleed")),
    "retbleed": ArgumentEffect(_retbleed, (*MOVED, "spec_rstack_overflow")),
    "noibrs": _rhel_flag("knob ibrs_enabled"),
    "noibpb": _rhel_flag("knob ibpb_enabled"),
}
