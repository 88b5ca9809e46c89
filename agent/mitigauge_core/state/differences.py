"""Finds how two states differ in what is mitigated."""

from __future__ import annotations

from mitigauge_core.protocol import State
from mitigauge_core.state.evidence import GIVEN, MARKER, extra_arguments
from mitigauge_core.state.freebsd import STATUS_SYSCTLS
from mitigauge_core.state.knobs import MODULE_KNOBS
from mitigauge_core.state.texts import NOT_LISTED, fits, l1d_flush_in_text, steady_texts

_SWITCHED = {True: "on", False: "off", None: "unknown"}


def mitigation_differences(before: State, after: State) -> list[str]:
    return [f"{name} was {was!r} and is {now!r}" for name, (was, now) in differing_levels(before, after).items()]


def differing_levels(before: State, after: State) -> dict[str, tuple[str, str]]:
    """Gives the earlier and the later value of everything that differs between the states."""
    earlier, later = ({**mitigation_levels(state), **knob_levels(state)} for state in (before, after))
    for name in MODULE_KNOBS:
        first, second = _module_knob(before, name), _module_knob(after, name)
        earlier[knob_key(name)], later[knob_key(name)] = (first, second) if first and second else ("", "")
    pairs = {name: (earlier.get(name, NOT_LISTED), later.get(name, NOT_LISTED)) for name in {**earlier, **later}}
    return {name: (was, now) for name, (was, now) in pairs.items() if not (fits(was, now) or fits(now, was))}


def own_arguments(state: State) -> str | None:
    """Gives the kernel's arguments in order, without those that vary by themselves or with the kernel."""
    if state.cmdline is None:
        return None
    words = {word for word in state.cmdline.split() if word.partition("=")[0] not in (MARKER, "BOOT_IMAGE", "initrd")}
    return " ".join(sorted(words))


def mitigation_levels(state: State) -> dict[str, str]:
    """Lists what is in force, without what varies by itself. Equal levels mean that a setting changed nothing."""
    # A FreeBSD control counts by the sysctl that reports its effect, and SMT's only while there are threads to switch.
    knobs = {
        name: value
        for name, value in state.knobs.items()
        if STATUS_SYSCTLS.get(name) not in state.knobs and name not in MODULE_KNOBS and (name != "smt" or state.smt)
    }
    knobs.pop("machdep.hyperthreading_allowed", None)
    # At its default a module's knob is left out, so that it does not matter whether the module is loaded yet.
    if (flush := _module_knob(state, "vmentry_l1d_flush")) in ("never", "always"):
        knobs["vmentry_l1d_flush"] = flush
    texts = steady_texts(state)
    splits_pages = texts.get("itlb_multihit") == "Affected"
    if "nx_huge_pages" in state.knobs and (state.knobs["nx_huge_pages"] == "Y") != splits_pages:
        knobs["nx_huge_pages"] = state.knobs["nx_huge_pages"]
    if state.knobs.get("mitigate_smt_rsb") == "Y":
        knobs["mitigate_smt_rsb"] = "Y"
    extras = {argument_key(name): value or GIVEN for name, value in extra_arguments(state.cmdline or "").items()}
    return {**switch_levels(state), **texts, **{knob_key(name): value for name, value in knobs.items()}, **extras}


def switch_levels(state: State) -> dict[str, str]:
    return {"PTI": _SWITCHED[state.pti], "PCID": _SWITCHED[state.pcid], "SMT": _SWITCHED[state.smt]}


def knob_levels(state: State) -> dict[str, str]:
    return {knob_key(name): value for name, value in state.knobs.items()}


def knob_key(name: str) -> str:
    return f"knob {name}"


def argument_key(name: str) -> str:
    return f"argument {name}"


def _module_knob(state: State, name: str) -> str:
    return state.knobs.get(name) or (l1d_flush_in_text(state) if name == "vmentry_l1d_flush" else "")
