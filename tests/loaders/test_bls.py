import subprocess

import pytest

from mitigauge_agent.loaders.base import BootEntry
from mitigauge_agent.loaders.bls import Bls
from mitigauge_agent.loaders.registry import present_loaders
from tests.support.grub_root import FOOTER, HEADER, lend_program, make_linux_root, put

OLD, RUNNING = "4.18.0-80.el8.x86_64", "4.18.0-513.5.1.el8_9.x86_64"
MACHINE = "4f1c0de5"
MENU = """\
set tuned_params="skew_tick=1"
set tuned_initrd=""
if [ -z "${kernelopts}" ]; then set kernelopts="root=/dev/sda3 ro"; fi
if [ -n "${boot_counter}" -a "${boot_success}" = "0" ]; then set default=1; fi
insmod blscfg
blscfg
"""


def add_entry(system, version):
    put(system, f"/boot/vmlinuz-{version}", "kernel")
    put(
        system,
        f"/boot/loader/entries/{MACHINE}-{version.removesuffix(f'-{MACHINE}')}.conf",
        f"title Linux ({version})\nversion {version}\nlinux /vmlinuz-{version}\n"
        f"initrd /initramfs-{version}.img $tuned_initrd\noptions $kernelopts $tuned_params\n"
        "grub_users $grub_users\ngrub_arg --unrestricted\n",
    )


def edit_block(system, *edit):
    system.run("grub2-editenv", system.path("/boot/grub2/grubenv"), *edit)


@pytest.fixture
def system(root):
    system = make_linux_root(root, RUNNING, "root=/dev/sda3 ro skew_tick=1")
    lend_program(system, "grub-editenv", called="grub2-editenv")
    put(system, "/boot/grub2/grub.cfg", HEADER + MENU + FOOTER)
    for version in (OLD, RUNNING, f"0-rescue-{MACHINE}"):
        add_entry(system, version)
    edit_block(system, "set", f"saved_entry={MACHINE}-{RUNNING}", "boot_success=1")
    return system


@pytest.fixture
def bls(system):
    return Bls(system)


def test_a_usual_machine_is_accepted(system, bls):
    assert [loader.name for loader in present_loaders(system)] == ["bls"]
    assert (bls.why_unusable(), bls.why_default_differs()) == (None, None)
    assert bls.kernels() == [OLD, RUNNING]
    assert f"/boot/loader/entries/{MACHINE}-{OLD}.conf" in bls.fingerprint()


def test_our_entry_takes_no_place_among_the_machines_own(system, bls, disarm, boot_files):
    edit_block(system, "set", "saved_entry=0", "early_initrd=microcode.img")
    before, memo = boot_files(), bls.memo()
    bls.arm(BootEntry(OLD, "ro memmap=1G$4G nopti"))
    changed = {path.name for path, content in boot_files().items() if content != before.get(path)}
    assert changed == {"custom.cfg", "grubenv"}
    assert (bls.is_armed(), bls.why_unusable(), bls.why_default_differs()) == (True, None, None)

    custom = system.path("/boot/grub2/custom.cfg")
    subprocess.run(["grub-script-check", custom], check=True)
    assert f"linux ($root)/vmlinuz-{OLD} ro 'memmap=1G$4G' nopti\n" in custom.read_text()
    assert f"initrd ($root)/microcode.img ($root)/initramfs-{OLD}.img $tuned_initrd\n" in custom.read_text()
    assert "--unrestricted" in custom.read_text()
    disarm(bls, memo)
    assert boot_files() == before


@pytest.mark.parametrize("saved", ["1", f"{MACHINE}-{OLD}", f"Linux ({OLD})"])
def test_another_saved_default(system, bls, saved):
    edit_block(system, "set", f"saved_entry={saved}")
    assert f"would start kernel {OLD}" in bls.why_default_differs()
    assert f"`grub2-set-default {MACHINE}-{RUNNING}`" in bls.why_default_differs()


def test_with_nothing_saved_the_newest_is_the_default(system, bls):
    edit_block(system, "unset", "saved_entry")
    assert bls.why_default_differs() is None
    add_entry(system, "4.18.0-1000.el8.x86_64")
    assert "would start kernel 4.18.0-1000" in bls.why_default_differs()


def test_arguments_that_come_from_variables_are_compared(system, bls):
    edit_block(system, "set", "kernelopts=root=/dev/sda3 nosmt")
    assert "entry has `nosmt`" in bls.why_default_differs()
    edit_block(system, "unset", "kernelopts")
    put(system, "/boot/grub2/grub.cfg", HEADER + MENU.replace("skew_tick=1", "mds=off") + FOOTER)
    assert "entry has `mds=off`" in bls.why_default_differs()
    assert "grubby" in bls.why_default_differs()


def test_a_block_linked_onto_the_efi_partition(system, bls):
    vendor = system.path("/boot/efi/EFI/redhat")
    vendor.mkdir(parents=True)
    system.path("/boot/grub2/grubenv").rename(vendor / "grubenv")
    system.path("/boot/grub2/grubenv").symlink_to("../efi/EFI/redhat/grubenv")
    put(system, "/proc/self/mountinfo", "1 1 8:3 / / rw - xfs /dev/sda3 rw\n2 1 8:1 / /boot/efi rw - vfat /dev/sda1 rw")
    assert "link to another file system" in bls.why_unusable()

    system.path("/sys/firmware/efi").mkdir(parents=True)
    system.path("/boot/grub2/grub.cfg").rename(vendor / "grub.cfg")
    bls.arm(BootEntry(RUNNING, "ro"))
    assert bls.is_armed()
    assert (vendor / "custom.cfg").exists()


def test_grub_2_14_has_an_order_and_options_of_its_own(system, bls):
    for name, kernel in (("z-9-1-1", OLD), ("z-10-1", RUNNING)):
        put(system, f"/boot/loader/entries/{name}.conf", f"linux /vmlinuz-{kernel}\n")
    for path in system.path("/boot/loader/entries").glob(f"{MACHINE}*"):
        path.unlink()
    assert f"would start kernel {OLD}" in bls.why_default_differs()
    put(system, "/boot/grub2/i386-pc/blsuki.mod", "")
    put(system, "/boot/grub2/grub.cfg", f"{HEADER}blscfg --path /boot/loader/entries\n{FOOTER}")
    assert bls.why_default_differs() is None
    put(system, "/boot/grub2/grub.cfg", f"{HEADER}blscfg --path /elsewhere\n{FOOTER}")
    assert "cannot be followed" in bls.why_unusable()
