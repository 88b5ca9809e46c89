"""What tests need from the machine. A test says so with `@pytest.mark.needs("wrk")`, and a helper with `need("wrk")`.

A missing tool is installed from conda-forge if it is there. Otherwise the test is skipped, and the reason names the
tool. Where the variable CI is set, it fails instead.

`python -m tests.support.tools` prints the Debian packages that are missing.
"""

import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from mitigauge.base.errors import UserError
from mitigauge.embedded import conda


@dataclass(frozen=True)
class Tool:
    debian_packages: str
    conda_package: str | None = None
    # Patterns of files that show it to be installed. Without any, a program of the tool's name does.
    files: tuple[str, ...] = ()


_GEMS = "/usr/share/rubygems-integration/*/specifications"
TOOLS = {
    "ab": Tool("apache2-utils"),
    "apache2": Tool("apache2-bin"),
    "apt-get": Tool("apt"),
    "bc": Tool("bc", "bc"),
    "bison": Tool("bison", "bison"),
    "cc": Tool("gcc libc6-dev", "gcc"),
    "chromium": Tool("chromium"),
    "fio": Tool("fio", "fio"),
    "flex": Tool("flex", "flex"),
    "gimp-console": Tool("gimp"),
    "grub-editenv": Tool("grub-common"),
    "grub-script-check": Tool("grub-common"),
    "hackbench": Tool("rt-tests"),
    "linux-source": Tool(
        "linux-source libelf-dev libssl-dev",
        files=("/usr/src/linux-source-*.tar.*", "/usr/include/gelf.h", "/usr/include/openssl/ssl.h"),
    ),
    "ministat": Tool("ministat"),
    "nginx": Tool("nginx", "nginx"),
    "puma": Tool("puma"),
    "rails": Tool(
        "ruby-railties ruby-activerecord ruby-pg",
        files=(f"{_GEMS}/railties-*", f"{_GEMS}/activerecord-*", f"{_GEMS}/pg-*"),
    ),
    "redis-server": Tool("redis-server", "redis-server"),
    "sysbench": Tool("sysbench"),
    "wrk": Tool("wrk", "wrk"),
    # Only tests/system needs these.
    "buildah": Tool("buildah"),
    "busybox": Tool("busybox-static"),
    "cpio": Tool("cpio"),
    "depmod": Tool("kmod"),
    "git": Tool("git", "git"),
    "mke2fs": Tool("e2fsprogs"),
    "mmdebstrap": Tool("mmdebstrap"),
    "openssl": Tool("openssl", "openssl"),
    "qemu-efi-aarch64": Tool("qemu-efi-aarch64", files=("/usr/share/AAVMF/AAVMF_CODE.fd",)),
    "qemu-img": Tool("qemu-utils"),
    "qemu-system-aarch64": Tool("qemu-system-arm"),
    "qemu-system-x86_64": Tool("qemu-system-x86"),
    "ovmf": Tool("ovmf", files=("/usr/share/OVMF/OVMF_CODE_4M.fd",)),
    "sfdisk": Tool("fdisk"),
    "ssh": Tool("openssh-client"),
}


def need(*names):
    """Skips the calling test, or in CI fails it, unless each of these is there.

    A name is a key of TOOLS, "root" or "user namespaces".
    """
    if reasons := [reason for name in names if (reason := provide(name))]:
        refuse = pytest.fail if os.environ.get("CI") else pytest.skip
        refuse("; ".join(reasons))


@cache
def provide(name):
    """Puts the tool on PATH if it can be had. Otherwise returns the reason to give for a skipped test."""
    if name == "root":
        return None if os.geteuid() == 0 else "needs root"
    if name == "user namespaces":
        allowed = program("unshare") and subprocess.run(["unshare", "--user", "--mount", "true"]).returncode == 0
        return None if allowed else "needs the right to make a user namespace"
    if is_installed(name):
        return None
    tool = TOOLS[name]
    reason = f"needs {name} (Debian: {tool.debian_packages})"
    if tool.conda_package is None:
        return reason
    try:
        os.environ["PATH"] += f"{os.pathsep}{conda.install([tool.conda_package])}"
    except UserError as error:
        return f"{reason}. {error}"
    return None


def is_installed(name):
    if patterns := TOOLS[name].files:
        return all(any(Path("/").glob(pattern.removeprefix("/"))) for pattern in patterns)
    return program(name) is not None


def program(name):
    """Returns the program's path. It looks in /usr/sbin too, which an ordinary user's PATH leaves out."""
    return shutil.which(name) or shutil.which(name, path="/usr/sbin")


if __name__ == "__main__":
    print(*sorted({tool.debian_packages for name, tool in TOOLS.items() if not is_installed(name)}))
