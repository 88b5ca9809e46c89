import re
from pathlib import Path

import pytest

from mitigauge.control.coverage.vectors import IN_ORDER, TABLE
from mitigauge.insight.advice.exposure import exposures_of
from mitigauge.store.results.observed_levels import observed_levels
from tests.advice.states import ALL_CAPTURES, reporting, server
from tests.settings.machines import captured

FACTS = Path(__file__).parents[3] / "shared" / "mitigation-facts.md"
UK, UU, GH, GG, CT = IN_ORDER
# The rows of the kernel's table, in its order.
ROWS = """meltdown spectre_v1 spectre_v2 spectre_v2_user bhi spec_store_bypass l1tf mds tsx_async_abort mmio_stale_data
reg_file_data_sampling srbds gather_data_sampling retbleed spec_rstack_overflow indirect_target_selection tsa vmscape"""


def open_in(state, **options):
    return {each.name: each.vectors for each in exposures_of(state, **options)}


@pytest.mark.skipif(not FACTS.exists(), reason="needs ../shared")
def test_vectors_and_cves_are_the_kernels():
    table = FACTS.read_text().partition("| Vulnerability | user→kernel")[2].partition("\n\n")[0]
    rows = [[cell.strip() for cell in line.split("|")[2:-1]] for line in table.splitlines()[2:]]
    everything = reporting(**dict.fromkeys(TABLE.keys() - {"bhi", "spectre_v2_user"}, "Vulnerable"))
    found = {each.name: each for each in exposures_of(everything)}
    for name, (*marks, cves) in zip(ROWS.split(), rows, strict=True):
        listed = [vector for vector, mark in zip(IN_ORDER, marks, strict=True) if mark]
        # The table leaves out what vmscape.rst says under "SMT considerations".
        assert found[name].vectors == listed + [CT] * (name == "vmscape"), name
        assert set(found[name].cves) == {f"CVE-{each}" for each in re.findall(r"\d{4}-\d+", cves)}, name


@pytest.mark.parametrize("capture", ALL_CAPTURES)
def test_whatever_a_capture_calls_vulnerable_or_unknown_is_open(capture):
    state = captured(capture)
    found = open_in(state)
    for name, report in state.vulnerabilities.items():
        if report.status in ("vulnerable", "unknown"):
            assert set(found[name]) >= TABLE.get(name, set(IN_ORDER)) - ({CT} if state.smt is False else set()), name
        assert name not in found or report.status != "not-affected"
        assert name in found or report.status != "partial"


def test_intel_and_amd_servers():
    assert open_in(server("haswell--default")) == {"l1tf": [CT], "mds": [CT]}
    assert open_in(server("haswell--nosmt")) == open_in(server("epyc--default")) == {}
    assert open_in(server("haswell--pti-off")) == {"meltdown": [UK], "l1tf": [CT], "mds": [CT]}
    assert open_in(server("epyc--spec_rstack_overflow-off")) == {"spec_rstack_overflow": [UK, UU, GH, GG]}
    assert open_in(server("haswell--mitigations-off"))["itlb_multihit"] == [GH]


_V2 = "Mitigation: Enhanced / Automatic IBRS; IBPB: conditional; PBRSB-eIBRS: {}; BHI: {}"


@pytest.mark.parametrize(
    ("name", "raw", "expected"),
    [
        ("mds", "Mitigation: Clear CPU buffers; SMT Host state unknown", {"mds": [CT]}),
        ("mds", "Mitigation: Clear CPU buffers; SMT mitigated", {}),
        ("mds", None, {"mds": [UK, UU, GH, GG, CT]}),
        ("l1tf", "Mitigation: PTE Inversion", {"l1tf": [GH, CT]}),
        ("l1tf", "Mitigation: PTE Inversion; VMX: vulnerable", {"l1tf": [GH, CT]}),
        ("l1tf", "Mitigation: PTE Inversion; VMX: EPT disabled", {}),
        ("retbleed", "Mitigation: untrained return thunk; SMT vulnerable", {"retbleed": [CT]}),
        ("tsa", "Mitigation: Clear CPU buffers: user/kernel boundary", {"tsa": [GH, GG]}),
        ("tsa", "Mitigation: Clear CPU buffers: VM", {"tsa": [UK, UU]}),
        ("spec_rstack_overflow", "Mitigation: IBPB on VMEXIT only", {"spec_rstack_overflow": [UK]}),
        ("spec_rstack_overflow", "Mitigation: microcode", {"spec_rstack_overflow": [UK, GH]}),
        ("spec_rstack_overflow", "Mitigation: safe RET, no microcode", {"spec_rstack_overflow": [UK, UU, GH, GG]}),
        ("spec_rstack_overflow", "Mitigation: SMT disabled", {}),
        ("indirect_target_selection", "Mitigation: Vulnerable, KVM: Not affected", {"indirect_target_selection": [UK]}),
        ("spectre_v2", _V2.format("SW sequence", "BHI_DIS_S"), {}),
        ("spectre_v2", _V2.format("Vulnerable", "Vulnerable, KVM: SW loop"), {"spectre_v2": [GH], "bhi": [UK]}),
        (
            "spectre_v2",
            _V2.format("SW sequence", "BHI_DIS_S") + " - vulnerable module loaded",
            {"spectre_v2": [UK, GH]},
        ),
        ("spectre_v2", "Mitigation: Full generic retpoline", {"spectre_v2_user": [UU, GG, CT], "bhi": [UK, GH]}),
        ("next_years", "Vulnerable", {"next_years": [UK, UU, GH, GG, CT]}),
        ("next_years", "Perhaps", {"next_years": [UK, UU, GH, GG, CT]}),
        ("next_years", "Not affected", {}),
    ],
)
def test_a_report_is_read_in_its_parts(name, raw, expected):
    assert open_in(reporting(**{name: raw})) == expected


def test_arm64_has_no_fields_to_miss_and_no_state_closes_nothing():
    arm = {"architecture": "aarch64"}
    assert open_in(reporting(spectre_v2="Mitigation: CSV2, BHB"), facts=arm) == {}
    assert open_in(reporting(spectre_v2="Mitigation: CSV2, but not BHB"), facts=arm) == {"spectre_v2": [UK, GH]}
    assert open_in(None) == {"unverified": list(IN_ORDER)}


@pytest.mark.parametrize(
    ("capture", "switched"),
    [
        ("haswell--pti-off", {"pti"}),
        ("haswell--mds-off", {"mds"}),
        ("skylake-server--mds-off", set()),  # MMIO stale data keeps the buffer clearing on
        ("skylake-server--no-mds", {"mds"}),
        ("haswell--spectre_v2-off", {"spectre-v2", "bhi", "its"}),
        ("haswell--nosmt", {"smt"}),
        ("epyc--mitigations-off", {"spectre-v1", "spectre-v2", "ssbd", "retbleed", "srso"}),
    ],
)
def test_observed_levels_show_what_really_stopped_running(capture, switched):
    default, other = (observed_levels(captured(name)) for name in (capture.partition("--")[0] + "--default", capture))
    assert {name for name in default if (default[name], other[name]) == ("on", "off")} == switched
