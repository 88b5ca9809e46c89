"""Holds the choice of settings for a use against the recording of the kernels' own code. Its machines are synthetic."""

from dataclasses import replace
from functools import cache

import pytest

from mitigauge.base.errors import UserError
from mitigauge.control.coverage.forecast import covering_settings
from mitigauge.control.coverage.vectors import USES, needs
from mitigauge.control.runs.for_use import choose_for_use
from mitigauge.control.settings.resolution import MachineOffer
from mitigauge.store.models.machines import Machine
from mitigauge_core.protocol import Catalogue, MechanismOffer, Policy
from mitigauge_core.settings.arguments import spell
from mitigauge_core.settings.catalogue import machine_settings
from tests.advice.test_advice import advice, upload
from tests.advice.test_against_kernel import holes
from tests.oracle.recording import all_machines, machine


def chosen(boot, use):
    try:
        return [each.name for each in covering_settings("m", boot.facts, boot.state, use)]
    except UserError:
        return []


@cache
def lines_of(of_machine):
    boot = of_machine.boot()
    settings = machine_settings(boot.facts, boot.state)
    return {each.name: spell(each.switches[0].values) for each in settings if each.switches[0].kind == "boot"}


def under(of_machine, name):
    return of_machine.boot(lines_of(of_machine)[name])


def gaps(boot, use):
    return {(name, vector) for name, vector in holes(boot) if vector in needs(use, name)}


@pytest.mark.parametrize("use", USES)
def test_what_is_chosen_covers_the_use_and_changes_something(use):
    """The recording has no combinations, so each part is checked alone: one closes all gaps, and no other opens any."""
    for each in all_machines():
        default, names = each.boot(), chosen(each.boot(), use)
        can_be_covered = any(
            not gaps(under(each, name), use) for name in ("default", "nosmt") if name in lines_of(each)
        )
        assert bool(names) == can_be_covered, each
        assert ("default" in names) == (not gaps(default, use)), each
        for name in names:
            boots = [under(each, part) for part in name.split("+")]
            assert not gaps(boots[0], use), (each, name)
            assert all(gaps(boot, use) <= gaps(default, use) for boot in boots), (each, name)
            assert name == "default" or all(boot.uses != default.uses for boot in boots), (each, name)


@pytest.mark.parametrize("own", ["mitigations=off", "nosmt"])
def test_a_machines_own_arguments_hide_no_setting_that_covers(own):
    for each in (each for each in all_machines() if each.kernel != "6.12" and own in each.lines):
        for use in ("users", "guests"):
            usual = chosen(each.boot(), use)
            assert not usual or chosen(each.boot(own), use) == usual, (each, use)


@pytest.mark.parametrize(
    ("cpu", "kernel", "use", "expected"),
    [
        ("skylake", "6.1", "trusted", ["default", "off"]),
        ("skylake", "6.1", "guests", ["nosmt", "nosmt+no-pti+no-spectre-v1+no-ssbd"]),
        ("skylake", "newest", "guests", ["nosmt", "nosmt+trust-users"]),
        ("skylake", "newest", "tenants", ["nosmt"]),
        ("zen4", "newest", "users", ["default", "trust-guests"]),
        # trust-guests would switch off BHI's mitigation, which users need.
        ("sapphire-rapids", "newest", "users", ["default", "no-vmscape"]),
        ("neoverse-n1", "6.1", "guests", ["default", "no-ssbd"]),
    ],
)
def test_the_weakest_that_covers_is_among_them(cpu, kernel, use, expected):
    assert chosen(machine(cpu, kernel).boot(), use) == expected


def offer_of(boot):
    catalogue = Catalogue(
        workloads=[], settings=machine_settings(boot.facts, boot.state), mechanisms=[MechanismOffer("grub", "")]
    )
    return MachineOffer(Machine(name="m"), catalogue, Policy(True, True), boot.facts, boot.state)


@pytest.mark.parametrize(("cpu", "own", "present"), [("zen4", "", "default"), ("skylake", "nosmt", "nosmt")])
def test_nothing_is_measured_if_only_the_present_setting_covers(cpu, own, present):
    with pytest.raises(UserError, match=f"only its present setting, {present}, is forecast to cover"):
        choose_for_use(offer_of(machine(cpu).boot(own)), "tenants")


@pytest.mark.parametrize(
    ("cpu", "own", "use", "expected"),
    [
        ("zen4", "mitigations=off", "tenants", ["default", "as-is"]),
        ("skylake", "", "guests", ["default", "nosmt", "nosmt+no-pti+no-spectre-v1+no-ssbd"]),
    ],
)
def test_the_reference_is_always_measured(cpu, own, use, expected):
    assert list(choose_for_use(offer_of(machine(cpu, "6.1").boot(own)), use).chosen) == expected


def test_stibp_is_measured_where_it_would_spare_the_sibling_threads():
    boot = machine("zen4", "6.12").boot()
    report = boot.state.vulnerabilities["spectre_v2"]
    on_request = replace(report, raw=report.raw.replace("STIBP: always-on", "STIBP: conditional"))
    state = replace(boot.state, vulnerabilities=boot.state.vulnerabilities | {"spectre_v2": on_request})
    found = covering_settings("m", boot.facts, state, "guests")
    assert [each.name for each in found] == ["nosmt", "stibp-always", "stibp-always+no-spectre-v1+no-ssbd"]


def test_when_nothing_covers_it_quotes_the_kernel():
    boot = machine("ice-lake-guest").boot()
    with pytest.raises(UserError, match=r"No setting is forecast to cover .* Dependent on hypervisor status"):
        covering_settings("m", boot.facts, boot.state, "users")


@pytest.mark.parametrize(
    ("cpu", "use", "advised"),
    [("zen4", "guests", "trust-users"), ("ice-lake", "users", "nosmt"), ("zen2", "trusted", "off")],
)
def test_the_choice_leads_to_advice(bare_service, cpu, use, advised):
    of_machine = machine(cpu)
    names = chosen(of_machine.boot(), use)
    ratios = {"default": 1} | {name: 0.8 if name == "nosmt" else 1.2 for name in names if name != "default"}
    run_id = upload(bare_service, cpu, ratios, lambda capture: under(of_machine, capture.partition("--")[2]).state)
    found = advice(bare_service, run_id, use)
    assert found["recommended"] == advised
    assert {each["setting"] for each in found["settings"] if each["covers"]} == set(names)
