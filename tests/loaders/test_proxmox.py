"""Proxmox's layout, with a link in place of each mount. tests/system/guest/test_layouts.py boots it for real."""

import shutil
import subprocess
import uuid

import pytest

from mitigauge_agent.catalogue import switching_offers
from mitigauge_agent.loaders.base import BootEntry
from mitigauge_agent.loaders.boot_loaders import boot_loader
from mitigauge_agent.loaders.proxmox import boot_partition_mounted, memo_of_partition, with_boot_partition
from tests.support.grub_root import calls, lend_program, make_grub_root, put, stand_in

RUNNING = "6.8.12-4-pve"
ENTRY = BootEntry(RUNNING, "ro pti=off mitigauge.boot=1f")
PARTITIONS = {"sda2": ("936E-9A3F", uuid.UUID(int=1 << 100)), "sdb2": ("936F-0211", uuid.UUID(int=2 << 100))}
GLOBAL = "/sys/firmware/efi/efivars/{}-8be4df61-93ca-11d2-aa0d-00e098032b8c"
MOUNT = """PATH=/usr/bin:/bin
for point; do device=$previous previous=$point; done
rmdir "$point" && ln -s "$(realpath "$device")" "$point" || exit 32
echo "9 1 8:2 / /run/mitigauge-boot rw - vfat /dev/sda2 rw" >>"$ROOT/proc/self/mountinfo"
"""
UMOUNT = 'PATH=/usr/bin:/bin; rm "$1" && sed -i /mitigauge-boot/d "$ROOT/proc/self/mountinfo"'


@pytest.fixture
def system(root):
    system = make_grub_root(root, RUNNING, "ro")
    for device, (filesystem, partition) in PARTITIONS.items():
        shutil.copytree(system.path("/boot"), system.path(f"/dev/{device}"))
        for link in (f"/dev/disk/by-uuid/{filesystem}", f"/dev/disk/by-partuuid/{partition}"):
            system.path(link).parent.mkdir(parents=True, exist_ok=True)
            system.path(link).symlink_to(f"../../{device}")
    put(system, "/etc/kernel/proxmox-boot-uuids", "AAAA-0000\n936E-9A3F\n\n936F-0211\n")
    stand_in(system, "mount", MOUNT)
    stand_in(system, "umount", UMOUNT)
    lend_program(system, "mkdir")
    return system


def armed_copies(system):
    return [place for place in ("/boot", "/dev/sda2", "/dev/sdb2") if system.read(f"{place}/grub/custom.cfg")]


def start_from_second_disk(system):
    put(system, GLOBAL.format("BootCurrent"), b"\6\0\0\0\x1a\0")
    put(system, GLOBAL.format("Boot001A"), b"\7\0\0\0path" + PARTITIONS["sdb2"][1].bytes_le + b"end")


def test_the_entry_goes_to_the_partition_that_boots_and_never_to_boot_itself(system):
    start_from_second_disk(system)
    with boot_partition_mounted(system, {}):
        loader = boot_loader(system)
        assert (loader.name, loader.why_unusable(), loader.why_default_differs()) == ("grub", None, None)
        loader.arm(ENTRY)
    assert armed_copies(system) == ["/dev/sdb2"]
    assert "mitigauge-boot" not in system.read("/proc/self/mountinfo")


@pytest.mark.parametrize("by_script", [False, True])
def test_it_is_removed_from_there_although_another_disk_has_booted_since(system, by_script):
    loader, memo = boot_loader(system), memo_of_partition(system)
    with boot_partition_mounted(system, memo):
        loader.arm(ENTRY)
        script = with_boot_partition(system, memo, loader.disarm_script(memo))
    assert armed_copies(system) == ["/dev/sda2"]
    start_from_second_disk(system)
    if by_script:
        subprocess.run(["/bin/sh", "-ec", script], env={"PATH": "/nowhere"}, check=True)
    else:
        with boot_partition_mounted(system, memo):
            loader.disarm(memo)
    assert (armed_copies(system), "next_entry" in system.read("/dev/sda2/grub/grubenv")) == ([], False)


def test_refusals_name_proxmoxs_own_commands(system):
    loader = boot_loader(system)
    with boot_partition_mounted(system, {}):
        put(system, "/proc/cmdline", "ro mitigations=off")
        assert "`proxmox-boot-tool refresh`" in loader.why_default_differs()
        put(system, "/proc/sys/kernel/osrelease", "6.5.0-1-pve")
        assert "`proxmox-boot-tool kernel pin 6.5.0-1-pve`" in loader.why_default_differs()
        put(system, "/etc/kernel/next-boot-pin", RUNNING)
        assert "unpin --next-boot" in loader.why_unusable()
    stand_in(system, "mount", "exit 32")
    with boot_partition_mounted(system, {}):
        assert "could be mounted" in loader.why_unusable()


def test_another_machine_mounts_nothing(system):
    put(system, "/etc/kernel/proxmox-boot-uuids", "")
    with boot_partition_mounted(system, {}):
        boot_loader(system).arm(ENTRY)
    assert (armed_copies(system), calls(system, "mount")) == (["/boot"], [])


def test_without_consent_to_reboot_nothing_is_mounted_and_the_kernels_are_still_known(system):
    for name in ("vmlinuz", "initrd.img"):
        put(system, f"/boot/{name}-6.5.0-1-pve", "")
    assert [each.version for each in switching_offers(system).kernels] == ["6.5.0-1-pve", RUNNING]
    assert calls(system, "mount") == []
