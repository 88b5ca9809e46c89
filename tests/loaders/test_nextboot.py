import pytest

from mitigauge_agent.loaders.base import BootEntry
from mitigauge_agent.loaders.nextboot import Nextboot
from mitigauge_agent.loaders.registry import present_loaders
from mitigauge_core.errors import AgentError
from mitigauge_core.host.system import System
from tests.support.grub_root import calls, lend_program, put, stand_in

OLD, RUNNING = "14.0-RELEASE-p9", "14.0-RELEASE-p11"
ENTRY = BootEntry(RUNNING, "vm.pmap.pti=0 mitigauge.boot=1f")
REQUEST = "/boot/nextboot.conf"
NEXTBOOT = """\
{ echo 'nextboot_enable="YES"'
  while getopts De:k: option; do echo "$OPTARG" | sed '/=/!s/^/kernel=/; s/=\\(.*\\)/="\\1"/'; done
} >"$ROOT/boot/nextboot.conf"
"""


def answer(system, program, text):
    stand_in(system, program, f"cat <<'END'\n{text}\nEND")


@pytest.fixture
def system(root):
    system = System(root)
    put(system, "/bin/freebsd-version", "")
    put(system, "/boot/defaults/loader.conf", 'kernel="kernel"\t# a folder in /boot\n')
    put(system, "/boot/loader.conf", 'hw.mds_disable="3"\n')
    for folder, release in (("kernel", RUNNING), ("kernel.old", OLD)):
        put(system, f"/boot/{folder}/kernel", f"FreeBSD {release} GENERIC\n")
    for name in ("grep", "rm"):
        lend_program(system, name)
    for name in ("sync", "shutdown"):
        stand_in(system, name)
    stand_in(system, "nextboot", NEXTBOOT)
    stand_in(system, "what", 'cat "$2"')
    stand_in(system, "sysctl", f'[ "$2" = kern.osrelease ] && echo {RUNNING} || echo /boot/kernel/kernel')
    answer(system, "kenv", 'hw.mds_disable="3"\nsmbios.bios.vendor="Some vendor"')
    answer(system, "mount", "/dev/ada0p2\t/\tufs\trw\t1 1\ndevfs\t/dev\tdevfs\trw\t0 0")
    return system


@pytest.fixture
def loader(system):
    return Nextboot(system)


def test_a_usual_machine_is_accepted(system, loader):
    assert [loader.name for loader in present_loaders(system)] == ["nextboot"]
    assert (loader.why_unusable(), loader.why_default_differs(), loader.kernels()) == (None, None, [OLD, RUNNING])
    assert calls(system, "nextboot") == []
    assert len(calls(system, "what")) == 2


@pytest.mark.parametrize("booted", [False, True])
def test_arming_and_disarming(system, loader, disarm, boot_files, booted):
    before, fingerprint = boot_files(), loader.fingerprint()
    loader.arm(BootEntry(OLD, ENTRY.arguments))
    loader.arm(ENTRY)
    loader.reboot()
    tunables = ["-e", "vm.pmap.pti=0", "-e", "mitigauge.boot=1f"]
    assert calls(system, "nextboot") == [[*tunables, "-k", "kernel.old"], tunables]
    assert calls(system, "shutdown") == [["-r", "now"]]
    assert loader.fingerprint() != fingerprint
    if booted:
        put(system, REQUEST, system.read(REQUEST).replace('"YES"', '"NO" '))
        answer(system, "kenv", 'vm.pmap.pti="0"\nmitigauge.boot="1f"')
    assert (loader.is_armed(), loader.why_unusable(), loader.why_default_differs()) == (not booted, None, None)
    put(system, "/boot/nextboot.Xq3f9a", 'mitigauge.boot="1e"\n')
    for _ in range(2):
        disarm(loader, {})
        assert (boot_files(), loader.fingerprint()) == (before, fingerprint)


def test_somebody_elses_one_shot_is_neither_replaced_nor_cancelled(system, loader, disarm):
    put(system, REQUEST, 'kernel="kernel.old"')
    with pytest.raises(AgentError, match="nextboot -D"):
        loader.arm(ENTRY)
    disarm(loader, {})
    assert (loader.is_armed(), system.read(REQUEST)) == (False, 'kernel="kernel.old"')


@pytest.mark.parametrize("arguments", ["vm.pmap.pti=0", "bare mitigauge.boot=1", 'a=" mitigauge.boot=1'])
def test_tunables_that_cannot_be_set_or_recognised(system, loader, arguments):
    with pytest.raises(AgentError):
        loader.arm(BootEntry(RUNNING, arguments))
    assert calls(system, "nextboot") == []


@pytest.mark.parametrize(
    ("path", "content", "reason"),
    [
        ("/boot/loader.conf.local", "kernel=kernel.old", 'pin the running one with kernel="kernel"'),
        ("/boot/kernel/kernel", "FreeBSD 14.1-RELEASE GENERIC", "would start 14.1-RELEASE"),
        ("/boot/loader.conf", 'kernel="gone"', "cannot be told"),
        ("/boot/loader.conf.d/fast.conf", "vm.pmap.pti=0 # faster", "vm.pmap.pti=0"),
    ],
)
def test_a_default_that_differs(system, loader, path, content, reason):
    put(system, path, content)
    assert reason in loader.why_default_differs()


@pytest.mark.parametrize(
    ("mounted", "reason"),
    [
        ("zroot/ROOT/default / zfs rw 0 0", "On ZFS"),
        ("/dev/mirror/gm0a / ufs rw 1 1", "cannot safely clear"),
        ("/dev/ada0p2.eli / ufs rw 1 1", "cannot safely clear"),
        ("/dev/ada0p2 / ufs rw 1 1\n/dev/ada0p1 /boot ufs ro,noatime 1 1", "read-only"),
        ("", "cannot be told"),
    ],
)
def test_what_boot_is_stored_on(system, loader, mounted, reason):
    answer(system, "mount", mounted)
    assert reason in loader.why_unusable()


def test_zfs_and_its_boot_environments(system, loader):
    answer(system, "mount", "zroot/ROOT/default / zfs rw 0 0")
    stand_in(system, "zfsbootcfg")
    stand_in(system, "nextboot", f"zfsbootcfg\n{NEXTBOOT}")
    answer(system, "bectl", "default\tNR\t/\nupgrade\t-\t-")
    assert (loader.why_unusable(), loader.why_default_differs()) == (None, None)
    answer(system, "bectl", "default\tN\t/\nupgrade\tR\t-")
    assert "`bectl activate default`" in loader.why_default_differs()
    answer(system, "bectl", "default\tNR\t/\nupgrade\tT\t-")
    assert "`bectl activate -T upgrade`" in loader.why_unusable()


def test_a_nextboot_without_tunables(system, loader):
    stand_in(system, "nextboot", "getopts Dfk:o: option")
    assert "no -e" in loader.why_unusable()
