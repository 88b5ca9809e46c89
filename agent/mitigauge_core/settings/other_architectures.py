"""Defines Linux on POWER, s390 and unknown architectures, where only `default` and `off` are offered at boot."""

from __future__ import annotations

from mitigauge_core.settings.rules import ArgumentEffect, BootSituation, NoEffect, Platform, switched_off
from mitigauge_core.settings.verification import BUT


def _removes(key: str, *remedies: str) -> ArgumentEffect:
    return switched_off(key, BUT + " or ".join(f"Mitigation: {remedy}" for remedy in remedies))._replace(moves=None)


def _whatever_there_is(situation: BootSituation, _value: str) -> dict[str, str]:
    if not any(text.startswith(("Mitigation", "Vulnerable")) for text in situation.now.values()):
        raise NoEffect("This kernel reports nothing to mitigate.")
    return {}


_POWER_FLAGS = "no_rfi_flush nospectre_v1 nospectre_v2 no_stf_barrier"
_S390_FLAGS = "nobp=0 nospectre_v2"
_S390_BRANCHES = _removes("spectre_v2", "execute trampolines", "limited branch prediction")

POWER = Platform(
    offers=(),
    effects={
        "no_rfi_flush": _removes("meltdown", "RFI Flush…"),
        "nospectre_v1": _removes("spectre_v1", "…barrier enabled"),
        "spectre_v2": _removes("spectre_v2", "…Software count cache flush…"),
        "no_stf_barrier": _removes("spec_store_bypass", "Kernel entry/exit barrier…"),
    },
    off_means=_POWER_FLAGS,
    older_flags=_POWER_FLAGS,
)
S390 = Platform((), {"nobp": _S390_BRANCHES, "spectre_v2": _S390_BRANCHES}, _S390_FLAGS, older_flags=_S390_FLAGS)
UNKNOWN = Platform((), {"mitigations": ArgumentEffect(_whatever_there_is, None)})
