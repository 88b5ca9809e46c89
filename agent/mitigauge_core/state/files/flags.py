"""What a saved list of x86 CPU flags proves."""

from __future__ import annotations

# Linux prints these after pcid, so a list without either was cut off or is not x86's.
_LATE_FLAGS = ("hypervisor", "lahf_lm")


def has_flag(flags: list[str], *names: str) -> bool | None:
    if any(name in flags for name in names):
        return True
    return False if any(late in flags for late in _LATE_FLAGS) else None


def pti_by_flags(flags: list[str], *, kernel_is_recent: bool) -> bool | None:
    """Early backports ran PTI with no flag to show for it."""
    found = has_flag(flags, "pti", "kaiser")
    return found if found or kernel_is_recent else None
