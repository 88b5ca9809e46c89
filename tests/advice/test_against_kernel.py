"""Holds exposure against the recording of what the kernels' own code decides. Its machines are synthetic.

The documents named here are in Linux's Documentation/admin-guide/hw-vuln.
"""

import re
from dataclasses import asdict, replace
from functools import cache

import pytest

from mitigauge.control.coverage import wordings
from mitigauge.control.coverage.vectors import IN_ORDER, TABLE
from mitigauge.insight.advice.exposure import exposures_of
from tests.oracle.cpus import CPUS
from tests.oracle.recording import machine, machines

UK, UU, GH, GG, CT = IN_ORDER
USERS, GUESTS = (UK, UU), (GH, GG)
NEWEST_X86 = [each for each in machines() if (each.kernel, each.architecture) == ("newest", "amd64")]


@cache
def facts_of(of_machine):
    return asdict(of_machine.boot().facts)


@cache
def exposures(boot):
    return exposures_of(boot.state, facts_of(boot.machine))


def holes(boot):
    return {(each.name, vector) for each in exposures(boot) for vector in each.vectors}


def covered(boot):
    return [use for use in ("users", "guests", "tenants") if not any(each.matters_to(use) for each in exposures(boot))]


def boots():
    return (each.boot(line) for each in machines() for line in each.lines)


@cache
def affecting(cpu):
    """What the newest kernel knows this CPU to have."""
    reports = machine(cpu).boot().state.vulnerabilities
    names = {name for name, report in reports.items() if report.status != "not-affected"}
    if "spectre_v2" in names and CPUS[cpu].architecture == "amd64":
        names |= {"spectre_v2_user"} | ({"bhi"} if "BHI: Not affected" not in reports["spectre_v2"].raw else set())
    return names


# Wordings that close nothing on purpose. Any other must be in the product's tables.
_SAYS_IT_IS_OPEN = re.compile(
    r"vulnerable( lfence| __user pointer .* no swapgs barriers)?|unknown dependent on hypervisor status"
)
_FIELDS = {
    "IBPB": {*wordings.IBPB_RUNS, "disabled"},
    "STIBP": {*wordings.STIBP_FOR_ALL, "conditional", "disabled"},
    "PBRSB-eIBRS": {*wordings.PBRSB_CLOSED, "vulnerable"},
    "BHI": {*wordings.BHI, "vulnerable"},
    "VMX": {*wordings.L1D_FLUSHED, "vulnerable"},
    "SMT": {"vulnerable", "disabled", "host state unknown", "enabled with stibp protection"},
    "IBRS_FW": {""},
    "RSB": {"filling"},
}


def test_every_recorded_report_is_understood():
    seen = {
        (boot.machine.architecture, name, report.raw)
        for boot in boots()
        for name, report in boot.state.vulnerabilities.items()
        if report.raw != "Not affected"
    }
    assert {name for _, name, _ in seen} == TABLE.keys() - {"spectre_v2_user", "bhi"}
    for architecture, name, raw in seen:
        known = (wordings.HEADS if architecture == "amd64" else wordings.HEADS_OFF_X86)[name]
        head, *fields = re.split(r"; |, (?=SMT)", raw) if name != "spectre_v1" else [raw]
        assert wordings.words(head) in known or _SAYS_IT_IS_OPEN.fullmatch(wordings.words(head)), (name, raw)
        for field, _, value in (each.partition(" ") for each in fields):
            assert wordings.words(value) in _FIELDS[field.rstrip(":")], (name, raw)


def _row(name, vectors, remedies):
    return {(name, vector): set(remedies.split(", ")) for vector in vectors}


_SAFE_RETURNS = "SRSO, SRSO_ALIAS, ENTRY_IBPB, Zen 2 without SMT"
_BHI = "CLEAR_BHB_HW, CLEAR_BHB_LOOP, retpolines without RRSBA"
# What closes each vector, by the vulnerability's own document. The names are those of what the oracle saw in force.
REMEDIES = {
    "amd64": {
        **_row("meltdown", [UK], "PTI"),
        **_row("spectre_v1", [UK], "FENCE_SWAPGS_KERNEL"),
        **_row("spectre_v2", [UK, GH], "real retpolines, IBRS, KERNEL_IBRS"),
        **_row("spectre_v2_user", [UU, GG], "IBPB on request"),
        **_row("spectre_v2_user", [CT], "STIBP on request, Intel's eIBRS, no SMT"),
        **_row("bhi", [UK], _BHI),
        **_row("bhi", [GH], f"{_BHI}, CLEAR_BHB_VMEXIT, CLEAR_BHB_LOOP_ON_VMEXIT"),
        **_row("spec_store_bypass", [UU], "SSBD on request"),
        **_row("l1tf", [UK], "L1TF_PTEINV"),
        **_row("l1tf", [GH], "L1D flush on VM entry"),
        **_row("l1tf", [CT], "no SMT"),
        **_row("mds", USERS + GUESTS, "CLEAR_CPU_BUF"),
        **_row("mds", [CT], "no SMT"),
        **_row("tsx_async_abort", USERS + GUESTS, "CLEAR_CPU_BUF, no TSX"),
        **_row("tsx_async_abort", [CT], "no SMT, no TSX"),
        **_row("mmio_stale_data", USERS + GUESTS, "MMIO clearing"),
        **_row("mmio_stale_data", [CT], "no SMT"),
        **_row("reg_file_data_sampling", USERS + GUESTS, "CLEAR_CPU_BUF"),
        **_row("srbds", USERS + GUESTS, "SRBDS microcode"),
        **_row("gather_data_sampling", USERS + GUESTS, "GDS microcode"),
        **_row("gather_data_sampling", [CT], "GDS microcode, no SMT"),
        **_row("retbleed", [UK, GH], "UNRET, ENTRY_IBPB, IBRS, KERNEL_IBRS, CALL_DEPTH"),
        **_row("retbleed", [CT], "no SMT, STIBP always, IBRS, KERNEL_IBRS, CALL_DEPTH"),
        **_row("spec_rstack_overflow", [UK], f"{_SAFE_RETURNS}, SRSO_USER_KERNEL_NO"),
        **_row("spec_rstack_overflow", [GH], f"{_SAFE_RETURNS}, IBPB_ON_VMEXIT, reduced speculation"),
        **_row("indirect_target_selection", [UK], "INDIRECT_THUNK_ITS, RETHUNK"),
        **_row("indirect_target_selection", [GH], "INDIRECT_THUNK_ITS, RETHUNK, Ice Lake"),
        **_row("tsa", USERS, "CLEAR_CPU_BUF"),
        **_row("tsa", GUESTS, "CLEAR_CPU_BUF_VM"),
        **_row("vmscape", [GH], "IBPB_EXIT_TO_USER, IBPB_ON_VMEXIT"),
        **_row("vmscape", [CT], "no SMT, STIBP always, Intel's eIBRS"),
        **_row("itlb_multihit", [GH], "split huge pages"),
    },
    "arm64": {
        **_row("meltdown", [UK], "PTI"),
        **_row("spectre_v2", [UK, GH], "BHB clearing"),
        **_row("spec_store_bypass", [UU], "SSBD on request"),
    },
}


def in_force(boot):
    cpu, uses = CPUS[boot.machine.cpu], boot.uses
    retpolines = "RETPOLINE" in uses and "RETPOLINE_LFENCE" not in uses
    derived = {
        "real retpolines": retpolines,
        "retpolines without RRSBA": retpolines
        and ("ARCH_CAP_RRSBA" not in cpu.features or "RRSBA_CTRL" in cpu.features),
        "Intel's eIBRS": "IBRS" in uses and "KERNEL_IBRS" not in uses and "ARCH_CAP_IBRS_ALL" in cpu.features,
        "Zen 2 without SMT": boot.machine.cpu.startswith("zen2") and "no SMT" in uses,
        "Ice Lake": boot.machine.cpu.startswith("ice-lake"),
        "SRSO_USER_KERNEL_NO": "SRSO_USER_KERNEL_NO" in cpu.features,
    }
    return uses | {name for name, holds in derived.items() if holds}


def test_nothing_counts_as_closed_unless_its_remedy_is_really_in_force():
    wrong = {}
    for boot in boots():
        running, left_open = in_force(boot), holes(boot)
        for (name, vector), remedies in REMEDIES[boot.machine.architecture].items():
            if name in affecting(boot.machine.cpu) and (name, vector) not in left_open and not remedies & running:
                wrong.setdefault((name, vector, repr(boot.machine)), boot.line)
    assert wrong == {}


def test_nothing_counts_as_open_on_a_cpu_that_does_not_have_it():
    for boot in boots():
        forced = "force" in boot.line  # it makes the kernel treat any CPU as affected
        own = affecting(boot.machine.cpu) | {"spectre_v2_user"}
        assert forced or {name for name, _ in holes(boot)} <= own, (boot.machine, boot.line)


def kept_vectors(line):
    """Those that a `mitigations=` line asks the kernel to close. Plain `auto` promises only part of cross-thread."""
    options = line.removeprefix("mitigations=").split(",")
    kept = {each for each in USERS + GUESTS if f"no_{each.replace('-to-', '_')}" not in options}
    return kept | ({CT} if "nosmt" in options and "no_cross_thread" not in options else set())


# Where a vector counts as open though the kernel was asked to close it.
DISAGREEMENTS = {
    "spectre.rst: BHI reaches the kernel from a user, but the code drops its mitigation with no_guest_host alone": (
        lambda each, vector, kept: (each.name, vector) == ("bhi", UK) and GH not in kept
    ),
    "gather_data_sampling.rst, special-register-buffer-data-sampling.rst: a guest cannot know its host's microcode": (
        lambda each, vector, kept: each.evidence == "Unknown: Dependent on hypervisor status"
    ),
    "mds.rst: a guest cannot know whether its host has SMT": (
        lambda each, vector, kept: vector == CT and each.depends_on_host_smt
    ),
    "l1tf.rst: until kvm_intel is loaded, nothing says whether it will flush": (
        lambda each, vector, kept: each.name == "l1tf" and vector != UK and "KVM was not loaded" in each.evidence
    ),
    "attack_vector_controls.rst: cross-thread alone switches no mitigation on, once its other vectors are dropped": (
        lambda each, vector, kept: vector == CT and not TABLE[each.name] & kept - {CT}
    ),
    "spectre.rst, vmscape.rst: these need STIBP, which the code drops with no_user_user and no_guest_guest": (
        lambda each, vector, kept: vector == CT and each.name in ("retbleed", "vmscape") and not {UU, GG} & kept
    ),
}


def test_what_the_kernel_closes_for_an_attack_vector_counts_as_closed():
    needed, unexplained = set(), []
    for of_machine in NEWEST_X86:
        for line in filter(re.compile(r"mitigations=auto\S*").fullmatch, of_machine.lines):
            kept = kept_vectors(line)
            for each in exposures(of_machine.boot(line)):
                for vector in kept.intersection(each.vectors):
                    reason = next((why for why, fits in DISAGREEMENTS.items() if fits(each, vector, kept)), None)
                    needed.add(reason)
                    unexplained += [(of_machine, line, each.name, vector)] * (reason is None)
    assert unexplained == []
    assert needed == DISAGREEMENTS.keys()


@pytest.mark.parametrize(
    ("line", "lost"),
    [
        ("mitigations=auto,no_user_kernel,no_user_user", "users"),
        ("mitigations=auto,no_guest_host,no_guest_guest", "guests"),
    ],
)
def test_a_host_that_drops_a_uses_vectors_no_longer_covers_it(line, lost):
    for each in NEWEST_X86:
        assert each.is_guest or lost not in covered(each.boot(line)), each


@pytest.mark.parametrize("kernel", ["6.1", "6.12", "newest"])
def test_on_a_host_the_default_covers_every_use_unless_the_kernel_says_smt_vulnerable(kernel):
    for each in machines():
        if each.kernel == kernel and not each.is_guest and each.cpu != "cortex-a72-without-firmware":
            if (each.cpu, kernel) == ("zen5", "6.1"):  # that kernel does not know its SRSO and VMSCAPE
                assert {name for name, _ in holes(each.boot())} == {"spec_rstack_overflow", "vmscape"}
                continue
            warns = "SMT vulnerable" in each.boot().state.raw
            assert covered(each.boot()) == ([] if warns else ["users", "guests", "tenants"]), each
            if each.architecture == "amd64":
                assert covered(each.boot("mitigations=auto,nosmt")) == ["users", "guests", "tenants"], each


def test_a_kernel_too_old_to_report_a_vulnerability_hides_none_that_the_cpu_has():
    """And on a host, it invents none of the three newest, which are those that kernels in service lack."""
    for each in (each for each in machines() if each.kernel == "newest"):
        silent = replace(each.boot().state, vulnerabilities={})
        found, has = {hole.name for hole in exposures_of(silent, facts_of(each))}, affecting(each.cpu)
        assert found >= has, each
        assert each.is_guest or not (found - has) & {"tsa", "vmscape", "indirect_target_selection"}, each
