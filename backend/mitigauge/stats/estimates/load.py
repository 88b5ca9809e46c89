"""Describes a load by how it enters the kernel, in figures that do not depend on how busy its machine is."""

from dataclasses import dataclass

from mitigauge_core.rates import Rates


@dataclass(frozen=True)
class Load:
    # Entries into the kernel in a second of busy CPU time.
    entries: float
    # These three are for each entry.
    switches: float
    faults: float
    exits: float
    # The part of the busy time that is spent in the kernel.
    kernel_share: float


def entries_per_second(rates: Rates) -> float:
    """Adds up the ways into the kernel that were counted. A context switch happens inside it, so it is none."""
    return sum(filter(None, (rates.syscalls, rates.page_faults, rates.interrupts, rates.vm_exits)))


def load_of(rates: Rates) -> Load | None:
    """Gives None if something that it needs was not counted. A machine that runs no guests need not count exits."""
    entries = entries_per_second(rates)
    if not entries or not rates.busy_cpus or rates.syscalls is None or rates.interrupts is None:
        return None
    if rates.context_switches is None or rates.page_faults is None or rates.kernel_cpus is None:
        return None
    return Load(
        entries / rates.busy_cpus,
        rates.context_switches / entries,
        rates.page_faults / entries,
        (rates.vm_exits or 0) / entries,
        min(rates.kernel_cpus / rates.busy_cpus, 1),
    )
