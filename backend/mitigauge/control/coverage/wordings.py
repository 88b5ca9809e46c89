"""Lists what the kernel's reports mean, after its hw-vuln documents. A wording that is not listed closes nothing.

Texts are compared by their words, since lscpu and the Phoronix Test Suite change the punctuation.
"""

import re

from mitigauge.control.coverage.vectors import GUEST_HOST, NONE, OF_GUESTS, OF_USERS, TABLE, USER_KERNEL, Vectors


def words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def _meaning(whole: list[str], partial: dict[str, Vectors] | None = None) -> dict[str, Vectors]:
    """Maps each wording to what it leaves open. Those in `whole` follow the word "Mitigation"."""
    texts = {f"Mitigation: {each}": NONE for each in whole} | (partial or {})
    return {words(text): left for text, left in texts.items()}


# The Phoronix Test Suite writes the second.
_CLEARS_BUFFERS = ["Clear CPU buffers", "Clear buffers"]
_POWER_FLUSH = ["RFI Flush", "RFI Flush, L1D private per thread"]
_EIBRS = [
    f"{head}{extra}"
    for head in ("Enhanced IBRS", "Enhanced / Automatic IBRS")
    for extra in ("", " + Retpolines", " + LFENCE")
]
# "LFENCE" and its older name "Full AMD retpoline" are left out, since later kernels call them vulnerable.
_RETPOLINES = ["Retpolines", "Full generic retpoline", "Full retpoline", "Full retpoline and IBRS (user space)"]
_IBRS = ["IBRS", "IBRS (kernel)", "IBRS (kernel and user space)", "IBP disabled"]
_SSBD = "Speculative Store Bypass disabled"
_BETWEEN_PRIVILEGES = USER_KERNEL | GUEST_HOST

# For each sysfs name, what each wording leaves open. The parts about SMT, KVM's L1D flush and spectre_v2's fields
# are read separately.
HEADS = {
    "meltdown": _meaning(["PTI", *_POWER_FLUSH]),
    "spectre_v1": _meaning(
        [
            "usercopy/swapgs barriers and __user pointer sanitization",
            "Load fences, usercopy/swapgs barriers and __user pointer sanitization",
        ]
    ),
    "spectre_v2": _meaning([*_RETPOLINES, *_IBRS, *_EIBRS]),
    "spec_store_bypass": _meaning(
        [
            *(_SSBD + whom for whom in ("", " via prctl", " via prctl and seccomp")),
            *(f"Kernel entry/exit barrier ({kind})" for kind in ("eieio", "hwsync", "fallback")),
        ]
    ),
    "l1tf": _meaning(["PTE Inversion"]),
    # FreeBSD says VERW.
    "mds": _meaning([*_CLEARS_BUFFERS, "VERW"]),
    "tsx_async_abort": _meaning([*_CLEARS_BUFFERS, "VERW", "TSX disabled"]),
    "mmio_stale_data": _meaning(_CLEARS_BUFFERS),
    "reg_file_data_sampling": _meaning(["Clear Register File"]),
    "srbds": _meaning(["Microcode", "TSX disabled"]),
    "gather_data_sampling": _meaning(["Microcode", "Microcode (locked)", "AVX disabled, no microcode"]),
    "retbleed": _meaning(["IBRS", "Enhanced IBRS", "Stuffing", "untrained return thunk", "IBPB"]),
    "spec_rstack_overflow": _meaning(
        ["Safe RET", "IBPB", "SMT disabled"],
        {
            "Mitigation: IBPB on VMEXIT only": USER_KERNEL,
            "Mitigation: Reduced Speculation": USER_KERNEL,
            "Vulnerable: Microcode, no safe RET": _BETWEEN_PRIVILEGES,
            # The same state, as Linux 5.10 and 6.1 word it.
            "Mitigation: microcode": _BETWEEN_PRIVILEGES,
        },
    ),
    "indirect_target_selection": _meaning(
        ["Aligned branch/return thunks", "Retpolines, Stuffing RSB"],
        {"Mitigation: Vulnerable, KVM: Not affected": USER_KERNEL},
    ),
    "tsa": _meaning(
        _CLEARS_BUFFERS,
        {
            "Mitigation: Clear CPU buffers: user/kernel boundary": OF_GUESTS,
            "Mitigation: Clear CPU buffers: VM": OF_USERS,
        },
    ),
    "vmscape": _meaning(["IBPB before exit to userspace", "IBPB on VMEXIT"]),
    "itlb_multihit": {
        words(f"KVM: Mitigation: {each}"): NONE for each in ("Split huge pages", "VMX disabled", "VMX unsupported")
    },
}

_POWER_BRANCHES = [
    f"{head}{speed}{links}"
    for head in ("Software count cache flush", "Branch predictor state flush", "Indirect branch cache disabled")
    for speed in ("", " (hardware accelerated)")
    for links in ("", ", Software link stack flush", ", Software link stack flush (hardware accelerated)")
]
_ARM_BRANCHES = ["CSV2, BHB", "Branch predictor hardening", "Branch predictor hardening, BHB"]
# On x86, pointer sanitization alone is what later kernels call "Vulnerable: … no swapgs barriers".
_POINTERS = ["__user pointer sanitization", "__user pointer sanitization, ori31 speculation barrier enabled"]
# The same for arm64, POWER and s390. Their reports have no fields, so spectre_v2's text speaks of processes too.
HEADS_OFF_X86 = HEADS | {
    "spectre_v1": _meaning(_POINTERS),
    "spectre_v2": _meaning(
        [*_ARM_BRANCHES, *_POWER_BRANCHES, "etokens", "limited branch prediction"],
        {
            "Mitigation: CSV2, but not BHB": _BETWEEN_PRIVILEGES,
            "Mitigation: Branch predictor hardening, but not BHB": _BETWEEN_PRIVILEGES,
            "Mitigation: Indirect branch serialisation (kernel only)": TABLE["spectre_v2_user"],
            "Mitigation: execute trampolines": TABLE["spectre_v2_user"],
        },
    ),
    "l1tf": _meaning(_POWER_FLUSH),
}

# The values of spectre_v2's fields, in words.
IBPB_RUNS = ("conditional", "always on")
STIBP_FOR_ALL = ("forced", "always on")
PBRSB_CLOSED = ("sw sequence", "not affected")
BHI = {
    **dict.fromkeys(("not affected", "bhi_dis_s", "retpoline", "sw loop kvm sw loop"), NONE),
    # Kernels of April 2024 wrote the first, and later ones write the second for the same state.
    **dict.fromkeys(("syscall hardening kvm sw loop", "vulnerable kvm sw loop"), USER_KERNEL),
}
# What follows "VMX" in l1tf's report when a guest finds nothing in the L1 cache on entry.
L1D_FLUSHED = ("conditional cache flushes", "cache flushes", "flush not necessary")
