"""Works out which attacks a state leaves open. Whatever it does not show to be closed counts as open."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from mitigauge.control.coverage import wordings
from mitigauge.control.coverage.cpus import Cpu, cpu_of
from mitigauge.control.coverage.vectors import (
    CROSS_THREAD,
    EVERY,
    GUEST_HOST,
    NONE,
    TABLE,
    USER_KERNEL,
    Vectors,
)
from mitigauge.control.coverage.wordings import words
from mitigauge_core.protocol import State
from mitigauge_core.settings.arguments import mitigation_arguments
from mitigauge_core.state.classify import classify
from mitigauge_core.state.texts import steady_texts

WITHIN_SPECTRE_V2 = ("spectre_v2_user", "bhi")
_NOT_REPORTED = "This kernel does not report it."
_HOST_UNKNOWN = "host state unknown"
_SMT_CLOSED = ("disabled", "mitigated", "enabled with stibp protection")
_SMT_PART = re.compile(rf"(?<!^mitigation) smt (vulnerable|{_HOST_UNKNOWN}|{'|'.join(_SMT_CLOSED)})$")
# These mitigations do not hold between sibling threads, so the kernel says how SMT stands. A copy may lack that part.
_NEEDS_SMT_PART = re.compile(r"mitigation (clear (cpu )?buffers|verw|untrained return thunk|ibpb)")
_BEFORE_FIELD = re.compile(r" (ibpb|ibrs_fw|stibp|rsb filling|pbrsb eibrs|bhi)\b")
_BAD_MODULE = " vulnerable module loaded"

# A vulnerability, the vectors that are open for it, and the evidence.
Hole = tuple[str, Vectors, str]


def holes_in(state: State, facts: Mapping[str, Any], host_smt: bool | None = None) -> list[Hole]:
    """Lists the vulnerabilities that a state leaves open.

    `facts` are the machine's. `host_smt` says whether a guest's host has sibling threads, if that was observed.
    """
    # Tools miscount the threads of hybrid CPUs, so the kernel's word comes first.
    if any(words(each.raw).endswith("smt vulnerable") for each in state.vulnerabilities.values()):
        state = replace(state, smt=True)
    found = []
    for name, own, evidence in _holes(state, cpu_of(state, facts)):
        # Without sibling threads nothing crosses between them. A guest may have some that only its host can see.
        if (host_smt if depends_on_host_smt(evidence) else state.smt) is False:
            own -= CROSS_THREAD
        if own:
            found.append((name, own, evidence))
    return found


def depends_on_host_smt(evidence: str) -> bool:
    return words(evidence).endswith(_HOST_UNKNOWN)


def _holes(state: State, cpu: Cpu) -> Iterator[Hole]:
    for name in dict.fromkeys([*TABLE, *steady_texts(state)]):
        report = state.vulnerabilities.get("spectre_v2" if name in WITHIN_SPECTRE_V2 else name)
        if report is None:
            if cpu.can_have(name):
                yield name, _reach(name, state, cpu), _NOT_REPORTED
        elif report.status == "not-affected" and classify(report.raw) in ("vulnerable", "partial"):
            yield name, _reach(name, state, cpu), f"Its status contradicts its text: {report.raw}"
        elif report.status == "not-affected" and cpu.is_known_to_have(name):
            yield name, _reach(name, state, cpu), "This kernel says “Not affected”, but later ones list this CPU."
        elif report.status == "not-affected" or name in WITHIN_SPECTRE_V2:
            continue
        elif name not in TABLE:
            yield name, NONE if report.status == "mitigated" else EVERY, report.raw
        elif name == "spectre_v2":
            yield from _spectre_v2(report.raw, cpu) if cpu.is_x86 else _spectre_v2_off_x86(report.raw)
        elif name == "l1tf" and cpu.is_x86:
            yield _l1tf(report.raw)
        elif name == "itlb_multihit" and report.status == "mitigated" and _splits_no_pages(state):
            yield name, TABLE[name], "KVM is set not to split huge pages."
        elif name == "vmscape" and state.smt is not False and not _guards_siblings_always(state, cpu):
            evidence = f"{report.raw}. Between sibling threads it needs STIBP always on, or Intel's enhanced IBRS."
            yield name, _open_in(name, state, cpu) | CROSS_THREAD, evidence
        else:
            yield name, _open_in(name, state, cpu), report.raw


def _reach(name: str, state: State, cpu: Cpu) -> Vectors:
    """Gives the vectors that are open on this machine if nothing mitigates the vulnerability."""
    if name == "vmscape" and not _guards_siblings_always(state, cpu):
        return TABLE[name] | CROSS_THREAD
    if name == "spec_rstack_overflow" and (cpu.keeps_srso_from_the_kernel or _chose_to_guard_only_exits(state)):
        return TABLE[name] - USER_KERNEL
    return TABLE[name]


def _open_in(name: str, state: State, cpu: Cpu) -> Vectors:
    """Gives the vectors that the kernel's report of this vulnerability leaves open."""
    head, smt = _without_smt(words(state.vulnerabilities[name].raw))
    reach = _reach(name, state, cpu)
    left = (wordings.HEADS if cpu.is_x86 else wordings.HEADS_OFF_X86)[name].get(head, reach)
    across = smt not in _SMT_CLOSED if smt else _NEEDS_SMT_PART.fullmatch(head)
    return (left | CROSS_THREAD if across else left) & reach


def _without_smt(text: str) -> tuple[str, str | None]:
    """Splits a report into its main part and what it says of SMT, if anything."""
    found = _SMT_PART.search(text)
    return (text[: found.start()], found[1]) if found else (text, None)


def _chose_to_guard_only_exits(state: State) -> bool:
    """Says whether the kernel chose by itself to mitigate SRSO only when a guest exits.

    It does so only on a CPU that has SRSO_USER_KERNEL_NO.
    """
    report = state.vulnerabilities.get("spec_rstack_overflow")
    if report is None or state.cmdline is None or not re.search("vmexit only|reduced speculation", words(report.raw)):
        return False
    return "ibpb-vmexit" not in state.cmdline


def _fields(raw: str) -> tuple[str, dict[str, str]]:
    """Splits x86's report of Spectre variant 2 into its head and its fields, all in words."""
    head, *rest = _BEFORE_FIELD.split(words(raw).removesuffix(_BAD_MODULE))
    return head, dict(zip(rest[::2], map(str.strip, rest[1::2]), strict=True))


def _stibp_is_always_on(raw: str, cpu: Cpu) -> bool:
    head, fields = _fields(raw)
    if "stibp" in fields:
        return fields["stibp"] in wordings.STIBP_FOR_ALL
    # Intel's enhanced IBRS includes STIBP, and the kernel then does not list it. AMD's Automatic IBRS does not.
    return head.startswith("mitigation enhanced") and not cpu.is_amd


def _guards_siblings_always(state: State, cpu: Cpu) -> bool:
    report = state.vulnerabilities.get("spectre_v2")
    return report is not None and _stibp_is_always_on(report.raw, cpu)


def _spectre_v2(raw: str, cpu: Cpu) -> Iterator[Hole]:
    head, fields = _fields(raw)
    if head not in wordings.HEADS["spectre_v2"] or words(raw).endswith(_BAD_MODULE):
        yield "spectre_v2", TABLE["spectre_v2"], raw
    elif "pbrsb eibrs" in fields and fields["pbrsb eibrs"] not in wordings.PBRSB_CLOSED:
        yield "spectre_v2", GUEST_HOST, raw

    between = NONE if fields.get("ibpb") in wordings.IBPB_RUNS else TABLE["spectre_v2_user"] - CROSS_THREAD
    guarded = fields.get("stibp") == "conditional" or _stibp_is_always_on(raw, cpu)
    yield "spectre_v2_user", between | (NONE if guarded else CROSS_THREAD), raw

    if "bhi" in fields:
        yield "bhi", wordings.BHI.get(fields["bhi"], TABLE["bhi"]), raw[max(raw.find("BHI"), 0) :]
    elif cpu.can_have("bhi"):
        yield "bhi", TABLE["bhi"], _NOT_REPORTED


def _spectre_v2_off_x86(raw: str) -> Iterator[Hole]:
    left = wordings.HEADS_OFF_X86["spectre_v2"].get(words(raw), EVERY)
    return ((name, left & TABLE[name], raw) for name in ("spectre_v2", "spectre_v2_user"))


def _l1tf(raw: str) -> Hole:
    text, smt = _without_smt(words(raw))
    head, _, for_guests = text.partition(" vmx ")
    by_guests = GUEST_HOST | CROSS_THREAD
    if head not in wordings.HEADS["l1tf"]:
        return "l1tf", TABLE["l1tf"], raw
    if not for_guests:  # it reads the same with l1tf=off
        return "l1tf", by_guests, f"{raw}. KVM was not loaded, so its flush was not observed."
    if for_guests == "ept disabled":
        return "l1tf", NONE, raw
    if for_guests not in wordings.L1D_FLUSHED:
        return "l1tf", by_guests, raw
    return "l1tf", NONE if smt in _SMT_CLOSED else CROSS_THREAD, raw


def _splits_no_pages(state: State) -> bool:
    """Says whether KVM is set not to split huge pages. While no guest runs, its report reads the same either way."""
    if "VMX unsupported" in state.vulnerabilities["itlb_multihit"].raw:
        return False
    if "nx_huge_pages" in state.knobs:
        return state.knobs["nx_huge_pages"] != "Y"
    arguments = mitigation_arguments(state.cmdline or "")
    asked = arguments.get("kvm.nx_huge_pages", "auto")
    return arguments.get("mitigations", "").startswith("off") if asked == "auto" else asked != "force"
