"""Explains in plain words each vulnerability that the kernel reports on, and gives its CVE ids."""

from dataclasses import dataclass


@dataclass(frozen=True)
class VulnerabilityNote:
    # The name of its file in sysfs.
    name: str
    title: str
    # What an attacker who runs code on the machine can do while it is not mitigated.
    risk: str
    cves: list[str]


def _explain(name: str, title: str, risk: str, numbers: str = "") -> VulnerabilityNote:
    return VulnerabilityNote(name, title, risk, [f"CVE-{number}" for number in numbers.split()])


EXPLANATIONS = [
    _explain("meltdown", "Meltdown", "Any program can read the kernel’s memory.", "2017-5754"),
    _explain(
        "spectre_v1",
        "Spectre variant 1",
        "A program can trick the kernel into reading past a bounds check, and learn what it read.",
        "2017-5753 2019-1125",
    ),
    _explain(
        "spectre_v2",
        "Spectre variant 2",
        "A program or guest can steer the indirect branches of the kernel or of another program, and read its memory.",
        "2017-5715 2022-0001 2022-0002 2022-26373 2024-2201",
    ),
    _explain(
        "spec_store_bypass",
        "Speculative Store Bypass",
        "Sandboxed code, such as a script in a JIT, can read values that its process has just overwritten.",
        "2018-3639",
    ),
    _explain(
        "l1tf",
        "L1 Terminal Fault",
        "A program or guest can read what others left in the core’s first-level cache.",
        "2018-3615 2018-3620 2018-3646",
    ),
    _explain(
        "mds",
        "Microarchitectural Data Sampling",
        "A program or guest can sample data that others move through the buffers of the same core.",
        "2018-12126 2018-12127 2018-12130 2019-11091",
    ),
    _explain(
        "tsx_async_abort",
        "TSX Asynchronous Abort",
        "A program or guest can abort a memory transaction to sample others’ data on the same core.",
        "2019-11135",
    ),
    _explain("itlb_multihit", "iTLB multihit", "A guest can hang its host.", "2018-12207"),
    _explain(
        "srbds",
        "Special Register Buffer Data Sampling",
        "A program or guest can learn the random numbers that the CPU gave to others, on any core.",
        "2020-0543",
    ),
    _explain(
        "mmio_stale_data",
        "MMIO Stale Data",
        "Code with access to a device, such as a guest that was given one, can bring others’ stale data within reach.",
        "2022-21123 2022-21125 2022-21166",
    ),
    _explain(
        "retbleed",
        "Retbleed",
        "A program or guest can steer the kernel’s return instructions, and read its memory.",
        "2022-29900 2022-29901",
    ),
    _explain(
        "gather_data_sampling",
        "Gather Data Sampling (Downfall)",
        "A program or guest can read what others held in the vector registers of the same core.",
        "2022-40982",
    ),
    _explain(
        "spec_rstack_overflow",
        "Speculative Return Stack Overflow (Inception)",
        "A program or guest can poison the prediction of returns, and read the kernel’s memory.",
        "2023-20569",
    ),
    _explain(
        "reg_file_data_sampling",
        "Register File Data Sampling",
        "A program or guest can sample what others left in the registers of an Atom core.",
        "2023-28746",
    ),
    _explain(
        "indirect_target_selection",
        "Indirect Target Selection",
        "A program or guest can steer some of the kernel’s indirect branches and returns, despite eIBRS.",
        "2024-28956",
    ),
    _explain(
        "tsa",
        "Transient Scheduler Attacks",
        "A program or guest can infer, from timing, data that others stored or cached.",
        "2024-36350 2024-36357",
    ),
    _explain(
        "vmscape",
        "VMSCAPE",
        "A guest can steer the branches of the host’s program that runs it, such as QEMU, and read its memory.",
        "2025-40300",
    ),
    _explain(
        "zenbleed",
        "Zenbleed",
        "A program or guest can read what others held in the vector registers of a Zen 2 core.",
        "2023-20593",
    ),
    _explain("old_microcode", "Old microcode", "The CPU’s microcode lacks fixes that its maker has published."),
    _explain(
        "ghostwrite",
        "GhostWrite",
        "On some RISC-V CPUs, any program can write to any physical memory.",
        "2024-44067",
    ),
]
