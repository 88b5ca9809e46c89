"""Forecasts what x86's arguments do to the mitigation of AMD's Speculative Return Stack Overflow (SRSO)."""

from __future__ import annotations

from mitigauge_core.settings.rules import BootSituation, Unavailable
from mitigauge_core.settings.verification import meets

_KEY = "spec_rstack_overflow"
# Kernels spell these in several ways.
_NO_MICROCODE = "Vulnerable, no microcode or Vulnerable: No microcode"
_MODES = {
    "off": f"Vulnerable or {_NO_MICROCODE}",
    "microcode": f"Mitigation: microcode or Vulnerable: Microcode… or {_NO_MICROCODE}",
    "safe-ret": "Mitigation: …RET… or Vulnerable: Safe RET…",
    "ibpb": "Mitigation: IBPB",
    "ibpb-vmexit": "Mitigation: IBPB on VMEXIT only or Mitigation: Reduced Speculation",
}
# Where SMT cannot be switched on, Zen 1 and 2 need nothing.
_NEEDLESS = "Mitigation: SMT disabled"
_ZEN_5 = 0x1A


def switch_srso(situation: BootSituation, value: str) -> dict[str, str]:
    situation.require_affected(_KEY)
    if value.startswith("ibpb") and "no microcode" in situation.text(_KEY).lower():
        raise Unavailable("IBPB mitigates SRSO only with newer microcode.")
    if value.startswith("ibpb") and situation.facts.guest and situation.text(_KEY) == "Vulnerable":
        raise Unavailable("While SRSO's mitigation is off, nothing shows that the hypervisor offers the IBPB for it.")
    if _follows_retbleed(situation):
        return {}
    guests_only = [_MODES["ibpb-vmexit"]] if value == "safe-ret" and _spares_kernel(situation) is not False else []
    return {_KEY: " or ".join([_MODES[value], *guests_only, _NEEDLESS])}


def under_vectors(situation: BootSituation, vectors: list[str]) -> dict[str, str]:
    """Forecasts SRSO under these attack vectors, or returns nothing if they do not weaken its mitigation.

    Kernels differ on whether the microcode's part stays.
    """
    if not situation.is_affected(_KEY) or _KEY in situation.arguments or _follows_retbleed(situation):
        return {}
    gives_up = "no_guest_host" in vectors and ("no_user_kernel" in vectors or _spares_kernel(situation))
    if gives_up is False:
        return {}
    doubt = [_MODES["safe-ret"]] if gives_up is None else []
    return {_KEY: " or ".join(["Vulnerable", _MODES["microcode"], _NEEDLESS, *doubt])}


def _follows_retbleed(situation: BootSituation) -> bool:
    return situation.is_affected("retbleed") and situation.arguments.get("retbleed", "").startswith("ibpb")


def _spares_kernel(situation: BootSituation) -> bool | None:
    """Says whether the CPU claims that SRSO does not cross from a process to the kernel, or None if that is unknown.

    Zen 5 says so unless a hypervisor hides it. No flag shows it, but the kernel then never chooses Safe RET.
    """
    family = situation.facts.cpu_family or ""
    if not family.isdecimal() or int(family) < _ZEN_5 or meets(_MODES["safe-ret"], situation.text(_KEY)):
        return False
    return None if situation.own else True
