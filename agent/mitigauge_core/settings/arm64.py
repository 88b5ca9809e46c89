"""Defines the settings of Linux on arm64, and what their arguments do."""

from __future__ import annotations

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

_FORCED = "knob ssbd_forced"
_OFFERS = (
    BuiltInSetting(
        "no-spectre-v2", "Branch predictor hardening (Spectre v2) off, and Spectre-BHB's with it.", "nospectre_v2"
    ),
    BuiltInSetting("no-bhb", "The mitigation of Spectre-BHB off.", "nospectre_bhb"),
    BuiltInSetting("ssbd-always", "Store bypass disabled (Spectre v4) for every process.", "ssbd=force-on"),
    BuiltInSetting("no-ssbd", "Store bypass (Spectre v4) allowed, even in the kernel.", "ssbd=force-off"),
    BuiltInSetting("no-pti", "Page-table isolation (Meltdown) off.", "kpti=0"),
    BuiltInSetting("force-pti", "Page-table isolation on.", "kpti=1"),
)


def _kpti(situation: BootSituation, value: str) -> dict[str, str]:
    if situation.text("meltdown") == "Not affected":
        if situation.all_off:
            return {}  # KASLR may have forced it on
        raise Unavailable("On a CPU without Meltdown the kernel does not report KPTI, so it could not be verified.")
    situation.require_affected("meltdown")
    return {"meltdown": "Mitigation: PTI" if value == "1" else "Vulnerable"}


def _branch_prediction(situation: BootSituation, _value: str) -> dict[str, str]:
    """Forecasts the switches of Spectre v2 and Spectre-BHB, which the kernel reports in one line.

    The CPU's own CSV2 cannot be switched off, so this only says which texts must be gone.
    """
    situation.require_affected("spectre_v2")
    gone = {"spectre_v2": "Mitigation: Branch predictor hardening…", "nospectre_bhb": "…, BHB"}
    return {"spectre_v2": BUT + " or ".join(text for name, text in gone.items() if name in situation.arguments)}


def _ssbd(situation: BootSituation, value: str) -> dict[str, str]:
    situation.require_affected("spec_store_bypass")
    if value == "force-off":
        return {"spec_store_bypass": "Vulnerable"}
    if situation.text("spec_store_bypass") == "Vulnerable" and not situation.has("ssbs"):
        raise Unavailable("Nothing shows that this CPU or its firmware can disable store bypass.")
    if _FORCED not in situation.now:
        raise KernelLacks("This kernel does not report store bypass for a process, so it could not be verified.")
    return {"spec_store_bypass": "Mitigation: …", _FORCED: "1" if value == "force-on" else "0"}


def _auto_no_smt(_situation: BootSituation, _value: str) -> dict[str, str]:
    raise NoEffect("On arm64 no mitigation switches SMT off.")


ARM64 = Platform(
    offers=_OFFERS,
    effects={
        "mitigations": ArgumentEffect(_auto_no_smt),
        "kpti": ArgumentEffect(_kpti, ("PTI", "meltdown")),
        "spectre_v2": ArgumentEffect(_branch_prediction, ("spectre_v2",)),
        "nospectre_bhb": ArgumentEffect(_branch_prediction, ("spectre_v2",)),
        "ssbd": ArgumentEffect(_ssbd, ("spec_store_bypass", _FORCED)),
    },
    off_means="kpti=0 spectre_v2=off nospectre_bhb ssbd=force-off",
    off_needs="kpti=0",  # or KASLR keeps KPTI on
    older_flags="nospectre_v2 ssbd=force-off",
)
