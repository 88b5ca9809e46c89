import pytest

from mitigauge_agent.loaders.base import BootEntry
from mitigauge_agent.loaders.kexec import Kexec
from mitigauge_agent.loaders.registry import LOADERS, present_loaders
from mitigauge_core.errors import AgentError
from tests.support.grub_root import calls, make_grub_root, put, stand_in

RUNNING, CANDIDATE, RELEASE = "6.9.0", "6.10.0-rc2", "6.10.0"
ENTRY = BootEntry(RUNNING, 'ro a="b c" $d mitigauge.boot=1f')
LOADED = "/sys/kernel/kexec_loaded"
KEXEC = f'case "$*" in *-l\\ *) echo 1;; *) echo 0;; esac >"$ROOT{LOADED}"'


@pytest.fixture
def system(root):
    system = make_grub_root(root, RUNNING, "ro", [CANDIDATE, RELEASE])
    put(system, LOADED, "0\n")
    stand_in(system, "kexec", KEXEC)
    return system


@pytest.fixture
def kexec(system):
    return Kexec(system)


def test_it_comes_after_the_boot_loader(system):
    assert [loader.name for loader in present_loaders(system)] == ["grub", "kexec"]
    assert set(LOADERS) == {"grub", "bls", "systemd-boot", "nextboot", "kexec"}


def test_arming_and_disarming(system, kexec, disarm, boot_files):
    before, fingerprint = boot_files(), kexec.fingerprint()
    kexec.arm(ENTRY)
    assert (kexec.is_armed(), kexec.why_unusable()) == (True, None)
    kexec.reboot()
    for _ in range(2):
        disarm(kexec, {})
    kexec.reboot()
    image, initrd = system.path(f"/boot/vmlinuz-{RUNNING}"), system.path(f"/boot/initrd.img-{RUNNING}")
    assert calls(system, "kexec") == [
        ["-l", str(image), f"--initrd={initrd}", f"--command-line={ENTRY.arguments}"],
        ["-u"],
    ]
    assert calls(system, "systemctl") == [["kexec"], ["reboot"]]
    assert (boot_files(), kexec.fingerprint()) == (before, fingerprint)


def test_a_locked_down_kernel_takes_the_file_based_call(system, kexec, disarm):
    put(system, "/sys/kernel/security/lockdown", "none [integrity] confidentiality")
    stand_in(system, "kexec", f'[ "$1" = -s ] || exit 1\n{KEXEC}')
    kexec.arm(ENTRY)
    assert kexec.is_armed()
    disarm(kexec, {})
    assert system.read(LOADED) == "0"


def test_a_failed_load_leaves_nothing(system, kexec, disarm, boot_files):
    before = boot_files()
    stand_in(system, "kexec", "echo no memory >&2; exit 1")
    with pytest.raises(AgentError, match="no memory"):
        kexec.arm(ENTRY)
    disarm(kexec, {})
    assert boot_files() == before


def test_a_kernel_that_somebody_loaded_in_a_later_boot_stays(system, kexec, disarm):
    kexec.arm(ENTRY)
    put(system, "/proc/sys/kernel/random/boot_id", "another\n")
    assert "kexec -u" in kexec.why_unusable()
    disarm(kexec, {})
    assert system.read(LOADED) == "1"


@pytest.mark.parametrize(
    ("path", "content", "reason"),
    [
        (LOADED, None, "built without kexec"),
        ("/usr/bin/kexec", None, "kexec-tools"),
        (f"/boot/vmlinuz-{RUNNING}", None, "has no image"),
        ("/proc/sys/kernel/kexec_load_disabled", "1", "kexec_load_disabled=1"),
        ("/boot/grub/grubenv", "# GRUB Environment Block\nnext_entry=theirs\n", "next_entry=theirs"),
    ],
)
def test_refusals(system, kexec, path, content, reason):
    if content is None:
        system.path(path).unlink()
    else:
        put(system, path, content)
    with pytest.raises(AgentError, match=reason):
        kexec.arm(ENTRY)
    assert calls(system, "kexec") == []


def test_it_needs_systemd(system, kexec):
    system.path("/run/systemd/system").rmdir()
    assert "does not run systemd" in kexec.why_unusable()


def test_the_default_is_the_boot_loaders(system, kexec):
    put(system, "/proc/sys/kernel/osrelease", RELEASE)
    assert f"would start kernel {RUNNING}" in kexec.why_default_differs()
    system.path("/boot/grub/grub.cfg").unlink()
    assert kexec.why_default_differs() is None


def test_kernels_are_offered_with_their_initrd(system, kexec):
    for name in (
        "vmlinuz-5.14.0",
        "initramfs-5.14.0.img",
        "vmlinuz-7.0",
        "vmlinuz-0-rescue-f",
        "initramfs-0-rescue-f.img",
    ):
        put(system, f"/boot/{name}", "")
    put(system, "/etc/machine-id", "feed\n")
    for name in ("linux", "initrd"):
        put(system, f"/efi/feed/6.11.0/{name}", "")
    assert kexec.kernels() == ["5.14.0", RUNNING, CANDIDATE, RELEASE, "6.11.0"]
