from dataclasses import replace

import pytest

from mitigauge_core.errors import SettingError
from mitigauge_core.protocol import Switch
from mitigauge_core.settings.allowed import ALLOWED, ALLOWED_KNOBS
from mitigauge_core.settings.resolve import check_switch, merge, resolve
from mitigauge_core.settings.verification import is_observable, mismatches
from mitigauge_core.settings.weakening import weakens
from mitigauge_core.state.capture import read_state
from mitigauge_core.state.knobs import KNOBS
from tests.settings.machines import SYNTHETIC_FREEBSD, boot, captured, catalogue, facts_of, resolved

HASWELL = captured("haswell--default")
FREEBSD = read_state(SYNTHETIC_FREEBSD)
MACHINES = [
    *((HASWELL, architecture) for architecture in ("x86_64", "aarch64", "ppc64le", "s390x", "riscv64")),
    (captured("epyc--mitigations-off"), "x86_64"),
    (FREEBSD, "amd64"),
]


def runtime(**values):
    return Switch("runtime", values)


@pytest.mark.parametrize(("state", "architecture"), MACHINES)
def test_every_offer_is_one_that_the_agent_accepts(state, architecture):
    facts, settings = facts_of(state, architecture), catalogue(state, architecture)
    assert list(settings)[:2] == ["default", "off"]
    assert not settings.keys() & {"as-is", "as-is-again", "ssbd", "stibp", "retpoline-build"}
    for name, setting in settings.items():
        assert set(name) <= set("abcdefghijklmnopqrstuvwxyz0123456789-")
        assert all(map(is_observable, setting.expected))
        assert bool(setting.factors) == (name != "default")
        assert resolve(name, setting.description, setting.switches, facts, state) == setting
        for switch in setting.switches:
            check_switch(switch, facts)


@pytest.mark.parametrize(("state", "architecture"), MACHINES)
def test_whatever_is_allowed_resolves_and_if_it_changes_nothing_verifies(state, architecture):
    facts = facts_of(state, architecture)
    tables = [*(("boot", each) for each in ALLOWED.values()), *(("runtime", each) for each in ALLOWED_KNOBS.values())]
    for mechanism, table in tables:
        for name, value in ((name, value) for name, each in table.items() for value in each.values):
            setting = resolve("test", "", [Switch(mechanism, {name: value})], facts, state)
            assert set(setting.factors.values()) <= {"on", "off"}
            if setting.changes_nothing and mechanism == "boot" and "mitigations" not in state.cmdline:
                assert mismatches(setting.expected, state) == [], (name, value)


def test_each_allowed_knob_can_be_written():
    for name, knob in {**ALLOWED_KNOBS["Linux"], **ALLOWED_KNOBS["FreeBSD"]}.items():
        assert set(knob.values) == set(KNOBS[name].values)


@pytest.mark.parametrize(
    ("name", "factors"),
    [
        ("off", {"mitigations": "off"}),
        ("no-pti", {"pti": "off"}),
        ("force-pti", {"pti": "on"}),
        ("no-pcid", {"pcid": "off"}),
        ("nosmt", {"smt": "off"}),
        ("smt-off", {"smt": "off"}),
        ("smt-on", {"smt": "on"}),
        ("no-mds", {"mds": "off"}),
        ("l1tf-full", {"l1tf": "on", "smt": "off"}),
        ("retpoline", {"retpoline": "on"}),
    ],
)
def test_factor_levels(name, factors):
    assert catalogue(HASWELL)[name].factors == factors


def test_switches_merge_into_one_per_mechanism_and_others_are_kept():
    prctl = Switch("prctl", {"ssbd": "on"})
    setting = resolved(HASWELL, boot("pti=off"), prctl, boot("nopcid"), boot(""))
    assert setting.switches == [boot("pti=off nopcid"), prctl]
    assert setting.factors == {"pti": "off", "pcid": "off"}
    assert resolved(HASWELL, boot("nopcid"), prctl).changes_nothing is None


@pytest.mark.parametrize("pair", [("pti=off", "pti=on"), ("nopti", "pti=on")])
def test_contradictions_do_not_merge(pair):
    with pytest.raises(SettingError, match="contradict"):
        merge(map(boot, pair))


@pytest.mark.parametrize(
    ("switches", "cause"),
    [
        ([boot("mitigations=off"), boot("pti=on")], "Kernels differ on whether pti=on wins"),
        ([boot("spectre_v2=off spectre_bhi=on")], "spectre_v2=off overrides spectre_bhi"),
        ([boot("spectre_v2=ibrs")], "only on Intel CPUs that offer it"),
        ([boot("kpti=0")], "not a mitigation argument of Linux on x86_64"),
        ([runtime(vmentry_l1d_flush="never")], "kvm_intel is not loaded"),
        ([boot("nosmt=force"), runtime(smt="on")], "until the next boot"),
    ],
)
def test_what_cannot_be_done_is_unavailable(switches, cause):
    setting = resolved(HASWELL, *switches)
    assert cause in setting.unavailable
    assert setting.changes_nothing is None


@pytest.mark.parametrize(
    "switch",
    [
        runtime(smt="forceoff"),
        runtime(nx_huge_pages="never"),
        runtime(**{"hw.ibrs_disable": "1"}),
        Switch("boot", {"init": "/bin/sh"}),
        Switch("boot", {"pti": "off init=/bin/sh"}),
        Switch("boot", {"nopti": "1"}),
        Switch("boot", {"vm.pmap.pti": "0"}),
    ],
)
def test_the_allow_list_refuses(switch):
    with pytest.raises(SettingError):
        check_switch(switch, facts_of(HASWELL))


def test_a_kernel_switch_alone():
    same, other = (resolved(HASWELL, Switch("kernel", {"version": each})) for each in (HASWELL.kernel, "4.9.0"))
    assert (same.weakens, same.changes_nothing) == (False, "That kernel is the one running.")
    assert (other.weakens, other.changes_nothing) == (True, None)
    assert other.expected == {"kernel": "4.9.0"}


def test_a_kernel_that_reports_nothing_still_verifies_as_off():
    ancient = replace(HASWELL, kernel="4.9.0", vulnerabilities={}, pti=False, smt=None, knobs={})
    setting = resolved(HASWELL, boot("mitigations=off"), Switch("kernel", {"version": "4.9.0"}))
    assert mismatches(setting.expected, ancient) == []


def test_smt_at_run_time_is_verified_by_the_threads_that_run():
    on, off = HASWELL, captured("haswell--nosmt")
    assert mismatches(catalogue(on)["smt-off"].expected, off) == []
    assert mismatches(catalogue(off)["smt-on"].expected, on) == []
    assert mismatches(catalogue(on)["smt-off"].expected, replace(on, knobs={"smt": "off"}))
    assert catalogue(on)["smt-on"].changes_nothing
    assert "notsupported" in catalogue(captured("epyc--default"))["smt-off"].unavailable


@pytest.mark.parametrize(
    ("own", "switch", "expected"),
    [
        ("", boot(""), False),
        ("", boot("nosmt pti=on l1tf=full"), False),
        ("", boot("pti=off"), True),
        ("", boot("nopcid"), True),
        ("", boot("spectre_v2=retpoline"), True),
        ("", Switch("boot", {"unheard_of": "1"}), True),
        ("nopti", boot("pti=off"), False),
        ("mitigations=off", boot(""), False),
        ("mitigations=auto,no_guest_host", boot(""), False),
        ("mitigations=auto,nosmt", boot(""), True),
        ("nosmt", boot("pti=on"), True),
        ("mds=full,nosmt", boot("mds=full"), True),
        ("l1d_flush=on", boot(""), True),
        ("nosmt", runtime(smt="off"), False),
        ("", runtime(smt="on"), False),
        ("", runtime(vmentry_l1d_flush="cond"), True),
        ("", runtime(vmentry_l1d_flush="always"), False),
        ("", Switch("prctl", {"ssbd": "on"}), False),
    ],
)
def test_what_weakens(own, switch, expected):
    assert weakens([switch], replace(HASWELL, cmdline=f"ro {own}")) is expected


def test_bringing_threads_online_weakens():
    assert weakens([runtime(smt="on")], captured("haswell--nosmt"))
