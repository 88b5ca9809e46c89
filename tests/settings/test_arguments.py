import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitigauge_core.errors import SettingError
from mitigauge_core.settings.allowed import ALLOWED
from mitigauge_core.settings.arguments import command_line, mitigation_arguments, parse_arguments, spell

seeded = settings(derandomize=True, deadline=None, max_examples=100)
PAIRS = [(name, value) for table in ALLOWED.values() for name, each in table.items() for value in each.values]
arguments = st.lists(st.sampled_from([pair for pair in PAIRS if not pair[0].startswith("no")]), max_size=5).map(dict)
others = st.lists(st.sampled_from(["ro", "root=UUID=1-2", 'acpi_osi="Windows 2020"', '"x=a pti=on"', "a='$b'", "é"]))
any_line = st.lists(st.sampled_from([" ", '"', "--", "=", "pti", "off", "ro", "\t", "initrd", "nosmt"])).map("".join)


@pytest.mark.parametrize(
    ("cmdline", "found"),
    [
        ("ro quiet", {}),
        ("pti=on nosmt pti=off\n", {"pti": "off", "nosmt": ""}),
        (
            "spectre-v2=off kvm-intel.vmentry_l1d_flush=never",
            {"spectre_v2": "off", "kvm_intel.vmentry_l1d_flush": "never"},
        ),
        ('"pti=off" mds="full,nosmt" x="a nopti b"', {"pti": "off", "mds": "full,nosmt"}),
        ("noibrs noibpb kpti=0 no_rfi_flush", {"noibrs": "", "noibpb": "", "kpti": "0", "no_rfi_flush": ""}),
        ("mitigations=nonsense -- nopti", {"mitigations": "nonsense"}),
        ("vm.pmap.pti=0 mitigauge.boot=ab", {"vm.pmap.pti": "0"}),
        ("NOPTI nopti2 xpti=off", {}),
    ],
)
def test_mitigation_arguments_are_read_as_the_kernel_reads_them(cmdline, found):
    assert mitigation_arguments(cmdline) == found


def test_a_new_line_replaces_ours_and_keeps_the_rest():
    running = 'BOOT_IMAGE=/vmlinuz initrd=\\a root=/dev/a x="b  c" nopti panic=1 mitigauge.boot=0 -- panic=2  nosmt'
    extra = ["panic=10", "mitigauge.boot=1f"]
    assert command_line(running, {"mds": "off", "nopcid": ""}, extra) == (
        'root=/dev/a x="b  c" mds=off nopcid panic=10 mitigauge.boot=1f -- panic=2  nosmt'
    )
    assert command_line(running, None) == 'root=/dev/a x="b  c" nopti panic=1 -- panic=2  nosmt'


@seeded
@given(others, arguments, arguments, others)
def test_other_words_survive_verbatim(before, own, values, for_init):
    running = " ".join([*before, spell(own), "--", *for_init, "nopti"])
    line = command_line(running, values, ["panic=10"])
    assert line == " ".join(filter(None, [*before, spell(values), "panic=10", "--", *for_init, "nopti"]))
    assert mitigation_arguments(command_line(running, None)) == own


@seeded
@given(any_line, arguments)
def test_on_any_line_the_kernel_sees_exactly_our_arguments(running, values):
    line = command_line(running, values, ["panic=10"])
    assert mitigation_arguments(line) == values
    assert mitigation_arguments(command_line(line, {})) == {}


@pytest.mark.parametrize(
    "typed",
    [
        "spectre_v2=off nopcid",
        "  spectre_v2=off\r\n\tnopcid\n",
        '"spectre_v2=off nopcid"',
        "\u201cSPECTRE-V2 = Off\u201d, 'NoPCID'",
        'spectre_v2="off"; nopcid nopcid',
    ],
)
def test_people_may_type_loosely(typed):
    assert parse_arguments(typed) == {"spectre_v2": "off", "nopcid": ""}


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("mitigation=off", "Did you mean mitigations?"),
        ("pti=of", "Did you mean off?"),
        ("pti", "needs a value"),
        ("pti=", "needs a value"),
        ("nopcid=1", "takes no value"),
        ("pti=on pti=off", "given twice, as pti=on and pti=off"),
        ("nopti pti=on", "contradict"),
        ("init=/bin/sh", "Unknown mitigation argument 'init'"),
        ("pti=$x", "Unknown value"),
        ("pti=off -- single", "Unknown mitigation argument '--'"),
    ],
)
def test_a_refusal_names_its_cause(typed, cause):
    with pytest.raises(SettingError, match=re.escape(cause)):
        parse_arguments(typed)


def test_all_that_is_allowed_can_be_typed_and_is_safe_in_a_loaders_file():
    for name, value in PAIRS:
        assert parse_arguments(spell({name: value}).upper()) == {name: value}
        assert re.fullmatch(r"[a-z0-9_.]+(=[a-z0-9_,-]+)?", spell({name: value}))


@seeded
@given(st.one_of(st.text(), any_line))
def test_nothing_outside_the_allow_list_passes(typed):
    try:
        values = parse_arguments(typed)
    except SettingError:
        values = {}
    assert set(values.items()) <= set(PAIRS)


def test_a_long_run_of_blanks_takes_little_time():
    started = time.process_time()
    assert parse_arguments(f"pti = off{' ' * 100_000}nosmt") == {"pti": "off", "nosmt": ""}
    assert time.process_time() - started < 1
