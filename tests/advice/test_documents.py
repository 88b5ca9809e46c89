"""Cases where a report means more or less than it seems to, by the kernel's hw-vuln documents. All are synthetic."""

from dataclasses import replace

import pytest

from mitigauge.control.coverage.vectors import IN_ORDER
from mitigauge.insight.advice.choice import choose
from mitigauge.insight.advice.exposure import exposures_of
from mitigauge.insight.advice.measured import MeasuredSetting
from mitigauge.insight.advice.performance import Performance
from mitigauge.insight.advice.service import candidate_for
from mitigauge.store.models.runs import FrozenSetting
from tests.advice.states import cpuinfo, reporting

UK, UU, GH, GG, CT = IN_ORDER
INTEL, AMD = "GenuineIntel", "AuthenticAMD"
SKYLAKE, CASCADE_LAKE = cpuinfo(INTEL, 6, 0x55, 4), cpuinfo(INTEL, 6, 0x55, 7)
ICE_LAKE, SAPPHIRE_RAPIDS = cpuinfo(INTEL, 6, 0x6A), cpuinfo(INTEL, 6, 0x8F)
ZEN_2, ZEN_4, ZEN_5 = (cpuinfo(AMD, family) for family in (0x17, 0x19, 0x1A))
ARM = {"architecture": "aarch64"}
EIBRS = "Mitigation: Enhanced / Automatic IBRS"
VMSCAPE = "Mitigation: IBPB before exit to userspace"
FASTER = Performance(1.2, 1.19, 1.21, 1.18, 1.22, "faster", "faster", single_trial=False, verified=True, caveats=())


def spectre_v2(head, stibp=None, bhi="Not affected"):
    fields = ["IBPB: conditional", stibp and f"STIBP: {stibp}", "PBRSB-eIBRS: Not affected", bhi and f"BHI: {bhi}"]
    return "; ".join([head, *filter(None, fields)])


def open_in(state, facts=None, **options):
    return {each.name: each.vectors for each in exposures_of(state, facts or {}, **options)}


def candidate(state, use, name="default", performance=None, facts=None):
    measured = MeasuredSetting(
        FrozenSetting(name=name, switches=[]), [state], exposures_of(state, facts or {}), facts or {}
    )
    return candidate_for(measured, performance, use)


def covered(state, facts=None):
    return [use for use in ("users", "guests", "tenants") if candidate(state, use, facts=facts).covers]


@pytest.mark.parametrize(
    ("cpu", "head", "stibp", "smt", "is_open"),
    [
        (SAPPHIRE_RAPIDS, "Mitigation: Retpolines", "conditional", True, True),
        (SKYLAKE, "Mitigation: IBRS", "conditional", True, True),
        (ZEN_4, EIBRS, "conditional", True, True),
        (ZEN_4, EIBRS, None, True, True),
        (SKYLAKE, "Mitigation: IBRS", "conditional", None, True),
        (SAPPHIRE_RAPIDS, EIBRS, None, True, False),
        (SKYLAKE, "Mitigation: IBRS", "forced", True, False),
        (ZEN_4, EIBRS, "always-on", True, False),
        (SKYLAKE, "Mitigation: IBRS", None, False, False),
    ],
)
def test_vmscape_crosses_threads_unless_stibp_is_always_on(cpu, head, stibp, smt, is_open):
    state = reporting(cpu, smt=smt, vmscape=VMSCAPE, spectre_v2=spectre_v2(head, stibp))
    assert open_in(state).get("vmscape") == ([CT] if is_open else None)


@pytest.mark.parametrize(("use", "advised"), [("tenants", "default"), ("guests", "default"), ("users", "retpoline")])
def test_retpolines_on_sapphire_rapids_are_not_advised_where_guests_run(use, advised):
    default, retpoline = (
        reporting(SAPPHIRE_RAPIDS, cmdline=cmdline, vmscape=VMSCAPE, spectre_v2=text)
        for cmdline, text in [
            ("", spectre_v2(EIBRS, bhi="BHI_DIS_S")),
            ("spectre_v2=retpoline", spectre_v2("Mitigation: Retpolines", "conditional", "Retpoline")),
        ]
    )
    assert choose(candidate(default, use), [candidate(retpoline, use, "retpoline", FASTER)], use).recommended == advised


@pytest.mark.parametrize(
    ("name", "raw", "uses"),
    [
        ("mds", "Mitigation: Clear CPU buffers; SMT vulnerable", []),
        ("mds", "Mitigation: Clear CPU buffers; SMT Host state unknown", []),
        ("mds", "Mitigation: Clear CPU buffers", []),
        ("tsx_async_abort", "Mitigation: Clear CPU buffers; SMT vulnerable", []),
        ("mmio_stale_data", "Mitigation: Clear CPU buffers; SMT vulnerable", []),
        ("retbleed", "Mitigation: untrained return thunk; SMT vulnerable", []),
        ("spectre_v2", spectre_v2("Mitigation: Retpolines", "disabled"), []),
        ("l1tf", "Mitigation: PTE Inversion; VMX: conditional cache flushes, SMT vulnerable", ["users"]),
        ("tsx_async_abort", "Mitigation: TSX disabled", ["users", "guests", "tenants"]),
    ],
)
def test_sibling_threads_matter_to_users_unless_only_a_guest_can_use_them(name, raw, uses):
    assert covered(reporting(**{name: raw})) == uses


def test_the_kernels_word_on_siblings_comes_before_a_count_of_threads():
    assert open_in(reporting(smt=False, mds="Mitigation: Clear CPU buffers; SMT vulnerable")) == {"mds": [CT]}


def test_only_its_host_can_close_a_guests_sibling_threads():
    guest = reporting(smt=False, mds="Mitigation: Clear CPU buffers; SMT Host state unknown")
    assert [open_in(guest, host_smt=smt) for smt in (None, True, False)] == [{"mds": [CT]}, {"mds": [CT]}, {}]
    assert "the host's SMT off" in choose(candidate(guest, "users"), [], "users").reasons[1]


def test_stibp_is_suggested_where_it_is_enough():
    state = reporting(vmscape=VMSCAPE, spectre_v2=spectre_v2("Mitigation: Retpolines", "conditional"))
    assert "Measure stibp-always" in choose(candidate(state, "guests"), [], "guests").reasons[1]


@pytest.mark.parametrize(
    ("name", "older", "later"),
    [
        *(
            ("spectre_v2", spectre_v2(EIBRS, bhi=older), spectre_v2(EIBRS, bhi=later))
            for older, later in [
                ("Syscall hardening, KVM: SW loop", "Vulnerable, KVM: SW loop"),
                ("Vulnerable (Syscall hardening enabled)", "Vulnerable"),
                ("Syscall hardening", "Vulnerable"),
            ]
        ),
        *(
            ("spectre_v2", spectre_v2(older, "forced"), spectre_v2("Vulnerable: LFENCE", "forced"))
            for older in ("Mitigation: Full AMD retpoline", "Mitigation: LFENCE")
        ),
        (
            "spectre_v1",
            "Mitigation: __user pointer sanitization",
            "Vulnerable: __user pointer sanitization and usercopy barriers only; no swapgs barriers",
        ),
        ("spec_rstack_overflow", "Mitigation: microcode", "Vulnerable: Microcode, no safe RET"),
        ("spec_rstack_overflow", "Mitigation: safe RET, no microcode", "Vulnerable: Safe RET, no microcode"),
    ],
)
def test_an_older_wording_leaves_open_what_later_kernels_call_vulnerable(name, older, later):
    assert open_in(reporting(**{name: older})) == open_in(reporting(**{name: later}))
    assert "users" not in covered(reporting(**{name: older}))


@pytest.mark.parametrize(
    ("name", "raw", "expected"),
    [
        ("tsa", "Mitigation; Clear CPU buffers; VM", {"tsa": [UK, UU]}),
        ("spec_rstack_overflow", "Mitigation; IBPB on VMEXIT only", {"spec_rstack_overflow": [UK]}),
        ("l1tf", "Mitigation; PTE Inversion; VMX conditional cache flushes, SMT vulnerable", {"l1tf": [CT]}),
        ("mds", "Mitigation: Clear buffers; SMT mitigated", {}),
        ("spectre_v2", "Mitigation; Retpolines; IBPB conditional; STIBP always-on; BHI Not affected", {}),
        ("spectre_v2", "Mitigation: Retpolines IBPB: conditional IBRS_FW STIBP: forced BHI: Retpoline", {}),
        # Cut off at a terminal's edge, or in words that no kernel has used yet.
        ("mds", "Mitigation: Clear CPU buffers; SMT vu", {"mds": list(IN_ORDER)}),
        ("spectre_v2", spectre_v2(EIBRS, bhi="Some of it"), {"bhi": [UK, GH]}),
        ("tsa", "Mitigation: Clear CPU buffers: on idle", {"tsa": [UK, UU, GH, GG]}),
    ],
)
def test_a_report_is_read_by_its_words_and_new_ones_close_nothing(name, raw, expected):
    assert open_in(reporting(**{name: raw})) == expected


@pytest.mark.parametrize("raw", ["Mitigation: IBPB on VMEXIT only", "Mitigation: Reduced Speculation"])
@pytest.mark.parametrize(
    ("cpu", "cmdline", "covers_users"),
    [
        (ZEN_5, None, True),
        (ZEN_5, "spec_rstack_overflow=ibpb-vmexit", True),
        ("", "quiet", True),
        (ZEN_4, "spec_rstack_overflow=ibpb-vmexit", False),
        (ZEN_4, None, False),
        ("", None, False),
    ],
)
def test_guarding_only_exits_covers_users_where_srso_cannot_reach_the_kernel(raw, cpu, cmdline, covers_users):
    state = reporting(cpu, smt=False, cmdline=cmdline, spec_rstack_overflow=raw, vmscape=VMSCAPE)
    assert covered(state) == (["users", "guests", "tenants"] if covers_users else ["guests"])


def test_on_zen_5_the_microcode_alone_covers_users_and_no_guests():
    microcode = {"spec_rstack_overflow": "Vulnerable: Microcode, no safe RET", "vmscape": VMSCAPE, "smt": False}
    assert (covered(reporting(ZEN_5, **microcode)), covered(reporting(ZEN_4, **microcode))) == (["users"], [])
    assert covered(reporting(ZEN_5, spec_rstack_overflow="Vulnerable")) == []


NEWEST = ("tsa", "vmscape", "indirect_target_selection")


@pytest.mark.parametrize(
    ("cpu", "facts", "still_open"),
    [
        ("", ARM, []),
        ("", {"cpu_vendor": "0x41"}, []),
        (SKYLAKE, {}, ["vmscape"]),
        (CASCADE_LAKE, {}, ["indirect_target_selection", "vmscape"]),
        (ICE_LAKE, {}, ["indirect_target_selection"]),
        (SAPPHIRE_RAPIDS, {}, ["vmscape"]),
        (cpuinfo(INTEL, 6, 0x8F, guest=True), {}, ["indirect_target_selection"]),
        (ZEN_2, {}, ["vmscape"]),
        (ZEN_4, {}, ["tsa", "vmscape"]),
        (ZEN_5, {}, ["vmscape"]),
        (cpuinfo(AMD, 0x17, guest=True), {}, ["tsa"]),
        (cpuinfo(AMD, 0x1B), {}, ["tsa", "vmscape"]),
        ("", {"cpu_vendor": AMD, "cpu_family": "0x17", "guest": False}, ["vmscape"]),
        ("", {"cpu_vendor": INTEL}, ["indirect_target_selection", "vmscape"]),
        ("", {}, sorted(NEWEST)),
    ],
)
def test_a_missing_report_is_a_hole_only_where_the_cpu_can_have_it(cpu, facts, still_open):
    state = reporting(cpu, spec_rstack_overflow="Mitigation: IBPB", **dict.fromkeys(NEWEST))
    assert sorted(open_in(state, facts)) == still_open


def test_a_missing_bhi_field_is_no_hole_on_amd():
    text = spectre_v2("Mitigation: Retpolines", "always-on", bhi=None)
    assert [open_in(reporting(cpu, spectre_v2=text)) for cpu in (ZEN_2, ICE_LAKE)] == [{}, {"bhi": [UK, GH]}]


def test_a_process_status_that_an_earlier_agent_stored_on_arm64_is_no_vulnerability():
    assert covered(reporting(thread="vulnerable"), ARM) == ["users", "guests", "tenants"]


def test_an_arm64_import_that_names_no_architecture_is_known_by_its_report():
    own = {"spectre_v1": "Mitigation; __user pointer sanitization", "spectre_v2": "Mitigation; CSV2, BHB"}
    assert covered(reporting(**own, **dict.fromkeys(NEWEST))) == ["users", "guests", "tenants"]


@pytest.mark.parametrize(
    ("cpu", "facts", "control", "cmdline", "said"),
    [
        ("", ARM, "notimplemented", "", []),
        ("", ARM, "notsupported", "", []),
        ("", ARM, None, "", []),
        (cpuinfo(AMD, 0x19, guest=True), {}, "notsupported", "", []),
        (ZEN_4, {}, "notsupported", "", ["No sibling threads were seen"]),
        (ZEN_4, {}, "off", "", ["Keep SMT off"]),
        (ZEN_2, {}, "off", "kvm.mitigate_smt_rsb=1", ["Keep SMT off"]),
        (ZEN_4, {}, "off", "nosmt", []),
    ],
)
def test_smt_is_to_be_kept_off_only_where_it_could_be_on(cpu, facts, control, cmdline, said):
    state = replace(reporting(cpu, smt=False, cmdline=cmdline), knobs={"smt": control} if control else {})
    assert [each.partition(".")[0] for each in candidate(state, "users", facts=facts).other_switches] == said
