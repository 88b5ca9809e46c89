"""Handles the attack-vector forms of `mitigations=` on x86, which say what a machine need not be protected from."""

from __future__ import annotations

from itertools import combinations

VECTORS = ("no_user_kernel", "no_user_user", "no_guest_host", "no_guest_guest", "no_cross_thread")
_SETS = [",".join(some) for count in range(1, len(VECTORS) + 1) for some in combinations(VECTORS, count)]
FORMS = tuple(f"auto,{each}" for each in _SETS)
# no_cross_thread would undo nosmt.
FORMS_WITHOUT_SMT = tuple(f"auto,nosmt,{each}" for each in _SETS if "no_cross_thread" not in each)


def vectors_in(value: str) -> list[str]:
    return [word for word in value.split(",") if word in VECTORS]


def in_order(value: str) -> str:
    """Returns the allow-list's spelling of a form whose vectors were typed in another order, or without `auto`."""
    words = value.split(",")
    if not vectors_in(value):
        return value
    others = [word for word in words if word and word not in VECTORS] or ["auto"]
    return ",".join([*others, *(each for each in VECTORS if each in words)])


def implied_arguments(value: str) -> dict[str, str]:
    """Returns the single arguments that do what this form does.

    A mitigation stays on while any of its vectors is guarded.
    """
    # Each is True if that vector is still guarded.
    kernel, users, host, guests, threads = (each not in vectors_in(value) for each in VECTORS)
    implied: dict[str, str] = {}
    if not kernel:
        implied.update(pti="off", nospectre_v1="", spectre_bhi="vmexit")
    if not host:
        implied.update(spectre_bhi="off", vmscape="off")
    if not users:
        implied.update(spec_store_bypass_disable="off")
    if not (kernel or host):
        implied.update(spectre_v2="off", retbleed="off", l1tf="off", indirect_target_selection="off")
    if not (users or guests):
        implied.update(spectre_v2_user="off")
    if not (kernel or users):
        implied.update(tsa="vm")
    if not (host or guests):
        implied.update(tsa="user")
    if not (kernel or users or host or guests):
        everywhere = ("mds", "tsx_async_abort", "mmio_stale_data", "reg_file_data_sampling", "srbds", "tsa")
        implied.update(dict.fromkeys((*everywhere, *(() if threads else ("gather_data_sampling",))), "off"))
    return implied
