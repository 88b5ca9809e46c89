"""Reads the totals that the kernel keeps anyway, so that counting them costs a workload nothing."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass

from mitigauge_core.host.system import THIS_MACHINE, System

# Events or CPU seconds, by the name of a field of `Rates`. What could not be counted is left out.
Counts = dict[str, float]

_FREEBSD_COUNTS = {
    "vm.stats.sys.v_syscall": "syscalls",
    "vm.stats.sys.v_swtch": "context_switches",
    "vm.stats.sys.v_intr": "interrupts",
    "vm.stats.vm.v_vm_faults": "page_faults",
}


@dataclass(frozen=True)
class Totals:
    """What the whole machine has done since it booted."""

    counts: Counts
    # The seconds for which each online CPU has been busy. It is empty off Linux.
    busy_by_cpu: dict[int, float]


def read_totals(system: System = THIS_MACHINE) -> Totals:
    totals = _of_freebsd(system) if system.is_freebsd else _of_linux(system)
    # No kernel has done none of these since it booted. A sandbox that does not count them shows 0.
    return Totals({name: count for name, count in totals.counts.items() if count}, totals.busy_by_cpu)


def growth(before: Mapping[str, float], after: Mapping[str, float]) -> Counts:
    """Returns how much each count has grown. One that is missing on a side, or has gone back, is left out."""
    return {name: after[name] - before[name] for name in before if name in after and after[name] >= before[name]}


def numbers_by_name(text: str | None) -> dict[str, list[int]]:
    """Parses lines of a name and whole numbers, as in /proc/stat. It keeps the first eight numbers of each."""
    rows = (line.split(None, 9)[:9] for line in (text or "").splitlines())
    return {row[0]: list(map(int, row[1:])) for row in rows if len(row) > 1 and all(map(str.isdecimal, row[1:]))}


def _of_linux(system: System) -> Totals:
    stat = numbers_by_name(system.read("/proc/stat"))
    counts: Counts = {
        name: stat[key][0] for key, name in (("ctxt", "context_switches"), ("intr", "interrupts")) if key in stat
    }
    if faults := re.search(r"^pgfault (\d+)$", system.read("/proc/vmstat") or "", re.MULTILINE):
        counts["page_faults"] = int(faults[1])
    busy_by_cpu, hertz = {}, os.sysconf("SC_CLK_TCK")
    for name, ticks in stat.items():
        if re.fullmatch(r"cpu\d*", name) and len(ticks) >= 7:
            user, nice, kernel, _idle, _waiting, interrupts, soft_interrupts = ticks[:7]
            kernel += interrupts + soft_interrupts
            busy = (user + nice + kernel) / hertz  # the user's time includes the guests'
            if name == "cpu":
                counts.update(kernel_cpus=kernel / hertz, busy_cpus=busy)
            else:
                busy_by_cpu[int(name[3:])] = busy
    return Totals(counts, busy_by_cpu)


def _of_freebsd(system: System) -> Totals:
    text = system.ask("sysctl", "-i", *_FREEBSD_COUNTS, "kern.cp_time", "kern.clockrate") or ""
    values = numbers_by_name(text.replace(":", ""))
    counts: Counts = {name: values[key][0] for key, name in _FREEBSD_COUNTS.items() if key in values}
    hertz, ticks = re.search(r"stathz = ([1-9]\d*)", text), values.get("kern.cp_time", [])
    if hertz and len(ticks) == 5:
        user, nice, kernel, interrupts, _idle = (each / int(hertz[1]) for each in ticks)
        counts.update(kernel_cpus=kernel + interrupts, busy_cpus=user + nice + kernel + interrupts)
    return Totals(counts, {})
