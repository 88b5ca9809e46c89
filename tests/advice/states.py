"""Real captures, and synthetic servers made from them: QEMU's CPU models lack the microcode that real ones have."""

from dataclasses import replace

from mitigauge.control.coverage.vectors import TABLE
from mitigauge_core.protocol import State, Vulnerability
from mitigauge_core.state.capture import read_state
from mitigauge_core.state.classify import classify
from tests.settings.machines import CAPTURES, captured

ALL_CAPTURES = sorted(str(each.relative_to(CAPTURES).with_suffix("")) for each in CAPTURES.rglob("*.txt"))

_WITH_MICROCODE = {
    "Vulnerable: Clear CPU buffers attempted, no microcode": "Mitigation: Clear CPU buffers",
    "Unknown: No mitigations": "Not affected",
    "Unknown: Dependent on hypervisor status": "Mitigation: Microcode",
    "safe RET, no microcode": "safe RET",
    "Retpolines; STIBP: disabled": "Retpolines; IBPB: conditional; STIBP: conditional",
    "Vulnerable; STIBP: disabled": "Vulnerable; IBPB: disabled; STIBP: disabled",
}


def server(capture: str, smt: bool | None = None):
    state, all_off = captured(capture), capture.endswith("mitigations-off")
    smt = state.smt if smt is None else smt
    siblings = "SMT vulnerable" if smt else "SMT disabled"
    changes = _WITH_MICROCODE | {"SMT Host state unknown": siblings, "VMX unsupported": "VMX disabled"}
    changes["PTE Inversion"] = (
        f"PTE Inversion; VMX: {'vulnerable' if all_off else f'conditional cache flushes, {siblings}'}"
    )
    if not all_off:
        changes["spec_store_bypass:Vulnerable"] = (
            "spec_store_bypass:Mitigation: Speculative Store Bypass disabled via prctl"
        )
    text = state.raw
    for old, new in changes.items():
        text = text.replace(old, new)
    return replace(read_state(text), kernel=state.kernel, smt=smt)


def reporting(cpu="", *, smt=True, cmdline=None, **texts):
    """A synthetic state that is affected by nothing but these. A text of None leaves the report out."""
    texts = dict.fromkeys(TABLE.keys() - {"bhi", "spectre_v2_user"}, "Not affected") | texts
    reports = {name: Vulnerability(classify(raw), raw) for name, raw in texts.items() if raw}
    return State(reports, raw=cpu, smt=smt, cmdline=cmdline)


def cpuinfo(vendor, family, model=1, stepping=1, guest=False):
    flags = "fpu hypervisor" if guest else "fpu"
    return f"vendor_id: {vendor}\ncpu family: {family}\nmodel: {model}\nstepping: {stepping}\nflags: {flags}\n"
