"""The wire types that say how often a machine, a service or a workload enters the kernel."""

from dataclasses import dataclass, field
from typing import Literal, Optional


@dataclass(frozen=True)
class Rates:
    """Events in a second, over all CPUs. A field is None if it could not be counted."""

    syscalls: Optional[float] = None
    context_switches: Optional[float] = None
    page_faults: Optional[float] = None
    interrupts: Optional[float] = None
    vm_exits: Optional[float] = None
    # CPU seconds in a second: in the kernel, and in all. `busy_cpus` includes the time in guests.
    kernel_cpus: Optional[float] = None
    busy_cpus: Optional[float] = None


@dataclass(frozen=True)
class GroupRates:
    """The rates of one service or container. Those of all other processes make one group of the kind `other`."""

    name: str
    kind: Literal["service", "container", "other"]
    rates: Rates


@dataclass(frozen=True)
class RateObservation:
    """What was counted on a whole machine for some time."""

    seconds: float
    rates: Rates
    # Those that enter the kernel most come first.
    groups: list[GroupRates] = field(default_factory=list)
    # Why something was not counted, as a sentence. The key is "groups", or a field of `Rates`, alone or after
    # "groups.".
    uncounted: dict[str, str] = field(default_factory=dict)
    # The share of the time in which system calls were counted.
    sampled_share: Optional[float] = None
    # The standard error of `rates.syscalls` that comes of that, as a share of it. Too few windows leave it unknown.
    sampling_error: Optional[float] = None
