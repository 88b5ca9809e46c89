"""GRUB where it cannot write to /boot. tests/system/guest/test_layouts.py boots each of these for real."""

import subprocess

import pytest

from mitigauge_agent.loaders.base import BootEntry
from mitigauge_agent.loaders.grub import Grub
from mitigauge_core.errors import AgentError
from tests.support.grub_root import make_grub_root, put, stand_in

RUNNING = "6.1.0-18-amd64"
ENTRY = BootEntry(RUNNING, "ro pti=off mitigauge.boot=1f")
OWN_FILE = "/boot/efi/mitigauge-once.env"
EFI_PARTITION = "31 30 8:1 / /boot/efi rw - vfat /dev/sda1 rw"
# As GRUB 2.14 writes them.
READS_SECTOR = """\
if [ "${env_block}" ] ; then
  set env_block="(${root})${env_block}"
  load_env -f "${env_block}"
fi
"""
CLEARS_SECTOR = 'if [ "${env_block}" ] ; then save_env -f "${env_block}" next_entry; else save_env next_entry; fi'
# Like that version's grub-editenv on btrfs, with a second file for the sector.
EDITOR_WITH_SECTOR = """PATH=/usr/bin:/bin
file=$1 verb=$2; shift 2
case $verb in
list) grub-editenv "$file" list; grub-editenv "$ROOT/sector" list ;;
set) grub-editenv "$file" set env_block=512+1; grub-editenv "$ROOT/sector" set "$@" ;;
unset) grub-editenv "$file" unset "$@"; grub-editenv "$ROOT/sector" unset "$@" ;;
esac"""


@pytest.fixture
def system(root):
    return make_grub_root(root, RUNNING, "ro")


def mount(system, *lines):
    put(system, "/proc/self/mountinfo", "\n".join([system.read("/proc/self/mountinfo"), *lines, ""]))
    system.path("/boot/efi").mkdir(exist_ok=True)


def as_grub_2_14(system):
    script = system.path("/boot/grub/grub.cfg")
    text = script.read_text().replace("save_env next_entry", CLEARS_SECTOR)
    script.write_text(text.replace('if [ "${next_entry}" ]', READS_SECTOR + 'if [ "${next_entry}" ]'))


@pytest.mark.parametrize("storage", ["xfs /dev/md0", "btrfs /dev/sda2", "zfs bpool/BOOT"])
@pytest.mark.parametrize("booted", [False, True])
def test_the_request_goes_to_the_efi_partition(system, disarm, boot_files, storage, booted):
    mount(system, f"30 21 9:0 / /boot rw - {storage} rw", EFI_PARTITION)
    grub = Grub(system)
    before, fingerprint, memo = boot_files(), grub.fingerprint(), grub.memo()
    grub.arm(ENTRY)
    subprocess.run(["grub-script-check", system.path("/boot/grub/custom.cfg")], check=True)
    assert system.run("grub-editenv", system.path(OWN_FILE), "list") == "mitigauge_once=mitigauge-once\n"
    assert system.run("grub-editenv", system.path("/boot/grub/grubenv"), "list") == ""
    assert (grub.is_armed(), grub.why_unusable(), grub.why_default_differs()) == (True, None, None)
    assert grub.fingerprint()["/boot/efi"] != fingerprint["/boot/efi"]
    if booted:
        system.run("grub-editenv", system.path(OWN_FILE), "set", "mitigauge_once=")
        assert not grub.is_armed()
    for _ in range(2):
        disarm(grub, memo)
        assert (boot_files(), grub.fingerprint()) == (before, fingerprint)


@pytest.mark.parametrize(
    ("partition", "reason"),
    [
        ("31 30 9:1 / /boot/efi rw - vfat /dev/md1 rw", "is on software RAID"),
        ("31 30 8:1 / /boot/efi ro - vfat /dev/sda1 ro", "/boot/efi is mounted read-only"),
    ],
)
def test_an_efi_partition_that_will_not_do(system, partition, reason):
    mount(system, "30 21 9:0 / /boot rw - ext4 /dev/md0 rw", partition)
    assert reason in Grub(system).why_unusable()


def test_a_partition_that_is_no_longer_mounted_is_not_called_unchanged(system):
    mount(system, "30 21 9:0 / /boot rw - ext4 /dev/md0 rw", EFI_PARTITION)
    grub = Grub(system)
    before, memo = grub.fingerprint(), grub.memo()
    grub.arm(ENTRY)
    put(system, "/proc/self/mountinfo", system.read("/proc/self/mountinfo").replace(EFI_PARTITION, ""))
    grub.disarm(memo)
    assert (system.read("/boot/grub/custom.cfg"), grub.fingerprint() == before) == (None, False)


@pytest.mark.parametrize(("layer", "line"), [("CRYPT-LUKS1-x", ""), ("LVM-x", "cryptomount -u 1f\n")])
def test_a_grub_that_asks_for_a_passphrase_is_refused(system, layer, line):
    mount(system, "30 21 9:0 / /boot rw - ext4 /dev/mapper/boot rw", EFI_PARTITION)
    put(system, "/sys/dev/block/9:0/dm/uuid", layer)
    put(system, "/boot/grub/grub.cfg", line + system.read("/boot/grub/grub.cfg"))
    assert "would wait for a passphrase" in Grub(system).why_unusable()


@pytest.mark.parametrize("booted", [False, True])
def test_on_btrfs_the_request_goes_to_the_spare_sector(system, disarm, boot_files, booted):
    mount(system, "30 21 0:30 / /boot rw - btrfs /dev/sda2 rw")
    as_grub_2_14(system)
    stand_in(system, "grub-editenv", EDITOR_WITH_SECTOR)
    grub = Grub(system)
    before, memo = boot_files(), grub.memo()
    grub.arm(ENTRY)
    assert 'if save_env -f "${env_block}" next_entry; then' in system.read("/boot/grub/custom.cfg")
    assert (grub.is_armed(), grub.why_unusable(), grub.why_default_differs()) == (True, None, None)
    if booted:
        system.run("grub-editenv", system.path("/boot/grub/grubenv"), "set", "next_entry=")
        assert not grub.is_armed()
    disarm(grub, memo)
    assert (boot_files(), "next_entry" in system.read("/sector")) == (before, False)


def test_somebody_elses_request_in_the_sector_is_seen(system):
    mount(system, "30 21 0:30 / /boot rw - btrfs /dev/sda2 rw")
    as_grub_2_14(system)
    stand_in(system, "grub-editenv", EDITOR_WITH_SECTOR)
    system.run("grub-editenv", system.path("/boot/grub/grubenv"), "set", "next_entry=theirs")
    assert "next_entry=theirs" in Grub(system).why_unusable()


def test_an_editor_that_is_older_than_the_script_is_found_out(system, boot_files):
    mount(system, "30 21 0:30 / /boot rw - btrfs /dev/sda2 rw")
    as_grub_2_14(system)
    grub = Grub(system)
    before, memo = boot_files(), grub.memo()
    with pytest.raises(AgentError, match="where GRUB cannot clear it"):
        grub.arm(ENTRY)
    grub.disarm(memo)
    assert boot_files() == before


@pytest.mark.parametrize("source", ["/dev/mapper/vg-root", "/dev/dm-3"])
def test_btrfs_on_a_volume_has_no_spare_sector(system, source):
    """btrfs hides its device's number, so the volume is found by its name."""
    mount(system, f"30 21 0:30 / /boot rw - btrfs {source} rw")
    as_grub_2_14(system)
    assert "where GRUB cannot clear a one-shot" in Grub(system).why_unusable()
