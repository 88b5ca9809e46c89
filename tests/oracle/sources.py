"""Fetches the kernels' sources and configurations from Debian. They stay in the cache, and none of it is committed."""

import lzma
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from mitigauge.base.locations import cache_dir

_SECURITY, _UNSTABLE = "debian-security bookworm-security", "debian unstable"
# Each kernel's suite and series. Unstable's series is whichever its package linux-source depends on.
KERNELS = {"6.1": (_SECURITY, "6.1"), "6.12": (_SECURITY, "6.12"), "newest": (_UNSTABLE, None)}
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_ARCHITECTURES = ("amd64", "arm64")
_NEEDED = (
    "kernel/cpu.c",
    "include/linux/cpu*.h",
    "arch/x86/include/asm/*",
    "arch/x86/kernel/cpu/*.[ch]",
    "arch/x86/mm/pti.c",
    "arch/arm64/include/asm/*",
    "arch/arm64/kernel/*.c",
)


@dataclass(frozen=True)
class Source:
    version: str
    folder: Path

    def read(self, path):
        return (self.folder / path).read_text()

    def options(self, architecture):
        """What Debian's build has switched on, as `y`, `m` or a number."""
        packed = (self.folder / f"config.{architecture}_none_{architecture}.xz").read_bytes()
        return dict(re.findall(r"^(CONFIG_\w+)=(y|m|[0-9]+)$", lzma.decompress(packed).decode(), re.MULTILINE))


def fetch(kernel):
    suite, series = KERNELS[kernel]
    apt = _Apt(suite)
    series = series or re.search(r"Depends: linux-source-(\S+)", apt.run("apt-cache", "depends", "linux-source"))[1]
    package = f"linux-source-{series}"
    version = re.search(r"Candidate: (\S+)", apt.run("apt-cache", "policy", package))[1]
    folder = apt.folder.parent / version
    if not folder.exists():
        draft = apt.folder.parent / "draft"
        subprocess.run(["rm", "-rf", draft], check=True)
        draft.mkdir()
        patterns = " ".join(f"'{package}/{each}'" for each in _NEEDED)
        apt.unpack(package, f"-O '*.tar.xz' | tar -xJ -C '{draft}' --strip-components=1 --wildcards {patterns}")
        for architecture in _ARCHITECTURES:
            apt.unpack(f"linux-config-{series}:{architecture}", f"-C '{draft}' --strip-components=4 '*/config.*'")
        draft.rename(folder)
    return Source(version, folder)


def _mirror():
    """Returns the place that holds this machine's own Debian mirror, and Debian's security archive beside it."""
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", "Identifier: Packages"]
    return subprocess.check_output(query, text=True).split()[0].rstrip("/").rpartition("/")[0]


class _Apt:
    """Has lists and sources of its own, so that this machine's configuration is not touched."""

    def __init__(self, suite):
        self.folder = cache_dir() / "kernel-sources" / suite.split()[1]
        for name in ("lists/partial", "none"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        options = f"signed-by={_KEYRING} arch={','.join(_ARCHITECTURES)} target=Packages"
        (self.folder / "sources.list").write_text(f"deb [{options}] {_mirror()}/{suite} main\n")
        self.run("apt-get", "update")

    def run(self, program, *arguments):
        options = {
            "Dir::Etc::SourceList": self.folder / "sources.list",
            "Dir::Etc::SourceParts": self.folder / "none",
            "Dir::State::Lists": self.folder / "lists",
            "Dir::State::status": "/dev/null",
            "Dir::Cache": self.folder,
            "APT::Architectures": ",".join(_ARCHITECTURES),
        }
        command = [program, *(f"-o{name}={value}" for name, value in options.items()), *arguments]
        return subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.PIPE, text=True).stdout

    def unpack(self, package, for_tar):
        self.run("apt-get", "download", package)
        script = f"trap 'rm *.deb' EXIT; dpkg-deb --fsys-tarfile *.deb | tar -x --wildcards {for_tar}"
        subprocess.run(["bash", "-o", "pipefail", "-c", script], cwd=self.folder, check=True)
