"""Orders kernel versions and the names of boot entries."""

from __future__ import annotations

import re
from collections.abc import Iterable

VersionKey = tuple[tuple[int, int, str], ...]

# From the lowest: these marks, with "" for the end of the text, then letters, then numbers.
_MARKS = ("~", "", "-", "^", ".")


def rpm_key(version: str) -> VersionKey:
    """Makes a key that sorts as RPM does, and therefore as Red Hat's GRUB does."""
    return _key(re.findall(r"[0-9]+|[A-Za-z]+|~", version))


def systemd_key(version: str) -> VersionKey:
    """Makes a key that sorts as systemd-boot does, for which the separators count too."""
    return _key(re.findall(r"[0-9]+|[A-Za-z]+|[~^.-]", version))


def oldest_first(kernels: Iterable[str]) -> list[str]:
    """Sorts the kernels and drops repeats. A release candidate comes before its release."""
    return sorted(set(kernels), key=lambda kernel: (rpm_key(re.sub(r"-(?=rc[0-9])", "~", kernel)), kernel))


def _key(runs: list[str]) -> VersionKey:
    return tuple(map(_rank, [*runs, ""]))


def _rank(run: str) -> tuple[int, int, str]:
    if run in _MARKS:
        return _MARKS.index(run), 0, ""
    return (len(_MARKS) + 1, int(run), "") if run.isdigit() else (len(_MARKS), 0, run)
