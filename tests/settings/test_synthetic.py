"""What QEMU cannot show. Every state here is synthetic: written from the kernels' sources, not captured."""

from dataclasses import replace

import pytest

from mitigauge_core.protocol import Switch
from mitigauge_core.settings.verification import as_found, mismatches
from mitigauge_core.state.capture import read_state
from mitigauge_core.state.differences import mitigation_differences, mitigation_levels
from tests.settings.machines import SYNTHETIC_FREEBSD, boot, catalogue, edited, resolved, synthetic

EIBRS = "Mitigation: Enhanced / Automatic IBRS; IBPB: conditional; PBRSB-eIBRS: SW sequence; BHI: SW loop, KVM: SW loop"
CASCADE_LAKE = synthetic(
    {
        "gather_data_sampling": "Mitigation: Microcode (locked)",
        "itlb_multihit": "KVM: Mitigation: VMX disabled",
        "mds": "Not affected",
        "meltdown": "Not affected",
        "mmio_stale_data": "Mitigation: Clear CPU buffers; SMT vulnerable",
        "retbleed": "Mitigation: Enhanced IBRS",
        "spectre_v2": EIBRS,
        "tsx_async_abort": "Mitigation: TSX disabled",
    },
    "pcid ibrs ibpb stibp ssbd ibrs_enhanced",
)
IBRS = "Mitigation: IBRS; IBPB: conditional; STIBP: conditional; RSB filling"
SKYLAKE = synthetic(
    {
        "l1tf": "Mitigation: PTE Inversion; VMX: conditional cache flushes, SMT vulnerable",
        "mds": "Mitigation: Clear CPU buffers; SMT vulnerable",
        "meltdown": "Mitigation: PTI",
        "retbleed": "Mitigation: IBRS",
        "spectre_v2": IBRS,
    },
    "pti pcid ibrs ibpb stibp ssbd",
)
RHEL_7 = synthetic(
    {"meltdown": "Mitigation: PTI", "spectre_v2": "Mitigation: Full retpoline, IBPB"},
    "pti ibrs ibpb",
    "3.10.0-862.el7.x86_64",
    knobs={"pti_enabled": "1", "ibrs_enabled": "0", "retp_enabled": "1", "ibpb_enabled": "1 (read-only)"},
)
ARM64 = synthetic(
    {
        "mds": "Not affected",
        "meltdown": "Not affected",
        "spec_store_bypass": "Mitigation: Speculative Store Bypass disabled via prctl",
        "spectre_v2": "Mitigation: CSV2, BHB",
    },
    knobs={"ssbd_forced": "0"},
)
FREEBSD = read_state(SYNTHETIC_FREEBSD)


def assert_verifies_only(setting, after, before):
    assert (setting.unavailable, setting.changes_nothing) == (None, None)
    assert mismatches(setting.expected, after) == []
    assert mismatches(setting.expected, before)


@pytest.mark.parametrize(
    ("state", "varied"),
    [
        (CASCADE_LAKE, ("VMX disabled", "Split huge pages")),
        (CASCADE_LAKE, (EIBRS, f"{EIBRS} - vulnerable module loaded")),
        (CASCADE_LAKE, (EIBRS, "Vulnerable: eIBRS with unprivileged eBPF")),
        (SKYLAKE, ("; VMX: conditional cache flushes, SMT vulnerable", "")),
        (ARM64, ("Mitigation: CSV2, BHB", "Vulnerable: Unprivileged eBPF enabled")),
    ],
)
def test_what_varies_by_itself_is_no_difference(state, varied):
    other = replace(edited(state, varied), knobs=state.knobs)
    for before, after in [(state, other), (other, state)]:
        assert mitigation_differences(before, after) == []
        assert mismatches(as_found(before), after) == []
    assert "eBPF" in varied[1] or mitigation_levels(state) == mitigation_levels(other)


def test_a_modules_knob_counts_only_while_the_module_is_loaded():
    unloaded = edited(SKYLAKE, ("; VMX: conditional cache flushes, SMT vulnerable", ""))
    cond, never = (replace(unloaded, knobs={"vmentry_l1d_flush": value}) for value in ("cond", "never"))
    assert mitigation_differences(cond, never) == ["knob vmentry_l1d_flush was 'cond' and is 'never'"]
    assert mitigation_levels(unloaded) == mitigation_levels(cond) != mitigation_levels(never)
    assert mitigation_differences(never, unloaded) == mismatches(as_found(never), unloaded) == []
    for name in ("no-l1tf", "l1d-flush-never"):
        assert_verifies_only(catalogue(cond)[name], never, cond)


def test_enhanced_ibrs():
    settings = catalogue(CASCADE_LAKE)
    assert "goes on mitigating Retbleed" in settings["no-retbleed"].changes_nothing
    # Linux 6.1 changes its report all the same.
    relabelled = edited(CASCADE_LAKE, ("retbleed:Mitigation: Enhanced IBRS", "retbleed:Vulnerable"))
    assert mismatches(settings["no-retbleed"].expected, relabelled) == []
    assert mitigation_levels(relabelled) == mitigation_levels(CASCADE_LAKE)
    assert "(locked)" in settings["no-gds"].changes_nothing
    assert settings["retpoline"].factors == {"ibrs": "off"}
    assert "does not report tsa" in settings["no-tsa"].unavailable
    for name, change in [
        ("no-bhi", ("SW loop, KVM: SW loop", "Vulnerable")),
        ("no-mds", ("Mitigation: Clear CPU buffers; SMT vulnerable", "Vulnerable")),
        ("stibp-always", ("IBPB: conditional", "IBPB: always-on")),
    ]:
        assert_verifies_only(settings[name], edited(CASCADE_LAKE, change), CASCADE_LAKE)


def test_what_ebpf_hides_is_not_offered():
    masked = edited(CASCADE_LAKE, (EIBRS, "Vulnerable: eIBRS with unprivileged eBPF"))
    assert "could not be verified" in catalogue(masked)["no-bhi"].unavailable
    assert mismatches(catalogue(masked)["no-spectre-v2"].expected, masked)


def test_without_enhanced_ibrs_retbleed_takes_ibrs_with_it():
    retpolines = edited(
        SKYLAKE,
        (IBRS, "Mitigation: Retpolines; IBPB: conditional; IBRS_FW; STIBP: conditional; RSB filling"),
        ("retbleed:Mitigation: IBRS", "retbleed:Vulnerable"),
    )
    for name in ("no-retbleed", "retpoline"):
        assert_verifies_only(catalogue(SKYLAKE)[name], retpolines, SKYLAKE)
    assert catalogue(SKYLAKE)["ibrs"].changes_nothing


def test_rhel_7():
    settings = catalogue(RHEL_7)
    assert {"mitigations", "nopti", "noibrs", "noibpb"} <= settings["off"].switches[0].values.keys()
    assert "read-only" in settings["runtime-no-ibpb"].unavailable
    assert settings["runtime-retpoline"].changes_nothing
    assert "runtime-ibrs" not in catalogue(SKYLAKE)
    ibrs = replace(
        edited(RHEL_7, ("Full retpoline", "IBRS (kernel)")),
        knobs={**RHEL_7.knobs, "ibrs_enabled": "1", "retp_enabled": "0"},
    )
    for name in ("runtime-ibrs", "ibrs"):
        assert_verifies_only(settings[name], ibrs, RHEL_7)
    off = replace(
        edited(RHEL_7, ("Mitigation: PTI", "Vulnerable"), ("Mitigation: Full retpoline, IBPB", "Vulnerable")),
        pti=False,
        knobs={"pti_enabled": "0", "ibrs_enabled": "0", "retp_enabled": "0", "ibpb_enabled": "0 (read-only)"},
    )
    assert_verifies_only(settings["off"], off, RHEL_7)


def test_a_knob_may_undo_an_argument():
    setting = resolved(RHEL_7, boot("pti=off"), Switch("runtime", {"pti_enabled": "1"}))
    assert mismatches(setting.expected, RHEL_7) == []


def test_arm64():
    settings = catalogue(ARM64, "aarch64")
    assert settings["off"].switches == [boot("mitigations=off kpti=0")]
    assert "could not be verified" in settings["no-pti"].unavailable
    assert "CSV2" in settings["no-spectre-v2"].changes_nothing
    assert "could not be verified" in settings["force-pti"].unavailable
    no_bhb = replace(edited(ARM64, (", BHB", ", but not BHB")), knobs=ARM64.knobs)
    off = edited(no_bhb, ("Mitigation: Speculative Store Bypass disabled via prctl", "Vulnerable"))
    assert_verifies_only(settings["no-bhb"], no_bhb, ARM64)
    assert_verifies_only(settings["off"], off, no_bhb)
    assert_verifies_only(settings["ssbd-always"], replace(ARM64, knobs={"ssbd_forced": "1"}), ARM64)


def test_other_architectures_get_default_and_off():
    power = synthetic({"mds": "Not affected", "meltdown": "Mitigation: RFI Flush, L1D private per thread"})
    settings = catalogue(power, "ppc64le")
    assert [name for name, each in settings.items() if each.switches[0].kind == "boot"] == ["default", "off"]
    assert_verifies_only(settings["off"], edited(power, ("Mitigation: RFI Flush,", "Vulnerable:")), power)
    assert catalogue(synthetic({"spectre_v2": "Mitigation: etokens"}), "s390x")["off"].changes_nothing
    assert catalogue(synthetic({"mds": "Not affected"}), "riscv64")["off"].changes_nothing


@pytest.mark.parametrize(
    ("name", "factors", "changes"),
    [
        ("no-pti", {"pti": "off"}, [("pti: 1", "pti: 0")]),
        ("no-pcid", {"pcid": "off"}, [("pcid_enabled: 1", "pcid_enabled: 0")]),
        ("nosmt", {"smt": "off"}, [("allowed: 1", "allowed: 0"), ("per_core: 2", "per_core: 1")]),
        ("ibrs", {"ibrs": "on"}, [("ibrs_disable: 1", "ibrs_disable: 0"), ("ibrs_active: 0", "ibrs_active: 1")]),
        (
            "taa",
            {"taa": "on"},
            [("taa.enable: 0", "taa.enable: 3"), ("mds_disable: 0", "mds_disable: 1"), ("inactive", "VERW")],
        ),
        (
            "off",
            {"mitigations": "off"},
            [
                ("pti: 1", "pti: 0"),
                ("rngds.enable: 1", "rngds.enable: 0"),
                ("Mitigated", "RDSEED not serialized"),
                ("zenbleed.enable: 2", "zenbleed.enable: 0"),
                ("ctxsw: 1", "ctxsw: 0"),
            ],
        ),
    ],
)
def test_freebsd(name, factors, changes):
    setting = catalogue(FREEBSD)[name]
    assert setting.factors == factors
    assert setting.weakens == (name in ("no-pti", "no-pcid", "off"))
    assert_verifies_only(setting, edited(FREEBSD, *changes), FREEBSD)


def test_on_freebsd_a_write_that_does_nothing_is_caught():
    written = edited(FREEBSD, ("ibrs_disable: 1", "ibrs_disable: 0"))
    assert mismatches(catalogue(FREEBSD)["ibrs"].expected, written) == ["knob hw.ibrs_active should be 1, and is 0"]
    assert mitigation_levels(written) == mitigation_levels(FREEBSD)
    assert mitigation_differences(FREEBSD, written) == ["knob hw.ibrs_disable was '1' and is '0'"]


def test_on_freebsd_what_is_off_already_or_does_not_apply_changes_nothing():
    idle = {name for name, setting in catalogue(FREEBSD).items() if setting.changes_nothing}
    assert idle == {"force-pti", "no-ibrs", "no-ssbd", "no-mds", "no-taa", "no-zenbleed"}
