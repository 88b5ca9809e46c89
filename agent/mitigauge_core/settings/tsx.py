"""Forecasts what x86's argument `tsx` does. Only CPUs that are free of MDS have the register that switches TSX."""

from __future__ import annotations

from mitigauge_core.settings.rules import BootSituation, NoEffect, Unavailable
from mitigauge_core.settings.verification import BUT, TSX

DISABLED = "Mitigation: TSX disabled"
# Xeons from Ice Lake to Granite Rapids. While their TSX is off, no flag or report shows that they have it.
_MODELS_WITH_TSX = ("106", "108", "143", "207", "173", "174")


def switch_tsx(situation: BootSituation, value: str) -> dict[str, str]:
    """Returns the state that is expected under `tsx=value`. Raises NoEffect or Unavailable if it cannot change it."""
    taa = situation.text("tsx_async_abort")
    situation.require_of_kernel("tsx_async_abort" in situation.now, "This kernel has no switch for TSX.")
    affected = situation.is_affected("tsx_async_abort")
    is_on = taa != DISABLED if affected else situation.has("rtm")
    wanted = value == "on" or (value == "auto" and not affected)
    if not has_tsx_switch(situation):
        if wanted == is_on or value == "auto":
            raise NoEffect("This CPU has no switch for TSX.")
        raise Unavailable("This CPU has no switch for TSX.")
    if affected:
        return {"tsx_async_abort": BUT + DISABLED if wanted else DISABLED}
    if wanted == is_on and "tsx" not in situation.own and not situation.other_kernel:
        raise NoEffect(f"TSX is {'on' if is_on else 'off'} without it.")
    return {TSX: "on" if wanted else "off"}


def has_tsx_switch(situation: BootSituation) -> bool:
    if not situation.is_intel or situation.is_affected("mds"):
        return False
    if situation.is_affected("tsx_async_abort"):
        return "no microcode" not in situation.text("tsx_async_abort")
    return situation.has("rtm") or situation.facts.cpu_model in _MODELS_WITH_TSX
