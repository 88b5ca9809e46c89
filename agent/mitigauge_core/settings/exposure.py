"""Checks whether an observed state is less protected than an earlier one. This catches a wrong forecast."""

from __future__ import annotations

from dataclasses import replace

from mitigauge_core.protocol import State
from mitigauge_core.settings.verification import observations
from mitigauge_core.state.classify import classify
from mitigauge_core.state.knobs import MODULE_KNOBS
from mitigauge_core.state.texts import ANYTHING, fits

_NONE, _LITTLE, _PART, _FULL, _MORE = range(5)
_BY_STATUS = {"vulnerable": _LITTLE, "partial": _PART, "mitigated": _FULL, "not-affected": _FULL}
_BY_MODE = {"disabled": _NONE, "conditional": _PART, "forced": _FULL, "always-on": _FULL}
_SSBD = "Mitigation: Speculative Store Bypass disabled"
# How much a value protects, where its first words do not tell. The first pattern that fits counts.
_LEVELS = {
    "PTI": {"off": _NONE, "on": _FULL},
    "SMT": {"on": _NONE, "off": _FULL},
    "IBPB": _BY_MODE,
    "STIBP": _BY_MODE,
    "PBRSB-eIBRS": {"Vulnerable": _NONE, "SW sequence": _FULL},
    "BHI": {"…Vulnerable…KVM: SW loop": _PART, "Syscall hardening…": _PART, "Vulnerable…": _NONE, "…": _FULL},
    "spec_store_bypass": {f"{_SSBD} via prctl": _LITTLE, f"{_SSBD} via prctl and seccomp": _PART},
    "tsx_async_abort": {"Mitigation: TSX disabled": _MORE},
    "tsa": {"Mitigation: Clear CPU buffers: …": _PART},
    "spec_rstack_overflow": {
        "Vulnerable: Safe RET…": _PART,
        "…VMEXIT only": _PART,
        "…Reduced Speculation": _PART,
        "Mitigation: microcode": _LITTLE,
    },
    "knob vmentry_l1d_flush": {"never": _NONE, "cond": _PART, "always": _FULL},
    "knob nx_huge_pages": {"N": _NONE, "never": _NONE, "Y": _FULL},
    "knob mitigate_smt_rsb": {"N": _NONE, "Y": _FULL},
    "knob ssbd_forced": {"0": _NONE, "1": _FULL},
}
# These protect one thread of a core from the other.
_ONLY_WITH_SMT = ("STIBP", "knob mitigate_smt_rsb")
_KNOBS_THAT_MOVE_NO_REPORT = {"smt", "ssbd_forced", *MODULE_KNOBS}


def exposures(before: State, after: State) -> list[str]:
    """Names each protection that `after` has less of. What either state does not show is left out."""
    earlier, later = observations(before), observations(after)
    found = []
    for key, now in later.items():
        if key in earlier and now != earlier[key] and (after.smt or key not in _ONLY_WITH_SMT):
            had, has = _level(key, earlier[key], before), _level(key, now, after)
            if had is not None and has is not None and has < had:
                found.append(f"{key} was {earlier[key]!r} and is {now!r}")
    return found


def exposures_at_boot(before: State, after: State) -> list[str]:
    """Names the exposures that are certain as soon as the kernel is up, since no knob set later could undo them."""
    if before.knobs.keys() - _KNOBS_THAT_MOVE_NO_REPORT:
        return []
    return exposures(replace(before, knobs={}, smt=None), after)


def _level(key: str, text: str, state: State) -> int | None:
    if text == ANYTHING:
        return None
    listed = next((level for pattern, level in _LEVELS.get(key, {}).items() if fits(pattern, text)), None)
    if listed is not None or key not in state.vulnerabilities:
        return listed
    return _NONE if text == "Vulnerable" else _BY_STATUS.get(classify(text))
