"""Runs the emitted scripts in temporary roots. tests/system/guest runs them with the real GRUB."""

import os
import random
import re
from pathlib import Path

import pytest
import yaml

from mitigauge.insight.advice.rollout import forms
from mitigauge_core.settings.arguments import command_line, mitigation_arguments
from tests.advice.boot_root import CPUINFO, BootRoot
from tests.support.tools import need

CPU = "GenuineIntel 6 60 4"
ADVISED = {"nosmt": "", "pti": "off"}
CHANGE, UNDOING = forms.change_in("grub", ADVISED, CPU), forms.undoing_in("grub")
CLOUD = {"/etc/default/grub.d/50-cloudimg-settings.cfg": 'GRUB_CMDLINE_LINUX_DEFAULT="console=ttyS0 nopti"\n'}


def defaults(always, usually="quiet"):
    return f"GRUB_CMDLINE_LINUX='{always}'\nGRUB_CMDLINE_LINUX_DEFAULT='{usually}'\n"


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize(
    ("settings", "others", "line"),
    [
        ("", {}, "nosmt pti=off|"),
        (defaults("a mitigations=off b", "mds=off quiet"), {}, "a b nosmt pti=off|quiet"),
        (defaults("kvm-intel.vmentry_l1d_flush=never"), CLOUD, "nosmt pti=off|console=ttyS0"),
        (
            defaults('x="a nosmt  b" * nosmtx $y -- nopti'),
            {},
            'x="a nosmt  b" * nosmtx $y nosmt pti=off -- nopti|quiet',
        ),
    ],
)
def test_grub_changes_only_mitigations_and_is_undone_exactly(tmp_path, shell, settings, others, line):
    root = BootRoot.of_debian(tmp_path, settings, others)
    before = root.files()
    assert [root.apply(CHANGE, shell), root.apply(CHANGE, shell)] == [True, False]
    assert root.read("/boot/line") == line
    assert [root.apply(UNDOING, shell), root.apply(UNDOING, shell)] == [True, False]
    assert root.files() == before


def test_grub_reads_a_line_as_the_agent_does(tmp_path):
    words = [
        "ro",
        "a=b",
        'q="x pti=on"',
        "pti=on",
        '"nosmt"',
        "kvm.nx-huge-pages=off",
        "kvmXnx_huge_pages",
        "--",
        "tsx_",
    ]
    shuffler, root = random.Random(1), BootRoot.of_debian(tmp_path, "")
    lines = [" ".join(shuffler.choices(words, k=shuffler.randrange(8))) for _ in range(40)]
    root.apply(CHANGE)
    calls = "".join(f"mitigauge_replace '{line}' 'nosmt pti=off'\n" for line in lines)
    printed = root.run(f". /etc/default/grub.d/zzz-mitigauge.cfg\n{calls}").stdout
    assert printed.splitlines() == [command_line(line, ADVISED) for line in lines]


@pytest.mark.parametrize(
    ("script", "files", "cpuinfo", "message"),
    [
        (CHANGE, {}, CPUINFO.replace("60", "85"), "This CPU is 'GenuineIntel 6 85 4'"),
        (forms.change_in("grub", ADVISED, None), {}, CPUINFO, "the measured one is 'unknown'"),
        (CHANGE, {"/etc/default/grub.d/zzzz.cfg": "GRUB_CMDLINE_LINUX=a"}, CPUINFO, "could override it"),
        (CHANGE[: CHANGE.index("if ! update-grub")], {}, CPUINFO, "yntax error"),
        (forms.change_in("grubby", ADVISED, CPU), {}, CPUINFO, "has no grubby"),
    ],
    ids=["another CPU", "an unknown CPU", "a later file", "cut short", "another loader"],
)
def test_a_refusal_changes_nothing(tmp_path, script, files, cpuinfo, message):
    root = BootRoot.of_debian(tmp_path, defaults("ro"), files, cpuinfo=cpuinfo)
    before, ended = root.files(), root.run(script)
    assert (ended.returncode != 0, message in ended.stderr, root.files()) == (True, True, before), ended.stderr


def test_the_check_of_the_cpu_can_be_switched_off(tmp_path):
    root = BootRoot.of_debian(
        tmp_path, defaults("ro"), cpuinfo="processor : 0\nCPU implementer : 0x41\nCPU part : 0xd0c\n"
    )
    assert root.apply(CHANGE.replace("check_cpu=yes", "check_cpu=no"))
    assert root.apply(forms.change_in("grub", {"kpti": "0"}, "0x41 0xd0c"))
    assert root.read("/boot/line") == "ro kpti=0|quiet"


def test_a_change_is_taken_back_if_update_grub_fails(tmp_path):
    root = BootRoot.of_debian(tmp_path, defaults("ro"))
    root.put("/broken", "")
    before = root.files()
    assert (root.run(CHANGE).returncode, root.files()) == (1, before)


def script_in(form, text):
    loaded = yaml.safe_load(text)
    return loaded["runcmd"][0] if form == "cloud-init" else loaded[0]["tasks"][0]["ansible.builtin.shell"]["cmd"]


@pytest.mark.parametrize("form", ["ansible", "cloud-init"])
def test_the_script_inside_yaml_works_and_holds_no_template(tmp_path, form):
    change, undoing = script_in(form, forms.change_in(form, ADVISED, CPU)), script_in(form, forms.undoing_in(form))
    assert not re.search(r"\{[{%#]", change + undoing)
    root = BootRoot.of_debian(tmp_path, defaults("ro mds=off"))
    before = root.files()
    assert (root.apply(change), root.read("/boot/line")) == (True, "ro nosmt pti=off|quiet")
    assert (root.apply(undoing), root.files()) == (True, before)


@pytest.mark.parametrize("word", [{"nospec": "$(id)"}, {"nospec": "'"}, {"nospec": "{{x}}"}, {"nosmt": "a\n"}])
def test_no_odd_word_gets_into_a_script(word):
    with pytest.raises(ValueError, match="checked words"):
        forms.change_in("grub", word, CPU)


# Debian has no grubby. This does what Fedora's does with the options in use, down to moving arguments to the end.
_GRUBBY = r"""#!/bin/sh
for each; do
  case $each in --info=*) info=${each#*=};; --remove-args=*) gone=${each#*=};; --args=*) added=${each#*=};; esac
done
files="/boot/loader/entries/*.conf /etc/default/grub"
case $info in
  ALL) exec sed -n 's/^options \(.*\)/args="\1"/p' /boot/loader/entries/*.conf;;
  DEFAULT) exec sed -n 's/^options \(.*\)/args="\1"/p' /boot/loader/entries/a.conf;;
esac
for name in $gone $added; do sed -Ei "s/ ${name%%=*}(=[^ \"]*)?( |\"|$)/\2/" $files; done
[ -z "$added" ] || sed -Ei "s/^options.*/& $added/; s/^(GRUB_CMDLINE_LINUX=.*)\"/\1 $added\"/" $files
"""
# To test with the real one, name Fedora's script grubby-bls in this variable.
_REAL_GRUBBY = os.environ.get("MITIGAUGE_TEST_GRUBBY")
OWN = "root=/dev/a ro mitigations=off quiet"
GRUBBY_CHANGE, GRUBBY_UNDOING = forms.change_in("grubby", ADVISED, CPU), forms.undoing_in("grubby")


def fedora(folder, options=OWN):
    need("grub-editenv")
    files = {
        "/tools/grubby": Path(_REAL_GRUBBY).read_text() if _REAL_GRUBBY else _GRUBBY,
        "/tools/grub2-editenv": '#!/bin/sh\nexec grub-editenv "$@"\n',
        "/etc/machine-id": "1\n",
        "/etc/default/grub": 'GRUB_CMDLINE_LINUX="ro mitigations=off quiet"\n',
        "/boot/grub2/README": "",
        "/boot/loader/entries/a.conf": f"linux /vmlinuz-a\noptions {options}\n",
        "/boot/loader/entries/b.conf": "linux /vmlinuz-b\noptions root=/dev/a mds=off debug\n",
    }
    files["/tools/grubby"] = files["/tools/grubby"].replace("/usr/libexec/grubby/rpm-sort -c rpmnvrcmp", "sort -r")
    root = BootRoot(folder, files)
    root.apply("grub-editenv /boot/grub2/grubenv create")
    return root


def booted(root):
    return [
        line.removeprefix("args=").strip('"')
        for line in root.run("grubby --info=ALL | grep ^args=").stdout.splitlines()
    ]


def test_grubby_is_undone_exactly_after_any_number_of_changes(tmp_path):
    root = fedora(tmp_path)
    before = root.files()
    assert root.apply(forms.change_in("grubby", {"tsx": "off"}, CPU))
    assert [root.apply(GRUBBY_CHANGE), root.apply(GRUBBY_CHANGE)] == [True, False]
    assert [line.removeprefix("root=/dev/a ") for line in booted(root)] == [
        "ro quiet nosmt pti=off",
        "debug nosmt pti=off",
    ]
    assert [root.apply(GRUBBY_UNDOING), root.apply(GRUBBY_UNDOING)] == [True, False]
    assert root.files() == before


def test_grubbys_undoing_keeps_later_edits_and_serves_later_kernels(tmp_path):
    root = fedora(tmp_path)
    root.apply(GRUBBY_CHANGE)
    root.put("/boot/loader/entries/c.conf", root.read("/boot/loader/entries/a.conf"))
    root.put("/boot/loader/entries/b.conf", root.read("/boot/loader/entries/b.conf").replace("debug", "edited"))
    root.apply(GRUBBY_UNDOING)
    assert [mitigation_arguments(line) for line in booted(root)] == [{"mitigations": "off"}] * 3
    assert (OWN in root.read("/boot/loader/entries/a.conf"), "edited" in booted(root)[1]) == (True, True)


@pytest.mark.skipif(not _REAL_GRUBBY, reason="needs Fedora's grubby-bls, named in MITIGAUGE_TEST_GRUBBY")
def test_grubby_with_the_arguments_in_a_variable_of_grub(tmp_path):
    root = fedora(tmp_path, "$kernelopts")
    root.apply(f"grub-editenv /boot/grub2/grubenv set 'kernelopts={OWN}'")
    before = root.files()
    root.apply(GRUBBY_CHANGE)
    assert booted(root)[0] == "ro quiet nosmt pti=off"
    assert (root.apply(GRUBBY_UNDOING), root.files()) == (True, before)


@pytest.mark.parametrize("options", ['ro acpi_osi="Windows 2009"', "ro -- single", "ro a=b&c"])
def test_a_line_that_grubby_would_garble_is_refused(tmp_path, options):
    root = fedora(tmp_path, options)
    before, ended = root.files(), root.run(GRUBBY_CHANGE)
    assert ("would garble" in ended.stderr, root.files()) == (True, before)
