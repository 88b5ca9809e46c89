"""Lists who can attack whom through each vulnerability, after Linux's hw-vuln/attack_vector_controls.rst."""

from typing import Literal

Vector = Literal["user-to-kernel", "user-to-user", "guest-to-host", "guest-to-guest", "cross-thread"]
Use = Literal["trusted", "users", "guests", "tenants"]
Vectors = frozenset[Vector]

IN_ORDER: tuple[Vector, ...] = ("user-to-kernel", "user-to-user", "guest-to-host", "guest-to-guest", "cross-thread")
USER_KERNEL, USER_USER, GUEST_HOST, GUEST_GUEST, CROSS_THREAD = (Vectors([each]) for each in IN_ORDER)
NONE, EVERY = Vectors(), Vectors(IN_ORDER)
OF_USERS, OF_GUESTS = USER_KERNEL | USER_USER, GUEST_HOST | GUEST_GUEST
_UPWARDS = USER_KERNEL | GUEST_HOST

USES: dict[Use, str] = {
    "trusted": "only trusted software",
    "users": "untrusted local users or containers",
    "guests": "untrusted guests",
    "tenants": "tenants sharing a core",
}
NEEDS: dict[Use, Vectors] = {
    "trusted": NONE,
    # Untrusted code runs on the sibling of any other thread, unless it is pinned apart, which no state shows.
    "users": OF_USERS | CROSS_THREAD,
    "guests": OF_GUESTS | CROSS_THREAD,
    "tenants": EVERY,
}

# The keys are the names in sysfs. spectre_v2_user and bhi have no file: spectre_v2's line reports them.
TABLE: dict[str, Vectors] = {
    "meltdown": USER_KERNEL,
    "spectre_v1": USER_KERNEL,
    "spectre_v2": _UPWARDS,
    "spectre_v2_user": USER_USER | GUEST_GUEST | CROSS_THREAD,
    "bhi": _UPWARDS,
    "spec_store_bypass": USER_USER,
    "l1tf": _UPWARDS | CROSS_THREAD,
    "mds": EVERY,
    "tsx_async_abort": EVERY,
    "mmio_stale_data": EVERY,
    "reg_file_data_sampling": OF_USERS | OF_GUESTS,
    "srbds": OF_USERS | OF_GUESTS,
    "gather_data_sampling": EVERY,
    "retbleed": _UPWARDS | CROSS_THREAD,
    "spec_rstack_overflow": OF_USERS | OF_GUESTS,
    "indirect_target_selection": _UPWARDS,
    "tsa": OF_USERS | OF_GUESTS,
    "vmscape": GUEST_HOST,
    # The kernel's table lacks it. It lets a guest hang its host.
    "itlb_multihit": GUEST_HOST,
}
# Between sibling threads, these end with STIBP as well as with SMT off.
CLOSED_BY_STIBP = ("spectre_v2_user", "vmscape")
# With these, only a guest can attack its sibling thread, as l1tf.rst and vmscape.rst say.
_ACROSS_THREADS_FROM_GUESTS = ("l1tf", "vmscape")


def needs(use: Use, vulnerability: str) -> Vectors:
    """Gives the vectors of one vulnerability that must be closed for this use."""
    if use == "users" and vulnerability in _ACROSS_THREADS_FROM_GUESTS:
        return OF_USERS
    return NEEDS[use]
