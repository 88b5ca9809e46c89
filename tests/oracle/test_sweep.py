"""Every setting and argument, on every recorded machine, against what the kernel's own code does with it."""

from dataclasses import replace

import pytest

from mitigauge_core.protocol import Switch
from mitigauge_core.settings.catalogue import machine_settings
from mitigauge_core.settings.exposure import exposures, exposures_at_boot
from mitigauge_core.settings.resolve import resolve
from mitigauge_core.settings.verification import mismatches
from tests.oracle.cpus import CPUS
from tests.oracle.lines import SMT_SWITCHED, boot_lines
from tests.oracle.recording import all_machines, machine
from tests.oracle.remembering import remember_readings
from tests.oracle.sources import KERNELS
from tests.oracle.sweep import booted, faults, lost, resolved

# What servers often have on their own command line.
COMMON_LINES = (
    "mitigations=off",
    "mitigations=auto,nosmt",
    "mitigations=auto,no_guest_host,no_guest_guest",
    "spectre_v2=retpoline",
    "tsx=on",
    "ssbd=force-on",
)
each_kernel = pytest.mark.parametrize("kernel", KERNELS)


def running(kernel):
    return [each for each in all_machines() if each.kernel == kernel]


def sweep(pairs):
    return [
        f"{own.machine}, now with {own.line!r}: {line!r} {fault}"
        for own, line in pairs
        for fault in faults(own, resolved(own, line))
    ]


def offered(own):
    return [each for each in machine_settings(own.facts, own.state) if not each.unavailable]


def test_the_recording_has_every_cpu_and_allowed_argument():
    wanted = {(kernel, name): boot_lines(cpu.architecture) for kernel in KERNELS for name, cpu in CPUS.items()}
    assert {(each.kernel, each.cpu): each.lines for each in all_machines()} == wanted, "Run `python -m tests.oracle`."


@each_kernel
def test_every_argument_on_a_machine_with_none_of_its_own(kernel):
    assert sweep((each.boot(), line) for each in running(kernel) for line in each.lines) == []


@each_kernel
def test_every_argument_on_a_machine_with_common_arguments_of_its_own(kernel):
    owns = [each.boot(own) for each in running(kernel) for own in COMMON_LINES if own in each.lines]
    assert sweep((own, line) for own in owns for line in own.machine.lines if line.count(",no_") < 2) == []


@each_kernel
def test_default_on_a_machine_with_any_arguments_of_its_own(kernel):
    assert sweep((each.boot(own), "") for each in running(kernel) for own in each.lines) == []


@pytest.mark.parametrize("each", all_machines(), ids=repr)
def test_every_argument_on_a_machine_with_any_arguments_of_its_own(each, monkeypatch):
    remember_readings(monkeypatch)
    assert sweep((each.boot(own), line) for own in each.lines for line in each.lines) == []


@each_kernel
def test_what_is_offered_as_weakening_does_weaken_and_the_agent_can_see_it(kernel):
    for each in running(kernel):
        own = each.boot()
        boots = [setting for setting in offered(own) if setting.switches[0].kind == "boot"]
        assert {"default", "off"} <= {setting.name for setting in boots}
        for setting in boots:
            after, where = booted(each, setting), f"{setting.name} on {each}"
            assert faults(own, setting) == [], where
            # PCID protects nothing, and a method may be better than the default's. Both need consent all the same.
            if not setting.weakens or setting.changes_nothing or setting.name in ("no-pcid", "retpoline", "ibrs"):
                continue
            # arm64 does not report KPTI that KASLR forces on, and some CPUs have nothing else to lose.
            if each.architecture == "amd64" or set(lost(own, after)) - {"PTI"}:
                assert lost(own, after), where
                assert exposures(own.state, after.state), where


@each_kernel
def test_what_is_refused_for_want_of_support_would_not_have_applied(kernel):
    """Or else the sweep could be passed by offering nothing."""
    for each in running(kernel):
        own = each.boot()
        for setting in machine_settings(own.facts, own.state):
            if setting.unavailable and setting.switches[0].kind == "boot":
                after = booted(each, setting)
                assert after.state.vulnerabilities == own.state.vulnerabilities, f"{setting.name} on {each}"


@each_kernel
def test_switching_smt_without_a_reboot(kernel):
    for each in (each for each in running(kernel) if each.architecture == "amd64"):
        for line in SMT_SWITCHED:
            arguments, _, value = line.partition(" | ")
            own, after = each.boot(arguments), each.boot(line)
            setting = resolve("test", "", [Switch("runtime", {"smt": value})], own.facts, own.state)
            if not setting.unavailable:
                assert mismatches(setting.expected, after.state) == [], f"{line} on {each}"
                assert bool(setting.changes_nothing) == (after.uses == own.uses), f"{line} on {each}"
                assert setting.weakens == bool(lost(own, after)) == bool(exposures(own.state, after.state))


def test_a_knob_that_is_still_to_be_set_is_no_exposure_at_boot():
    skylake = machine("skylake")
    by_hand, plain = skylake.boot(" | off").state, skylake.boot().state
    assert exposures(by_hand, plain) == ["SMT was 'off' and is 'on'"]
    assert exposures_at_boot(by_hand, plain) == []
    assert exposures_at_boot(by_hand, skylake.boot("pti=off").state)


@pytest.mark.parametrize(
    ("line", "claim", "fault"),
    [
        ("pti=off", {"expected": {"PTI": "on"}}, "is void: PTI should be on"),
        ("pti=off", {"expected": {}}, "would verify on a kernel that ignored it"),
        ("pti=off", {"changes_nothing": "So it says."}, "changes something"),
        ("pti=off", {"weakens": False}, "weakens: loses PTI"),
        ("pti=off", {"weakens": False}, "would be stopped as weakening"),
        ("tsa=off", {"changes_nothing": None}, "changes nothing, and does not say so"),
    ],
)
def test_the_sweep_finds_a_false_claim(line, claim, fault):
    own = machine("skylake").boot()
    assert any(fault in each for each in faults(own, replace(resolved(own, line), **claim)))
