"""Cases in which the agent once disagreed with the kernel, and the switches that it once lacked."""

from dataclasses import replace

import pytest

from mitigauge_core.consent.refusals import why_switches_forbidden
from mitigauge_core.errors import SettingError
from mitigauge_core.protocol import Policy, Switch
from mitigauge_core.settings.arguments import parse_arguments, spell
from mitigauge_core.settings.catalogue import machine_settings
from mitigauge_core.settings.exposure import exposures
from mitigauge_core.settings.resolve import resolve
from mitigauge_core.settings.verification import TSX, mismatches
from mitigauge_core.state.capture import read_state
from tests.oracle.recording import machine
from tests.oracle.sweep import booted, resolved
from tests.settings.machines import SYNTHETIC_FREEBSD, boot, catalogue, edited

TRUST_GUESTS = "mitigations=auto,no_guest_host,no_guest_guest"


def offer(own, name):
    return next(each for each in machine_settings(own.facts, own.state) if each.name == name)


def assert_verifies(own, setting):
    assert setting.unavailable is None
    assert mismatches(setting.expected, booted(own.machine, setting).state) == []


@pytest.mark.parametrize("name", ["off", "no-ssbd", "ssbd-always"])
def test_settings_that_move_store_bypass_verify_on_arm64(name):
    own = machine("neoverse-n1").boot()
    assert_verifies(own, offer(own, name))


def test_spectre_v2_on_needs_consent_where_it_opens_retbleed():
    skylake, policy = machine("skylake"), Policy(allow_reboot=True)
    own, after = skylake.boot().state, skylake.boot("spectre_v2=on").state
    assert exposures(own, after) == ["retbleed was 'Mitigation: IBRS' and is 'Vulnerable'"]
    assert "allow_weakening" in why_switches_forbidden(policy, [boot("spectre_v2=on")], own)
    assert why_switches_forbidden(policy, [boot("spectre_v2=on")], machine("cascade-lake").boot().state) is None


def test_dropping_tsx_on_weakens_where_it_brings_smt_back():
    own = machine("cascade-lake").boot("tsx=on tsx_async_abort=full,nosmt")
    setting = resolved(own, "tsx_async_abort=full,nosmt")
    assert (own.state.smt, booted(own.machine, setting).state.smt, setting.weakens) == (False, True, True)


@pytest.mark.parametrize(
    ("cpu", "line"),
    [
        ("ice-lake", "indirect_target_selection=vmexit"),
        ("zen5", "spec_rstack_overflow=microcode"),
        ("zen5-guest", "spec_rstack_overflow=microcode"),
        ("sapphire-rapids", "tsx=on"),
    ],
)
def test_what_seemed_to_change_nothing_weakens(cpu, line):
    own = machine(cpu, "6.12").boot()
    setting = resolved(own, line)
    assert (setting.changes_nothing, setting.weakens) == (None, True)
    assert_verifies(own, setting)
    assert mismatches(setting.expected, own.state)


@pytest.mark.parametrize("name", ["off", "no-mds"])
def test_buffer_clearing_off_verifies_on_cascade_lake_whose_own_line_has_tsx_on(name):
    own = machine("cascade-lake", "6.12").boot("tsx=on")
    assert_verifies(own, offer(own, name))


def test_tsx_is_verified_even_where_the_kernels_symbols_were_not_read():
    own = machine("sapphire-rapids").boot("")
    unread = replace(own.state, raw=own.state.raw.replace("## /proc/kallsyms", "## nothing"))
    usual, other = (resolve("s", "", [Switch("boot", {"tsx": "off"})], own.facts, each) for each in (own.state, unread))
    assert (other.unavailable, other.expected[TSX]) == (None, "off")
    assert other == usual


def test_stibp_always_verifies_on_an_eibrs_cpu_whose_own_line_selects_retpolines():
    own = machine("sapphire-rapids").boot("spectre_v2=retpoline")
    assert_verifies(own, offer(own, "stibp-always"))


def test_no_bhi_verifies_where_the_kernel_mentions_syscall_hardening():
    """Kernels of April 2024 said this. The state is synthetic."""
    cascade_lake = machine("cascade-lake", "6.1")
    off = cascade_lake.boot("spectre_bhi=off").state
    worded = edited(off, ("BHI: Vulnerable", "BHI: Vulnerable (Syscall hardening enabled)"))
    assert mismatches(offer(cascade_lake.boot(), "no-bhi").expected, worded) == []


@pytest.mark.parametrize("cpu", ["zen5", "zen5-guest"])
def test_safe_ret_verifies_on_zen_5(cpu):
    own = machine(cpu).boot()
    assert_verifies(own, resolved(own, "spec_rstack_overflow=safe-ret"))


def test_forced_splitting_of_huge_pages_verifies_on_an_unaffected_cpu():
    own = machine("zen4").boot()
    setting = resolved(own, "kvm.nx_huge_pages=force")
    assert_verifies(own, setting)
    assert (setting.changes_nothing, setting.expected["knob nx_huge_pages"]) == (None, "Y")


@pytest.mark.parametrize(
    ("cpu", "kernel", "line", "reason"),
    [
        ("cascade-lake", "newest", "indirect_target_selection=stuff", "needs an Intel CPU and spectre_v2=retpoline"),
        ("cascade-lake", "6.1", "spectre_v2=retpoline indirect_target_selection=stuff", "does not know"),
        ("skylake", "6.1", "spectre_v2=retpoline retbleed=stuff", "does not know"),
        ("skylake", "newest", "tsx=off", "no switch for TSX"),
        ("cascade-lake", "6.1", "spectre_bhi=vmexit", "came with Linux 6.11"),
        ("zen3", "6.1", "retbleed=force", "does not know"),
        ("cortex-a72-without-firmware", "newest", "ssbd=force-on", "firmware"),
    ],
)
def test_what_cannot_apply_is_unavailable(cpu, kernel, line, reason):
    assert reason in resolved(machine(cpu, kernel).boot(), line).unavailable


@pytest.mark.parametrize("name", ["ssbd-always", "ibrs"])
def test_freebsd_does_not_use_amds_form_of_a_control(name):
    """The states are synthetic. FreeBSD's cpu_machdep.c tests only the bits of CPUID leaf 7."""
    amd = SYNTHETIC_FREEBSD.replace("GenuineIntel", "AuthenticAMD")
    own_form = amd.replace("Structured Extended Features3", "AMD Extended Feature Extensions ID EBX")
    assert "only Intel's form" in catalogue(read_state(own_form))[name].unavailable
    assert catalogue(read_state(amd))[name].unavailable is None


def test_a_freebsd_that_its_loader_weakens_is_not_called_default():
    state = read_state(SYNTHETIC_FREEBSD)
    assert "sets vm.pmap.pti=0" in catalogue(replace(state, cmdline="vm.pmap.pti=0"))["default"].unavailable
    assert catalogue(replace(state, cmdline="vm.pmap.pti=1"))["default"].unavailable is None


@pytest.mark.parametrize(
    ("cpu", "line"),
    [
        ("skylake", "mitigations=auto,no_user_kernel"),
        ("zen4", TRUST_GUESTS),
        ("skylake", "mitigations=auto,nosmt,no_user_user"),
        ("zen3", "mitigations=auto,no_cross_thread"),
        ("ice-lake", "l1d_flush=on"),
        ("zen2", "kvm.mitigate_smt_rsb=1"),
        ("ice-lake", "vmscape=force"),
        ("zen3", "retbleed=force"),
        ("zen2", "retbleed=unret,nosmt"),
    ],
)
def test_todays_switches_can_be_defined_and_verify(cpu, line):
    own = machine(cpu).boot()
    setting = resolved(own, spell(parse_arguments(line)))
    assert_verifies(own, setting)
    # This one is the default on a Zen 2 that offers STIBP.
    assert bool(mismatches(setting.expected, own.state)) == (line != "retbleed=unret,nosmt")


def test_vectors_may_be_typed_in_any_order_and_each_is_a_factor():
    for typed in ("mitigations=auto,no_guest_guest,no-guest-host", "mitigations=,no_guest_host,no_guest_guest"):
        assert spell(parse_arguments(typed)) == TRUST_GUESTS
    for typed in ("mitigations=off,no_user_user", "mitigations=auto,no_guest_host,no_such"):
        with pytest.raises(SettingError):
            parse_arguments(typed)
    setting = offer(machine("zen4").boot(), "trust-guests")
    assert (setting.factors, setting.weakens) == ({"guest-host": "off", "guest-guest": "off"}, True)
    assert resolved(machine("neoverse-n1").boot(), TRUST_GUESTS).unavailable


def test_vectors_are_offered_by_evidence_and_not_by_version():
    old, new = machine("zen4", "6.12").boot(), machine("zen4").boot()
    for own, release, knows in ((old, "9.0.0", False), (new, "5.14.0-700.el9", True)):
        setting = resolve("test", "", [boot(TRUST_GUESTS)], own.facts, replace(own.state, kernel=release))
        assert (setting.unavailable is None) == knows


def test_a_kernel_that_ignores_vectors_never_verifies_even_where_no_report_would_differ():
    new, old = machine("ice-lake-guest"), machine("ice-lake-guest", "6.12")
    line = "mitigations=auto,no_guest_guest"
    switches = [boot(line), Switch("kernel", {"version": old.version})]
    setting = resolve("test", "", switches, new.boot().facts, new.boot().state)
    assert mismatches(setting.expected, old.boot(line).state) == [
        "attack_vectors should be known to the kernel, and is not listed"
    ]


def test_a_form_that_contradicts_itself_is_refused_with_the_reason():
    with pytest.raises(SettingError, match="would undo nosmt"):
        parse_arguments("mitigations=auto,nosmt,no_cross_thread")
