"""A temporary root that looks like a Debian machine booted by GRUB."""

from __future__ import annotations

import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path

from mitigauge_agent.loaders.grub_script import words_for_cmdline
from mitigauge_core.host.system import System
from mitigauge_core.state.kernel_versions import oldest_first
from tests.support.tools import need

UUID = "0b5e55ed-0000-4000-8000-00000000b007"
BOOT_ID = "11111111-2222-4333-8444-555555555555"

HEADER = """\
if [ -s $prefix/grubenv ]; then
  load_env
fi
if [ "${next_entry}" ] ; then
  set default="${next_entry}"
  set next_entry=
  save_env next_entry
  set boot_once=true
else
  set default="${saved_entry}"
fi
if [ x"${feature_menuentry_id}" = xy ]; then menuentry_id_option="--id"; fi
function savedefault {
  if [ -z "${boot_once}" ]; then saved_entry="${chosen}"; save_env saved_entry; fi
}
set timeout=5
"""
FOOTER = """\
if [ -f ${config_directory}/custom.cfg ]; then
  source ${config_directory}/custom.cfg
fi
"""


def put(system: System, path: str, content: str | bytes) -> Path:
    file = system.path(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return file


def lend_program(system: System, name: str, called: str | None = None) -> None:
    """Runs one of this machine's programs. Not a link, through which a test could overwrite the original."""
    if name == "grub-editenv":
        need("grub-editenv", "grub-script-check")  # one package has both
    real = shutil.which(name)
    assert real, f"{name} is not installed"
    put(system, f"/usr/bin/{called or name}", f'#!/bin/sh\nexec {real} "$@"\n').chmod(0o755)


def stand_in(system: System, name: str, script: str = "") -> None:
    """A program that records its arguments for `calls`, and then runs `script` with $ROOT set."""
    system.path(f"/usr/bin/{name}").unlink(missing_ok=True)
    record = f'{{ printf "%s\\0" "$@"; echo; }} >>"$ROOT/{name}.calls"'
    put(system, f"/usr/bin/{name}", f"#!/bin/sh\nROOT={shlex.quote(str(system.root))}\n{record}\n{script}\n").chmod(
        0o755
    )


def calls(system: System, name: str) -> list[list[str]]:
    log = system.path(f"/{name}.calls")
    return [line.split("\0")[:-1] for line in log.read_text().splitlines()] if log.exists() else []


def make_linux_root(root: Path, kernel: str, cmdline: str, other_kernels: Iterable[str] = ()) -> System:
    """Kernels in /boot on a plain ext4 partition, and systemd, but no boot loader."""
    system = System(root)
    put(system, "/proc/sys/kernel/osrelease", f"{kernel}\n")
    put(system, "/proc/sys/kernel/random/boot_id", f"{BOOT_ID}\n")
    put(system, "/proc/cmdline", f"{cmdline}\n")
    put(system, "/proc/self/mountinfo", "21 1 254:1 / / rw,relatime shared:1 - ext4 /dev/vda1 rw\n")
    system.path("/run/systemd/system").mkdir(parents=True, exist_ok=True)
    for version in (kernel, *other_kernels):
        put(system, f"/boot/vmlinuz-{version}", "kernel")
        put(system, f"/boot/initrd.img-{version}", "initrd")
    for name in ("grep", "sed", "rm"):
        lend_program(system, name)
    for name in ("systemctl", "sync"):
        stand_in(system, name)
    return system


def menu_entry(title: str, identifier: str, kernel: str, arguments: str) -> str:
    return f"""\
menuentry '{title}' --class os $menuentry_id_option '{identifier}' {{
\tinsmod part_msdos
\tinsmod ext2
\tsearch --no-floppy --fs-uuid --set=root {UUID}
\tlinux\t/boot/vmlinuz-{kernel} {arguments}
\tinitrd\t/boot/initrd.img-{kernel}
}}
"""


def make_grub_root(root: Path, kernel: str, cmdline: str, other_kernels: Iterable[str] = ()) -> System:
    """The default entry is the running kernel with `cmdline`, pinned by saved_entry if another kernel is newer."""
    newest_first = oldest_first([kernel, *other_kernels])[::-1]
    system = make_linux_root(root, kernel, cmdline, newest_first)
    arguments = " ".join(word for word in words_for_cmdline(cmdline) if not word.startswith("BOOT_IMAGE="))
    advanced = "".join(
        menu_entry(f"Linux {version}{title}", f"linux-{version}{suffix}", version, arguments + extra)
        for version in newest_first
        for title, suffix, extra in (("", "", ""), (" (recovery mode)", "-recovery", " single"))
    )
    simple = menu_entry("Linux", "linux", newest_first[0], arguments)
    submenu = f"submenu 'Advanced options' $menuentry_id_option 'advanced' {{\n{advanced}}}\n"
    put(system, "/boot/grub/grub.cfg", HEADER + simple + submenu + FOOTER)
    lend_program(system, "grub-editenv")
    block = system.path("/boot/grub/grubenv")
    system.run("grub-editenv", block, "create")
    if kernel != newest_first[0]:
        system.run("grub-editenv", block, "set", f"saved_entry=advanced>linux-{kernel}")
    return system
