import subprocess
from pathlib import Path

import pytest

from mitigauge_agent.loaders.base import BootEntry
from mitigauge_agent.loaders.grub import Grub
from mitigauge_agent.loaders.grub_menu import DryRun
from mitigauge_agent.loaders.grub_script import cmdline_from
from mitigauge_agent.loaders.registry import present_loaders
from mitigauge_core.errors import AgentError
from tests.support.grub_root import FOOTER, HEADER, UUID, lend_program, make_grub_root, menu_entry, put, stand_in

OLD, RUNNING, NEW = "6.1.0-9-amd64", "6.1.0-18-amd64", "6.10.0-1-amd64"
CMDLINE = f"BOOT_IMAGE=/boot/vmlinuz-{RUNNING} root=/dev/vda1 ro quiet"
ENTRY = BootEntry(RUNNING, r'root=/dev/vda1 "a=b c" d=$e;\'f pti=off mitigauge.boot=1f')
CUSTOM = "/boot/grub/custom.cfg"
CALLS = [10**power for power in range(6)]


@pytest.fixture
def system(root):
    return make_grub_root(root, RUNNING, CMDLINE, [OLD, NEW])


@pytest.fixture
def grub(system):
    return Grub(system)


def edit_block(system, *edit):
    return system.run("grub-editenv", system.path("/boot/grub/grubenv"), *edit)


def edit_script(system, old, new):
    script = system.path("/boot/grub/grub.cfg")
    assert old in script.read_text()
    script.write_text(script.read_text().replace(old, new))


def boot(system):
    """The kernel and the arguments that would start, with the request cleared as GRUB clears it."""
    environment = dict(line.split("=", 1) for line in edit_block(system, "list").splitlines())
    run = DryRun(system, Path("/boot/grub"), environment, lambda run: []).start()
    for name, value in run.saved.items():
        edit_block(system, "set", f"{name}={value}")
    kernel, *arguments = run.linux_arguments(run.default_entry())
    return kernel.removeprefix("/boot/vmlinuz-"), cmdline_from(arguments)


def test_a_usual_machine_is_accepted(system, grub):
    assert [loader.name for loader in present_loaders(system)] == ["grub"]
    assert (grub.why_unusable(), grub.why_default_differs(), grub.is_armed()) == (None, None, False)
    assert grub.kernels() == [OLD, RUNNING, NEW]


def test_the_entry_boots_once(system, grub):
    grub.arm(BootEntry(NEW, "replaced"))
    grub.arm(BootEntry(OLD, ENTRY.arguments))
    subprocess.run(["grub-script-check", system.path(CUSTOM)], check=True)
    assert f"--set=root {UUID}" in system.read(CUSTOM)
    assert f"initrd /boot/initrd.img-{OLD}" in system.read(CUSTOM)
    assert "replaced" not in system.read(CUSTOM)
    assert (grub.is_armed(), grub.why_unusable(), grub.why_default_differs()) == (True, None, None)
    assert boot(system) == (OLD, ENTRY.arguments)
    put(system, "/proc/cmdline", ENTRY.arguments)
    put(system, "/proc/sys/kernel/osrelease", OLD)
    assert (grub.is_armed(), grub.why_unusable(), grub.why_default_differs()) == (False, None, None)
    assert boot(system) == (RUNNING, "root=/dev/vda1 ro quiet")


@pytest.mark.parametrize("default", ["2", "mitigauge-once", "mitigauge (one boot)"])
def test_no_default_can_select_our_entry(system, grub, default):
    grub.arm(ENTRY)
    edit_block(system, "set", "next_entry=", f"saved_entry={default}")
    assert "mitigauge" not in boot(system)[1]


@pytest.mark.parametrize("custom", [None, b"", b"# caf\xe9\nmenuentry mine { halt }"])
@pytest.mark.parametrize(("had_next_entry", "booted"), [(False, False), (False, True), (True, False), (True, True)])
def test_disarming_leaves_every_byte(system, grub, disarm, boot_files, custom, had_next_entry, booted):
    if custom is not None:
        put(system, CUSTOM, custom).chmod(0o640)
    if had_next_entry:
        edit_block(system, "set", "next_entry=", "later=1")
    before, fingerprint, memo = boot_files(), grub.fingerprint(), grub.memo()
    grub.arm(ENTRY)
    assert system.path(CUSTOM).read_bytes().endswith(custom or b"")
    assert grub.fingerprint() != fingerprint
    if booted:
        boot(system)
    for _ in range(2):
        disarm(grub, memo)
        assert (boot_files(), grub.fingerprint()) == (before, fingerprint)


def test_disarming_after_a_crash_while_arming(system, grub, disarm, boot_files):
    before, memo = boot_files(), grub.memo()
    stand_in(system, "grub-editenv", "exit 1")
    with pytest.raises(AgentError):
        grub.arm(ENTRY)
    put(system, "/boot/grub/.custom.cfg.draft", "### BEG")
    assert not grub.is_armed()
    disarm(grub, memo)
    assert boot_files() == before


def test_disarming_without_a_memo(grub, disarm, boot_files):
    before = boot_files()
    grub.arm(ENTRY)
    disarm(grub, {})
    assert boot_files() == before


def test_a_linked_custom_file_stays_a_link(system, grub, disarm):
    target = put(system, "/boot/mine.cfg", "# mine\n")
    system.path(CUSTOM).symlink_to("../mine.cfg")
    memo = grub.memo()
    grub.arm(ENTRY)
    disarm(grub, memo)
    assert (system.path(CUSTOM).is_symlink(), target.read_text()) == (True, "# mine\n")


def test_somebody_elses_one_shot_is_neither_replaced_nor_cancelled(system, grub, disarm):
    memo = grub.memo()
    grub.arm(ENTRY)
    edit_block(system, "set", "next_entry=theirs")
    assert not grub.is_armed()
    with pytest.raises(AgentError, match="next_entry=theirs"):
        grub.arm(ENTRY)
    disarm(grub, memo)
    assert "next_entry=theirs" in edit_block(system, "list")
    assert not system.path(CUSTOM).exists()


def test_a_kernel_that_is_not_there_is_not_armed(system, grub, boot_files):
    system.path(f"/boot/vmlinuz-{OLD}").unlink()
    before = boot_files()
    with pytest.raises(AgentError, match=f"no entry for kernel {OLD}"):
        grub.arm(BootEntry(OLD, "ro"))
    assert boot_files() == before


@pytest.mark.parametrize(
    ("default", "kernel"),
    [
        ("0", NEW),
        ("1", NEW),
        ("1>2", RUNNING),
        ("1>4", OLD),
        (f"Advanced options>Linux {RUNNING}", RUNNING),
        (f"advanced>linux-{OLD}", OLD),
        ("gone", NEW),
        ("7", NEW),
    ],
)
def test_the_default_is_found(system, grub, default, kernel):
    edit_script(system, 'default="${saved_entry}"', f'default="{default}"')
    if kernel == RUNNING:
        assert grub.why_default_differs() is None
    else:
        assert f"would start kernel {kernel}" in grub.why_default_differs()
        assert f"GRUB_DEFAULT='advanced>linux-{RUNNING}'" in grub.why_default_differs()


def test_the_advice_for_a_saved_default(system, grub):
    edit_block(system, "unset", "saved_entry")
    assert f"`grub-set-default 'advanced>linux-{RUNNING}'`" in grub.why_default_differs()


@pytest.mark.parametrize(
    "addition",
    [
        "if cmostest 1:2; then set default=1; fi",
        f"set default='Linux {RUNNING}'",
        "if cpuid -l; then menuentry maybe { halt }; fi; set default=0",
        "menuentry other { chainloader +1 }; set default=other",
    ],
)
def test_a_default_that_cannot_be_told_is_refused(system, grub, addition):
    edit_script(system, "set timeout=5", f"set timeout=5\n{addition}")
    assert "cannot be told" in grub.why_default_differs()


def test_arguments_typed_at_the_menu_are_noticed(system, grub):
    put(system, "/proc/cmdline", f"{CMDLINE} debug")
    assert grub.why_default_differs() is None
    put(system, "/proc/cmdline", f"{CMDLINE} mitigations=off")
    assert "no mitigation arguments, but the running kernel has `mitigations=off`" in grub.why_default_differs()


def test_a_kernel_upgraded_under_one_name_is_noticed(system, grub):
    header = b"\0" * 0x202 + b"HdrS" + b"\0" * 8 + b"\x10\0" + b"6.11.2-arch1 (builder@host) #1\0"
    put(system, f"/boot/vmlinuz-{RUNNING}", header)
    assert "would start kernel 6.11.2-arch1" in grub.why_default_differs()


@pytest.mark.parametrize(
    ("mount", "device", "reason"),
    [
        ("rw - btrfs /dev/sda2 rw", {}, "on btrfs"),
        ("rw - zfs bpool/BOOT rw", {}, "on zfs"),
        ("rw - ext4 /dev/mapper/vg-boot rw", {"dm/uuid": "LVM-x"}, "on LVM"),
        ("rw - ext4 /dev/mapper/secret rw", {"dm/uuid": "CRYPT-LUKS1-x"}, "on an encrypted volume"),
        ("rw - xfs /dev/md0p1 rw", {}, "on software RAID"),
        ("ro,relatime - ext4 /dev/sda2 rw", {}, "/boot is mounted read-only"),
        ("rw - xfs /dev/mapper/mpatha1 rw", {"dm/uuid": "part1-mpath-x"}, None),
        ("rw - ext4 /dev/sda2 rw,errors=remount-ro", {}, None),
    ],
)
def test_what_the_block_is_stored_on(system, grub, mount, device, reason):
    put(system, "/proc/self/mountinfo", f"{system.read('/proc/self/mountinfo')}\n30 21 9:0 / /boot {mount}\n")
    for name, content in device.items():
        put(system, f"/sys/dev/block/9:0/{name}", content)
    assert reason in grub.why_unusable() if reason else grub.why_unusable() is None


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (FOOTER, "", "does not read custom.cfg"),
        ("  save_env next_entry\n", "", "does not obey and then clear next_entry"),
        ("  load_env\n", "  true\n", "does not obey and then clear next_entry"),
        (FOOTER, f"{FOOTER}set default=0\n", "does not obey and then clear next_entry"),
        ("set timeout=5", "set timeout=-1", "GRUB_TIMEOUT=5"),
        ("set timeout=5", "set timeout=5; set superusers=root", "password"),
        (FOOTER, "}", "grub.cfg cannot be understood"),
        (FOOTER, "source $prefix/grub.cfg", "calls itself"),
        pytest.param(
            FOOTER, "".join(f"function f{n} {{ {f'f{n}0;' * 30} }}\n" for n in CALLS) + "f1", "too long", id="calls"
        ),
        pytest.param(FOOTER, "x=a\n" + "x=$x$x\n" * 28, "too long", id="doubling"),
        pytest.param(FOOTER, f"function f {{ {'if $root; then ' * 49} f; {'fi;' * 49} }}; f", "understood", id="depth"),
    ],
)
def test_scripts_that_are_refused(system, grub, old, new, reason):
    edit_script(system, old, new)
    assert reason in grub.why_unusable()
    with pytest.raises(AgentError, match=reason):
        grub.arm(ENTRY)


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/boot/grub/grubenv", "grub-editenv /boot/grub/grubenv create"),
        ("/usr/bin/grub-editenv", "not installed"),
        (f"/boot/vmlinuz-{RUNNING}", "no entry for the running kernel"),
    ],
)
def test_what_is_missing(system, grub, path, reason):
    system.path(path).unlink()
    assert reason in grub.why_unusable()


def test_a_one_shot_kept_elsewhere_and_a_signed_script(system, grub):
    put(system, "/boot/grub/grub.cfg.sig", "")
    assert "is signed" in grub.why_unusable()
    edit_block(system, "set", "env_block=512+1")
    assert "env_block" in grub.why_unusable()


def test_a_reboot_that_would_be_a_kexec(system, grub):
    put(system, "/etc/default/kexec", "LOAD_KEXEC=true\n")
    put(system, "/etc/init.d/kexec", "")
    assert "LOAD_KEXEC=false" in grub.why_unusable()
    system.path("/lib/systemd/system").mkdir(parents=True)
    system.path("/lib/systemd/system/kexec.service").symlink_to("/dev/null")
    assert grub.why_unusable() is None


def test_ubuntu_neither_repeats_a_failed_entry_nor_waits_after_it(system, grub):
    entry = f"""\
if [ "${{recordfail}}" = 1 ]; then set timeout=-1; fi
function gfxmode {{ if hwmatch list 3; then set vt_handoff=vt.handoff=7; fi }}
menuentry Ubuntu --unrestricted {{
  recordfail
  if true; then savedefault; fi
  gfxmode
  if [ "${{initrdfail}}" = 1 ]; then
    linux /vmlinuz-{RUNNING} ro $vt_handoff
    initrd /microcode.cpio /initrd.img-{RUNNING}
  else
    linux /vmlinuz-{RUNNING} ro $vt_handoff panic=-1
  fi
  devicetree /dtb-{RUNNING}
  initrdfail
}}
"""
    put(system, "/boot/grub/grub.cfg", HEADER + entry + FOOTER)
    assert grub.why_default_differs() is None
    grub.arm(ENTRY)
    subprocess.run(["grub-script-check", system.path(CUSTOM)], check=True)
    commands = [line.strip() for line in system.read(CUSTOM).splitlines()]
    assert not {"recordfail", "savedefault", "initrdfail"} & set(commands)
    assert {"set initrdfail=1", f"initrd /microcode.cpio /initrd.img-{RUNNING}", f"devicetree /dtb-{RUNNING}"} <= set(
        commands
    )
    assert "--unrestricted" in system.read(CUSTOM)
    edit_block(system, "set", "recordfail=1")
    assert "GRUB_RECORDFAIL_TIMEOUT" in grub.why_unusable()


def test_the_fingerprint_ignores_only_what_every_boot_changes(system, grub):
    before = grub.fingerprint()
    assert list(before) == ["/boot/grub/grub.cfg", "/boot/grub/grubenv"]
    edit_block(system, "set", "boot_success=1", "boot_indeterminate=0", "recordfail=1")
    assert grub.fingerprint() == before
    edit_block(system, "set", "saved_entry=0")
    assert grub.fingerprint() != before


def test_the_menu_on_the_efi_partition_counts_unless_it_is_a_stub(system, grub):
    system.path("/sys/firmware/efi").mkdir(parents=True)
    system.path("/usr/bin/grub-editenv").unlink()
    lend_program(system, "grub-editenv", called="grub2-editenv")
    vendor = "/boot/efi/EFI/centos"
    put(system, f"{vendor}/grub.cfg", "configfile $prefix/grub.cfg\n")
    assert "/boot/grub/grub.cfg" in grub.fingerprint()

    entry = menu_entry("CentOS", "centos", RUNNING, "ro").replace("\tlinux\t/boot", "\tlinuxefi ")
    put(system, f"{vendor}/grub.cfg", HEADER + entry + FOOTER)
    system.run("grub2-editenv", system.path(f"{vendor}/grubenv"), "create")
    grub.arm(BootEntry(RUNNING, "ro nopti"))
    assert f"linuxefi /vmlinuz-{RUNNING} ro nopti\n" in system.read(f"{vendor}/custom.cfg")
    assert "\nnext_entry=mitigauge-once\n" in system.read(f"{vendor}/grubenv")


def test_a_test_of_thousands_of_terms_is_followed(system, grub):
    edit_script(system, "set timeout=5", f"if [ {'a = b -o ' * 2000} a = a -a b ]; then set timeout=5; fi")
    assert grub.why_unusable() is None


def test_an_entry_that_takes_too_long_to_follow_is_named_as_the_cause(system, grub):
    put(system, "/boot/grub/grub.cfg", "menuentry a { x=a; " + "x=$x$x; " * 28 + "}")
    assert "too long to follow" in grub.why_default_differs()
