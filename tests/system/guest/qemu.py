"""Boots Debian's kernel on an emulated CPU, with no disk and no network. Its timings prove plumbing only."""

import subprocess
from pathlib import Path

from tests.system.guest.debian import debian_image

# As in image/build, which says why.
_ARGUMENTS = "console=ttyS0 panic=1 norandmaps cryptomgr.notests quiet"


def boot(initramfs: Path, cpu: str, *kernel_arguments: str) -> str:
    """What the guest wrote to its second serial port before it powered off."""
    console, output = initramfs.with_suffix(".console"), initramfs.with_suffix(".output")
    try:
        subprocess.run(
            [
                *("qemu-system-x86_64", "-accel", "tcg", "-cpu", f"{cpu},check=off", "-m", "2048"),
                *("-nodefaults", "-display", "none", "-no-reboot"),
                *("-serial", f"file:{console}", "-serial", f"file:{output}"),
                *("-kernel", debian_image() / "vmlinuz", "-initrd", initramfs),
                *("-append", " ".join([_ARGUMENTS, *kernel_arguments])),
            ],
            check=True,
            timeout=600,
        )
    finally:
        if console.exists():
            print(console.read_text(errors="replace"))
    return output.read_text()
