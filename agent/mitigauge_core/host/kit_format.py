"""Defines a kit's format for the service and the agent: a plain tar archive, whose first member is its manifest."""

from __future__ import annotations

from dataclasses import dataclass

MANIFEST_FILE = "kit.json"
# Maps what `uname -m` prints to conda's name for the platform.
PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}


@dataclass(frozen=True)
class KitOffer:
    """Describes a kit that the service can send. All of this is known before the kit is assembled."""

    platform: str
    glibc: str
    # Each tool's version, by its name.
    tools: dict[str, str]
    sha256: str
    size: int


@dataclass(frozen=True)
class Program:
    """Names a program in the kit's `bin`, and says how to check that it runs."""

    name: str
    version_flag: str = "--version"
    exit_status: int = 0


@dataclass(frozen=True)
class Placeholder:
    """Names the folder that a file was built for. Installing replaces it with the kit's real folder."""

    folder: str
    binary: bool


@dataclass(frozen=True)
class KitManifest:
    platform: str
    glibc: str
    tools: dict[str, str]
    programs: list[Program]
    # Each file's placeholder, by the file's path.
    placeholders: dict[str, Placeholder]
    # The files that it was made of, and their checksums.
    packages: dict[str, str]


def identity_of(sha256: str) -> str:
    return sha256[:12]
