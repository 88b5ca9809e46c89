"""Follows the services and containers through an observation, and splits the machine's rates between them."""

from __future__ import annotations

import resource
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from mitigauge_agent.observing.cgroups import Group, Hierarchies
from mitigauge_agent.observing.tally import Tally
from mitigauge_agent.observing.totals import Counts, growth
from mitigauge_core.rates import GroupRates, Rates

MOST_GROUPS = 32
# Each group takes a descriptor for each CPU and kind of event, and opening them all takes time.
_MOST_DESCRIPTORS, _SPARE_DESCRIPTORS = 8192, 256
_ENTRIES = ("syscalls", "context_switches", "page_faults", "vm_exits")


class Census:
    """Adds up the CPU time of groups that come and go, and knows which were busiest of late."""

    def __init__(self, hierarchies: Hierarchies) -> None:
        self._hierarchies = hierarchies
        self._last = self._read()
        self._recent: dict[Group, Counts] = {}
        self.forget_seconds()

    def forget_seconds(self) -> None:
        self.cpu_seconds: dict[Group, Counts] = defaultdict(dict)

    def update(self) -> None:
        """Reads every group again. What one did between the last update and its end is lost."""
        now, self._recent = self._read(), {}
        for group, seconds in now.items():
            # A group that is new, or was made again by a restart, counts from 0.
            self._recent[group] = {**seconds, **growth(self._last.get(group, {}), seconds)}
            so_far = self.cpu_seconds[group]
            so_far.update({name: so_far.get(name, 0) + each for name, each in self._recent[group].items()})
        self._last = now

    def busiest(self, most: int) -> dict[str, Path]:
        """Returns the folders of the groups that a window is to count, by their paths."""
        ranked = sorted(self._recent, key=lambda group: -self._recent[group].get("busy_cpus", 0))
        folders = [(group.path, self._hierarchies.folder_for_counters(group)) for group in ranked]
        return dict([(path, folder) for path, folder in folders if folder][:most])

    def _read(self) -> dict[Group, Counts]:
        return {group: self._hierarchies.cpu_seconds(group) for group in self._hierarchies.groups()}


@contextmanager
def room_for_groups(cpus: int) -> Iterator[int]:
    """Raises this process's limit of open files for a while, and yields how many groups a window may then count."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _MOST_DESCRIPTORS + _SPARE_DESCRIPTORS
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if 0 <= soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    try:
        # The whole machine takes as many as one group.
        yield min(max((allowed - _SPARE_DESCRIPTORS) // (len(_ENTRIES) * max(cpus, 1)) - 1, 0), MOST_GROUPS)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def split(machine: Counts, cpu_seconds: Mapping[Group, Counts], seconds: float, tally: Tally) -> list[GroupRates]:
    """Returns the groups that did anything, with those first that enter the kernel most, and then all the rest."""
    rates: dict[Group, Counts] = {}
    for group, used in cpu_seconds.items():
        counted = {**{name: each / seconds for name, each in used.items()}, **tally.rates(group.path)}
        # A window may meet a group's burst, but no group does more than the machine.
        rates[group] = {name: min(rate, machine.get(name, rate)) for name, rate in counted.items()}
    listed = sorted((group for group in rates if any(rates[group].values())), key=lambda group: _rank(rates[group]))
    listed = listed[:MOST_GROUPS]
    if not listed:
        return []
    rest = {
        name: max(rate - sum(rates[group].get(name, 0) for group in listed), 0)
        for name, rate in machine.items()
        if any(name in rates[group] for group in listed)
    }
    named = [GroupRates(group.name, group.kind, Rates(**rates[group])) for group in listed]
    return [*named, GroupRates("other", "other", Rates(**rest))]


def _rank(rates: Counts) -> tuple[float, ...]:
    return -sum(rates.get(name, 0) for name in _ENTRIES), -rates.get("kernel_cpus", 0), -rates.get("busy_cpus", 0)
