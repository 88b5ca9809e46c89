"""Tells what a saved list of x86 CPU flags proves."""

from __future__ import annotations

# Linux prints these after pcid, so a list without either was cut off or is not x86's.
_LATE_FLAGS = ("hypervisor", "lahf_lm")


def has_flag(flags: list[str], *names: str) -> bool | None:
    """Says whether any of the names is among the flags. Gives None if none is, but the list may be incomplete."""
    if any(name in flags for name in names):
        return True
    return False if any(late in flags for late in _LATE_FLAGS) else None


def pti_by_flags(flags: list[str], *, kernel_is_recent: bool) -> bool | None:
    """Says whether PTI is on. A missing flag proves nothing on an old kernel, as early backports showed none."""
    found = has_flag(flags, "pti", "kaiser")
    return found if found or kernel_is_recent else None
