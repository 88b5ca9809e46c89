"""Measures the CPU time that processes have taken, as user and system seconds."""

from __future__ import annotations

import os
import resource

from mitigauge_core.host.kernel import IS_LINUX, read_value


def of_ended_children() -> tuple[float, float]:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime, usage.ru_stime


def of_tree(root: int) -> tuple[float, float] | None:
    """Returns the time of a living process and its descendants, ended ones included. It returns None off Linux."""
    if not IS_LINUX:
        return None
    # A child that is reaped during a scan would count twice or not at all.
    tree = _scan(root)
    for _ in range(10):
        earlier, tree = tree, _scan(root)
        if earlier.keys() == tree.keys():
            break
    ticks = os.sysconf("SC_CLK_TCK")
    return sum(user for user, _ in tree.values()) / ticks, sum(system for _, system in tree.values()) / ticks


def _scan(root: int) -> dict[int, tuple[int, int]]:
    times, children = {}, dict[int, list[int]]()
    for pid in (int(entry.name) for entry in os.scandir("/proc") if entry.name.isdigit()):
        if fields := (read_value(f"/proc/{pid}/stat") or "").rpartition(") ")[2].split():
            user, system, reaped_user, reaped_system = map(int, fields[11:15])
            times[pid] = user + reaped_user, system + reaped_system
            children.setdefault(int(fields[1]), []).append(pid)
    tree = [root] if root in times else []
    for pid in tree:
        tree.extend(children.pop(pid, []))
    return {pid: times[pid] for pid in tree}
