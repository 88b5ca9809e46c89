"""Reads the Boot Loader Specification's text files, which Red Hat's GRUB and systemd-boot both use."""

from __future__ import annotations

from pathlib import Path

from mitigauge_agent.loaders.files import matching, read_text
from mitigauge_core.host.system import System

# Each key has a list of values, since it may be repeated.
Fields = dict[str, list[str]]


def entry_files(system: System, folder: Path) -> list[Path]:
    return matching(system, folder, "[!.]*.conf")


def fields_of(system: System, path: Path) -> Fields:
    fields: Fields = {}
    for line in read_text(system, path).split("\n"):
        words = line.strip().split(None, 1)
        if len(words) == 2 and not words[0].startswith("#"):
            fields.setdefault(words[0], []).append(words[1])
    return fields
