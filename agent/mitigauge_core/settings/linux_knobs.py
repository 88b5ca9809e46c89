"""Defines Linux's runtime settings, and what their knobs do."""

from __future__ import annotations

from mitigauge_core.protocol import Facts, State
from mitigauge_core.settings.allowed import architecture_of
from mitigauge_core.settings.rules import ArgumentEffect, BootSituation, BuiltInSetting, NoEffect, Unavailable
from mitigauge_core.settings.spectre_v2 import MOVED
from mitigauge_core.state.differences import knob_key

_SMT = (
    BuiltInSetting(
        "smt-off", "Sibling threads taken offline without a reboot, which halves the CPU count.", runtime="smt=off"
    ),
    BuiltInSetting("smt-on", "Sibling threads brought online without a reboot.", runtime="smt=on"),
)
_L1D_FLUSH = (
    BuiltInSetting(
        "l1d-flush-always", "An L1D flush (L1TF) on every entry to a KVM guest.", runtime="vmentry_l1d_flush=always"
    ),
    BuiltInSetting(
        "l1d-flush-never", "No L1D flush (L1TF) on entry to a KVM guest.", runtime="vmentry_l1d_flush=never"
    ),
)


def knob_offers(facts: Facts, state: State) -> list[BuiltInSetting]:
    ibrs = "4" if "ibrs_enhanced" in facts.cpu_flags else "1"
    rhel = (
        ("pti", "Page-table isolation (Meltdown) on", "pti_enabled=1"),
        ("no-pti", "Page-table isolation (Meltdown) off", "pti_enabled=0"),
        ("ibrs", "IBRS (Spectre v2) in place of retpolines", f"ibrs_enabled={ibrs}"),
        ("no-ibrs", "IBRS (Spectre v2) off", "ibrs_enabled=0"),
        ("retpoline", "Retpolines (Spectre v2) in place of the kernel's IBRS", "retp_enabled=1"),
        ("no-retpoline", "Retpolines (Spectre v2) off", "retp_enabled=0"),
        ("no-ibpb", "IBPB (Spectre v2) off", "ibpb_enabled=0"),
    )
    return [
        *_SMT,
        *(_L1D_FLUSH if architecture_of(facts) == "x86" else ()),
        *(
            BuiltInSetting(f"runtime-{name}", f"{description}, without a reboot.", runtime=knob)
            for name, description, knob in rhel
            if knob.partition("=")[0] in state.knobs
        ),
    ]


def _smt(situation: BootSituation, value: str) -> dict[str, str]:
    if value == "on" and situation.text("knob smt") == "on" and situation.text("SMT") == "off":
        raise NoEffect("SMT is allowed already, and this machine has no sibling threads.")
    if value == "on" and situation.text("knob smt").isdigit():
        return {}  # some of the threads are online
    return {"SMT": value}


def _ibrs(situation: BootSituation, value: str) -> dict[str, str]:
    if value != "0" and not situation.has("ibrs", "spec_ctrl", "ibp_disable"):
        raise Unavailable("This CPU does not offer IBRS.")
    if value != "0" and (value == "4") != situation.has("ibrs_enhanced"):
        raise Unavailable("ibrs_enabled takes 4 on CPUs with enhanced IBRS, and 1, 2 or 3 on others.")
    return {"knob ibrs_enabled": value}


def _reads_back(name: str, *moves: str) -> ArgumentEffect:
    """Builds the effect of a knob that promises only to read as it was written."""
    return ArgumentEffect(lambda _situation, value: {knob_key(name): value}, moves)


EFFECTS = {
    "smt": ArgumentEffect(_smt, ("SMT", "STIBP")),
    "vmentry_l1d_flush": _reads_back("vmentry_l1d_flush"),
    "pti_enabled": ArgumentEffect(lambda _situation, value: {"PTI": "on" if value == "1" else "off"}, ("meltdown",)),
    "ibrs_enabled": ArgumentEffect(_ibrs, MOVED),
    "retp_enabled": _reads_back("retp_enabled", *MOVED),
    "ibpb_enabled": _reads_back("ibpb_enabled", *MOVED),
}
