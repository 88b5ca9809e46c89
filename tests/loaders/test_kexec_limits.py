import pytest

from mitigauge_core.consent.kexec_limits import why_mechanism_misleads
from mitigauge_core.protocol import Facts, Setting, State, Switch
from mitigauge_core.settings.arguments import mitigation_arguments

# Flags as /proc/cpuinfo shows them. QEMU's emulated Haswell has no register that holds a mitigation.
ZEN_4, SKYLAKE, EMULATED = "fpu ssbd ibrs ibpb stibp ibrs_enhanced", "fpu pti ibrs ibpb stibp md_clear", "fpu pti"


def refusal(flags, arguments, own="", kernel=None, mechanism="kexec", architecture="x86_64"):
    switches = [Switch("boot", mitigation_arguments(arguments))]
    switches += [Switch("kernel", {"version": kernel})] if kernel else []
    facts = Facts("db1", "Linux", architecture, 2, 2**30, cpu_flags=flags.split())
    settings = [Setting("as-is"), Setting("tried", switches=switches)]
    return why_mechanism_misleads(mechanism, settings, facts, State({}, kernel="6.1", cmdline=f"ro {own}"))


@pytest.mark.parametrize("flags", [ZEN_4, SKYLAKE, "fpu virt_ssbd", ""])
@pytest.mark.parametrize(
    "arguments",
    [
        *("mitigations=off", "nospectre_v2", "spectre_v2=retpoline", "retbleed=off", "spectre_bhi=off", "tsx=on"),
        *("spec_store_bypass_disable=on", "gather_data_sampling=off", "nosmt", "mds=full,nosmt", "l1tf=full"),
    ],
)
def test_what_lives_in_a_register_is_refused(flags, arguments):
    assert "tried changes `" in refusal(flags, f"pti=off {arguments}")
    assert "pti" not in refusal(flags, f"pti=off {arguments}")
    assert refusal(flags, arguments, mechanism="grub") is None


@pytest.mark.parametrize("arguments", ["", "nopti", "nopcid", "mds=off tsx_async_abort=off", "l1tf=off", "tsa=off"])
def test_what_lives_in_the_kernel_alone_is_allowed(arguments):
    assert refusal(ZEN_4, arguments) is None


def test_it_is_the_difference_from_the_machines_own_line_that_counts():
    assert refusal(ZEN_4, "spectre_v2=off pti=on", own="nospectre_v2") is None
    assert "`spec_store_bypass_disable=on`" in refusal(ZEN_4, "", own="spec_store_bypass_disable=on")


def test_another_kernel_may_not_know_a_register():
    assert "changes the kernel" in refusal(ZEN_4, "", kernel="5.10")
    assert refusal(ZEN_4, "", kernel="6.1") is None


def test_only_an_x86_cpu_can_show_that_it_has_no_such_register():
    assert refusal(EMULATED, "mitigations=off", kernel="5.10") is None
    assert "mitigations=off" in refusal("fp asimd", "mitigations=off", architecture="aarch64")
    assert refusal("fp asimd", "kpti=0", architecture="aarch64") is None
