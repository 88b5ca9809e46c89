"""The forecasts against what real kernels did."""

from itertools import product

import pytest

from mitigauge_core.protocol import Switch
from mitigauge_core.settings.arguments import mitigation_arguments
from mitigauge_core.settings.verification import as_found, mismatches
from mitigauge_core.state.differences import mitigation_differences, mitigation_levels
from tests.settings.machines import CAPTURES, boot, captured, catalogue, resolved

NAMES = sorted(str(path.relative_to(CAPTURES).with_suffix("")) for path in CAPTURES.rglob("*.txt"))
STATES = {name: captured(name) for name in NAMES}
MODELS = sorted({name.rpartition("/")[2].partition("--")[0] for name in NAMES})


def default_for(name):
    return STATES[f"{name.partition('--')[0]}--default"]


@pytest.mark.parametrize("name", [name for name in NAMES if not name.endswith("--default")])
def test_the_forecast_from_the_default_boot_is_what_happened(name):
    default, booted = default_for(name), STATES[name]
    setting = resolved(default, boot(booted.cmdline))
    same = mitigation_levels(booted) == mitigation_levels(default)
    assert setting.unavailable is None
    assert mismatches(setting.expected, booted) == []
    assert (setting.changes_nothing is not None) == same
    assert (mismatches(setting.expected, default) == []) == same
    assert (mitigation_differences(default, booted) == []) == same


@pytest.mark.parametrize("model", MODELS)
def test_no_good_boot_is_voided_whatever_the_machine_ran_before(model):
    states = [state for name, state in STATES.items() if name.rpartition("/")[2].startswith(f"{model}--")]
    for now, booted in product(states, repeat=2):
        setting = resolved(now, boot(booted.cmdline), Switch("kernel", {"version": booted.kernel}))
        assert setting.unavailable is None, (now.cmdline, booted.cmdline)
        assert mismatches(setting.expected, booted) == [], (now.cmdline, booted.cmdline)


@pytest.mark.parametrize("model", MODELS)
def test_the_catalogue_holds_on_each_model(model):
    default = STATES[f"{model}--default"]
    booted = {
        frozenset(mitigation_arguments(state.cmdline).items()): state
        for name, state in STATES.items()
        if name.startswith(f"{model}--")
    }
    checked = []
    for setting in catalogue(default).values():
        if setting.unavailable or setting.name == "default":
            continue
        assert (mismatches(setting.expected, default) == []) == bool(setting.changes_nothing), setting.name
        if state := booted.get(frozenset(setting.switches[0].values.items())):
            assert mismatches(setting.expected, state) == [], setting.name
            checked.append(setting.name)
    assert {"off", "nosmt", "no-pti", "no-spectre-v2"} <= set(checked)


@pytest.mark.parametrize("model", MODELS)
def test_default_expects_the_whole_state_and_notices_mitigations_left_off(model):
    default, off = STATES[f"{model}--default"], STATES[f"{model}--mitigations-off"]
    setting = catalogue(default)["default"]
    assert setting.expected == as_found(default)
    assert (setting.factors, setting.weakens, setting.changes_nothing) == ({}, False, None)
    assert mismatches(catalogue(off)["default"].expected, off)


@pytest.mark.parametrize(
    ("model", "arguments", "reason"),
    [
        ("haswell", "nopcid", "no PCID"),
        ("haswell", "srbds=off", "its host decides"),
        ("haswell", "spectre_bhi=off", "Retpolines go on"),
        ("epyc", "pti=off", "not affected by meltdown"),
        ("epyc", "nosmt", "No sibling threads"),
        ("skylake-server", "mds=off", "back on, since mmio_stale_data"),
    ],
)
def test_it_says_why_nothing_changes(model, arguments, reason):
    assert reason in resolved(STATES[f"{model}--default"], boot(arguments)).changes_nothing


def test_a_mismatch_shows_both_sides():
    default = STATES["haswell--default"]
    assert mismatches({**catalogue(default)["no-pti"].expected, "process.ssbd": "on", "host.PTI": "off"}, default) == [
        "PTI should be off, and is on (Mitigation: PTI)",
        "meltdown should be Vulnerable, and is Mitigation: PTI",
    ]


def test_a_setting_also_expects_the_rest_to_stay():
    expected = catalogue(STATES["haswell--default"])["no-pti"].expected
    assert any(clause.startswith("mds ") for clause in mismatches(expected, STATES["haswell--mitigations-off"]))


def test_another_kernel_is_expected_and_an_ignored_argument_is_caught_there_too():
    newer = STATES["linux-6.12/skylake-server--default"]
    setting = resolved(
        STATES["skylake-server--default"], boot("mitigations=off"), Switch("kernel", {"version": newer.kernel})
    )
    assert {"nopti", "nospectre_v2", "noibrs"} < setting.switches[0].values.keys()
    assert (setting.factors, setting.weakens) == ({"mitigations": "off"}, True)
    assert {"PTI", "spectre_v2", "mds"} <= {clause.split()[0] for clause in mismatches(setting.expected, newer)}
    assert mismatches(setting.expected, STATES["skylake-server--mitigations-off"]) == [
        f"kernel should be {newer.kernel}, and is 6.1.0-59-cloud-amd64"
    ]
