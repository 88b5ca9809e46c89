"""What the service and the agent agree on about a kit: a plain tar archive, whose first member is its manifest."""

from __future__ import annotations

from dataclasses import dataclass

MANIFEST_FILE = "kit.json"
# By what `uname -m` says.
PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}


@dataclass(frozen=True)
class KitOffer:
    """Known before the kit is assembled."""

    platform: str
    glibc: str
    # Name and version.
    tools: dict[str, str]
    sha256: str
    size: int


@dataclass(frozen=True)
class Program:
    """One in `bin`, and how to see that it runs."""

    name: str
    version_flag: str = "--version"
    exit_status: int = 0


@dataclass(frozen=True)
class Placeholder:
    """The folder that a file was built for, which installing replaces."""

    folder: str
    binary: bool


@dataclass(frozen=True)
class KitManifest:
    platform: str
    glibc: str
    tools: dict[str, str]
    programs: list[Program]
    # By path.
    placeholders: dict[str, Placeholder]
    # The files that it was made of, and their checksums.
    packages: dict[str, str]


def identity_of(sha256: str) -> str:
    return sha256[:12]
