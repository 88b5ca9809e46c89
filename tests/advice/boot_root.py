"""A temporary root in which an emitted script runs as it is. Of this machine it sees only /usr, which is read-only."""

import subprocess
from pathlib import Path

from tests.support.tools import need, program

CPUINFO = (
    "processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 60\nmodel name\t: X\nstepping\t: 4\n\n"
)
_ENTER = """
set -e
mount --rbind /usr "$1/usr"; mount -o remount,bind,ro "$1/usr"; mount --bind /dev/null "$1/dev/null"
exec "$2" "$1" /usr/bin/env -i PATH=/tools:/usr/bin "$3"
"""
# It reads its settings as Debian's grub-mkconfig does, which itself needs a disk.
_UPDATE_GRUB = """#!/bin/sh -e
[ ! -e /broken ]
. /etc/default/grub
for x in /etc/default/grub.d/*.cfg; do if [ -e "$x" ]; then . "$x"; fi; done
printf '%s|%s' "$GRUB_CMDLINE_LINUX" "$GRUB_CMDLINE_LINUX_DEFAULT" >/boot/line
"""


class BootRoot:
    def __init__(self, folder: Path, files: dict[str, str], cpuinfo: str = CPUINFO):
        need("user namespaces")
        self.folder = folder
        for name in ("usr", "boot", "tmp", "var/lib", "etc/alternatives"):
            (folder / name).mkdir(parents=True)
        for name in ("bin", "sbin", "lib", "lib64"):
            (folder / name).symlink_to(f"usr/{name}")
        (folder / "etc/alternatives/awk").symlink_to(Path(program("awk")).resolve())
        for name, text in {"/dev/null": "", "/proc/cpuinfo": cpuinfo, **files}.items():
            self.put(name, text)

    @classmethod
    def of_debian(cls, folder, defaults, files=None, **options):
        root = cls(
            folder, {"/tools/update-grub": _UPDATE_GRUB, "/etc/default/grub": defaults, **(files or {})}, **options
        )
        assert root.run("update-grub").returncode == 0
        return root

    def put(self, name, text):
        path = self.folder / name.removeprefix("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)

    def read(self, name):
        return (self.folder / name.removeprefix("/")).read_text()

    def files(self):
        found = (path for top in ("boot", "etc", "var") for path in (self.folder / top).rglob("*"))
        return {str(path): path.read_bytes() for path in found if path.is_file() and not path.is_symlink()}

    def run(self, script, shell="sh"):
        """Pipes the script into the shell."""
        entering = ["sh", "-c", _ENTER, "sh", self.folder, program("chroot"), shell]
        command = ["unshare", "--map-root-user", "--mount", *entering]
        return subprocess.run(command, input=script, capture_output=True, text=True)

    def apply(self, script, shell="sh"):
        """Runs the script, which must succeed, and says whether it reported a change."""
        ended = self.run(script, shell)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout.endswith("mitigauge: changed=yes\n")
