import shutil
import struct

import pytest

from mitigauge_agent.loaders.base import BootEntry
from mitigauge_agent.loaders.registry import present_loaders
from mitigauge_agent.loaders.systemd_boot import SystemdBoot
from mitigauge_core.errors import AgentError
from tests.support.grub_root import calls, lend_program, make_grub_root, put, stand_in

OLD, RUNNING = "6.1.0-9-amd64", "6.1.0-18-amd64"
ENTRY = BootEntry(RUNNING, 'ro a="b c" $d pti=off mitigauge.boot=1f')
OURS, SETTINGS = "/efi/loader/entries/mitigauge-once.conf", "/efi/loader/loader.conf"
VARIABLE = "/sys/firmware/efi/efivars/{}-4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"
SECURE_BOOT = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
MOUNTS = """\
1 1 8:2 / / rw - ext4 /dev/sda2 rw
2 1 8:1 / /efi rw - vfat /dev/sda1 rw
3 1 0:9 / /sys/firmware/efi/efivars rw - efivarfs efivarfs rw
"""
BOOTCTL = rf"""PATH=/usr/bin:/bin
variable="$ROOT{VARIABLE.format("LoaderEntryOneShot")}"
rm -f "$variable"
[ -z "$2" ] || {{ printf '\7\0\0\0'; printf '%s\0' "$2" | iconv -t UTF-16LE; }} >"$variable"
"""


def set_variable(system, name, value):
    put(system, VARIABLE.format(name), b"\7\0\0\0" + f"{value}\0".encode("utf-16-le"))


def add_entry(system, version, extra="sort-key debian\n", partition="/efi", counter=""):
    put(system, f"{partition}/feed/{version}/linux", "kernel")
    return put(
        system,
        f"{partition}/loader/entries/feed-{version}{counter}.conf",
        f"# A comment\nversion {version}\n{extra}options ro\noptions quiet\nlinux /feed/{version}/linux\n"
        f"initrd /microcode.img\ninitrd /feed/{version}/initrd\n",
    )


def unified_image(**sections):
    start = 0x40 + 24 + 40 * len(sections)
    table, contents = b"", b""
    for name, text in sections.items():
        table += struct.pack("<8s4I16x", f".{name}".encode(), len(text), 0, len(text), start + len(contents))
        contents += text.encode()
    return struct.pack("<2s58xI4s2xH16x", b"MZ", 0x40, b"PE", len(sections)) + table + contents


@pytest.fixture
def system(root):
    """GRUB's files are still there, as after a change of loader."""
    system = make_grub_root(root, RUNNING, "initrd=\\feed\\initrd ro quiet")
    put(system, "/proc/self/mountinfo", MOUNTS)
    put(system, "/efi/EFI/systemd/systemd-bootx64.efi", "")
    put(system, SETTINGS, f"default feed-{RUNNING}.conf\n")
    set_variable(system, "LoaderInfo", "systemd-boot 252.39-1")
    for version in (OLD, RUNNING):
        add_entry(system, version)
    for name in ("tr", "od", "rmdir"):
        lend_program(system, name)
    stand_in(system, "bootctl", BOOTCTL)
    return system


@pytest.fixture
def loader(system):
    return SystemdBoot(system)


def test_a_usual_machine_is_accepted(system, loader):
    assert [loader.name for loader in present_loaders(system)] == ["systemd-boot"]
    assert (loader.why_unusable(), loader.why_default_differs(), loader.kernels()) == (None, None, [OLD, RUNNING])


@pytest.mark.parametrize("booted", [False, True])
def test_arming_and_disarming(system, loader, disarm, boot_files, booted):
    before, fingerprint, memo = boot_files(), loader.fingerprint(), loader.memo()
    loader.arm(BootEntry(OLD, ENTRY.arguments))
    assert system.read(OURS).splitlines()[1:] == [
        f"linux /feed/{OLD}/linux",
        "initrd /microcode.img",
        f"initrd /feed/{OLD}/initrd",
        f"options {ENTRY.arguments}",
    ]
    if booted:
        system.path(VARIABLE.format("LoaderEntryOneShot")).unlink()
        put(system, "/proc/cmdline", ENTRY.arguments)
    assert (loader.is_armed(), loader.why_unusable(), loader.why_default_differs()) == (not booted, None, None)
    assert loader.fingerprint() != fingerprint
    put(system, "/efi/loader/entries/.mitigauge-once.conf.draft", "tit")
    for _ in range(2):
        disarm(loader, memo)
        assert (boot_files(), loader.fingerprint()) == (before, fingerprint)


def test_outer_quotes_reach_the_kernel(system, loader):
    loader.arm(BootEntry(RUNNING, '"a=b c" d="e"'))
    assert system.read(OURS).endswith('options ""a=b c" d="e""')


def test_our_entry_goes_beside_its_kernel(system, loader, disarm, boot_files):
    put(system, "/proc/self/mountinfo", f"{MOUNTS}4 1 8:3 / /boot rw - vfat /dev/sda3 rw\n")
    add_entry(system, "6.0", partition="/boot")
    before, memo = boot_files(), loader.memo()
    loader.arm(ENTRY)
    loader.arm(BootEntry("6.0", "ro"))
    assert system.path("/boot/loader/entries/mitigauge-once.conf").exists()
    assert not system.path(OURS).exists()
    disarm(loader, memo)
    assert boot_files() == before


def test_somebody_elses_one_shot_is_neither_replaced_nor_cancelled(system, loader, disarm):
    set_variable(system, "LoaderEntryOneShot", "auto-windows")
    with pytest.raises(AgentError, match="auto-windows"):
        loader.arm(ENTRY)
    disarm(loader, {})
    assert calls(system, "bootctl") == []


@pytest.mark.parametrize(
    ("setting", "variables", "kernel"),
    [
        ("", {}, RUNNING),
        ("default feed-*", {}, RUNNING),
        ("default gone.conf", {}, RUNNING),
        ("default *-9-*", {}, OLD),
        (f'default "FEED-{OLD}.conf"', {}, OLD),
        ("default @saved", {"LoaderEntryLastBooted": f"feed-{OLD}.conf"}, OLD),
        ("default feed-*", {"LoaderEntryDefault": f"feed-{OLD}.conf"}, OLD),
        ("default *-9-*", {"LoaderEntryDefault": "gone.conf"}, OLD),
    ],
)
def test_the_default_is_found(system, loader, setting, variables, kernel):
    put(system, SETTINGS, setting)
    for name, value in variables.items():
        set_variable(system, name, value)
    if kernel == RUNNING:
        assert loader.why_default_differs() is None
    else:
        assert f"would start kernel {OLD}" in loader.why_default_differs()
        assert f"`bootctl set-default feed-{RUNNING}.conf`" in loader.why_default_differs()


def test_a_default_that_is_no_linux_or_has_other_arguments(system, loader):
    add_entry(system, RUNNING, "options nosmt\n")
    assert "entry has `nosmt`" in loader.why_default_differs()
    put(system, SETTINGS, "default auto-windows")
    assert "cannot be told" in loader.why_default_differs()


@pytest.mark.parametrize("setting", ["", "default *.conf", "default gone.conf", "default @saved"])
@pytest.mark.parametrize("weakness", ["no sort-key", "old loader", "counted"])
def test_with_no_fixed_default_ours_must_be_sure_to_sort_last(system, loader, setting, weakness):
    put(system, SETTINGS, setting)
    assert loader.why_unusable() is None
    if weakness == "old loader":
        set_variable(system, "LoaderInfo", "systemd-boot 249")
    else:
        shutil.rmtree(system.path("/efi/loader/entries"))
        add_entry(system, RUNNING, **({"counter": "+2-1"} if weakness == "counted" else {"extra": ""}))
    assert "no fixed default" in loader.why_unusable()
    set_variable(system, "LoaderEntryDefault", "feed-*")
    assert loader.why_unusable() is None


def test_blessing_an_entry_does_not_change_the_fingerprint(system, loader):
    counted = add_entry(system, "6.0", counter="+2-1")
    before = loader.fingerprint()
    counted.rename(counted.with_name("feed-6.0.conf"))
    assert loader.fingerprint() == before


def test_unified_images(system, loader, disarm, boot_files):
    shutil.rmtree(system.path("/efi/loader"))
    image = unified_image(osrel='ID="arch"\n', cmdline="ro quiet\0", uname=RUNNING, linux="kernel")
    put(system, "/efi/EFI/Linux/arch.efi", image)
    before, memo = boot_files(), loader.memo()
    assert loader.why_default_differs() is None
    loader.arm(ENTRY)
    assert "\nefi /EFI/Linux/arch.efi\n" in system.read(OURS)
    disarm(loader, memo)
    assert boot_files() == before

    put(system, SECURE_BOOT, b"\6\0\0\0\1")
    assert "ignores any arguments" in loader.why_unusable()
    assert loader.kernels() == []
    put(system, "/efi/EFI/Linux/arch.efi", unified_image(osrel="ID=arch", uname=RUNNING, linux="kernel"))
    assert loader.why_unusable() is None


@pytest.mark.parametrize(
    ("path", "content", "reason"),
    [
        ("/proc/self/mountinfo", MOUNTS.replace("efivars rw", "efivars ro"), "EFI variables cannot be written"),
        ("/proc/self/mountinfo", MOUNTS.replace("/efi rw", "/efi ro"), "/efi is mounted read-only"),
        ("/proc/self/mountinfo", MOUNTS.replace("/efi rw", "/mnt rw"), "EFI partition is not mounted"),
        (SETTINGS, "timeout menu-force", "wait at its menu"),
        (VARIABLE.format("LoaderInfo"), b"\6\0\0\0" + "systemd-boot 239".encode("utf-16-le"), "older than"),
        ("/proc/sys/kernel/osrelease", "5.0", "no entry for kernel 5.0"),
    ],
)
def test_refusals(system, loader, path, content, reason):
    put(system, path, content)
    assert reason in loader.why_unusable()


def test_the_firmware_is_told_to_come_back_to_the_loader(system, loader, disarm, boot_files):
    put(system, SECURE_BOOT.replace("SecureBoot", "BootCurrent"), b"\6\0\0\0\3\0")
    boot_next, before, memo = SECURE_BOOT.replace("SecureBoot", "BootNext"), boot_files(), loader.memo()
    loader.arm(ENTRY)
    assert (system.path(boot_next).read_bytes(), loader.why_unusable()) == (b"\7\0\0\0\3\0", None)
    disarm(loader, memo)
    assert boot_files() == before
    loader.arm(ENTRY)
    put(system, boot_next, b"\7\0\0\0\x0b\0")
    disarm(loader, memo)
    assert "chosen the next boot (Boot000B)" in loader.why_unusable()
