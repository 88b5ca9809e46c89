"""Decides whether switches may leave a machine less protected than it is. In doubt, they count as weakening."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from mitigauge_core.protocol import State, Switch
from mitigauge_core.settings.allowed import Argument, find_argument, find_knob
from mitigauge_core.settings.arguments import mitigation_arguments, without_synonyms
from mitigauge_core.state.texts import steady_texts

_NOTHING_KNOWN = Argument("")


def weakens(switches: Iterable[Switch], state: State) -> bool:
    return any(_switch_weakens(switch, state) for switch in switches)


def _switch_weakens(switch: Switch, state: State) -> bool:
    if switch.kind == "kernel":
        return switch.values.get("version") != state.kernel
    if switch.kind == "boot":
        own = mitigation_arguments(state.cmdline or "")
        # l1tf=flush and its variants ask for the conditional flush, which is less than "always".
        if switch.values.get("l1tf", "").startswith("flush") and state.knobs.get("vmentry_l1d_flush") == "always":
            return True
        # Newer kernels answer spectre_v2=on with retpolines, which leave Retbleed open where IBRS had closed it.
        if switch.values.get("spectre_v2") == "on" and own.get("spectre_v2") != "on" and _ibrs_closes_retbleed(state):
            return True
        return _arguments_weaken(without_synonyms(own), without_synonyms(switch.values))
    return switch.kind == "runtime" and any(
        value != state.knobs.get(name) and value not in (find_knob(name) or _NOTHING_KNOWN).strengthening
        for name, value in switch.values.items()
    )


def _ibrs_closes_retbleed(state: State) -> bool:
    return steady_texts(state).get("retbleed") == "Mitigation: IBRS"


def _arguments_weaken(own: Mapping[str, str], wanted: Mapping[str, str]) -> bool:
    added, dropped = wanted.items() - own.items(), own.items() - wanted.items()
    # With TSX gone, an argument that switches SMT off only for the sake of TAA lets it come back.
    if ("tsx", "on") in dropped and any("nosmt" in value for value in own.values()):
        return True
    return not (
        all(value in (find_argument(name) or _NOTHING_KNOWN).strengthening for name, value in added)
        and all(_only_switches_off(name, value) for name, value in dropped)
    )


def _only_switches_off(name: str, value: str) -> bool:
    if name == "mitigations" and value.startswith("auto,"):
        return all(vector.startswith("no_") for vector in value.split(",")[1:])
    return value in (find_argument(name) or _NOTHING_KNOWN).weakening
