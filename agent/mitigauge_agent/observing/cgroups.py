"""Finds the services and containers among the cgroups, in a layout of version 1, version 2 or both."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from mitigauge_agent.observing.totals import Counts, numbers_by_name
from mitigauge_core.host.kernel import read_value
from mitigauge_core.host.system import THIS_MACHINE, System

_ID = r"(?P<id>[0-9a-f]{12})[0-9a-f]{52}"
# What the end of a container's path looks like, and the container's name. The first that fits wins.
_CONTAINERS = [
    (re.compile(f"{pattern}$"), name)
    for pattern, name in (
        (rf"kubepods.*[/:](?:(?:cri-containerd|crio|docker)-)?{_ID}(?:\.scope)?", "kubernetes {id}"),
        (rf"/docker[-/]{_ID}(?:\.scope)?", "docker {id}"),
        (rf"/libpod-{_ID}(?:\.scope)?", "podman {id}"),
        (rf"/(?:(?:cri-containerd|nerdctl)-)?{_ID}(?:\.scope)?", "containerd {id}"),
        (r"^/(?:lxc\.payload\.|lxc/)(?P<id>[^/]+)", "lxc {id}"),
        (r"^/machine\.slice/machine-(?P<id>[^/]+)\.scope", "machine {id}"),
        (r"^/qemu\.slice/(?P<id>\d+)\.scope", "machine {id}"),
    )
]
_DEEPEST = 8
_LONGEST_NAME = 200


class Group(NamedTuple):
    # Its place below the root of every hierarchy that has it.
    path: str
    name: str
    kind: Literal["service", "container"]


class Hierarchies(NamedTuple):
    """Where the cgroups are mounted."""

    unified: Path | None = None
    # These two are of version 1.
    cpuacct: Path | None = None
    perf_event: Path | None = None

    def groups(self) -> list[Group]:
        """Lists the services and containers. Whatever lies inside one belongs to it, and is not listed."""
        return sorted({group for root in self if root for group in _groups_below(root, "")})

    def cpu_seconds(self, group: Group) -> Counts:
        """Returns a group's CPU time since it was made, or nothing if the kernel does not keep it."""
        if self.unified:
            stat = numbers_by_name(read_value(f"{self.unified}{group.path}/cpu.stat"))
            if {"usage_usec", "system_usec"} <= stat.keys():
                return {"busy_cpus": stat["usage_usec"][0] / 1e6, "kernel_cpus": stat["system_usec"][0] / 1e6}
        if self.cpuacct:
            stat = numbers_by_name(read_value(f"{self.cpuacct}{group.path}/cpuacct.stat"))
            if {"user", "system"} <= stat.keys():
                user, kernel = (stat[name][0] / os.sysconf("SC_CLK_TCK") for name in ("user", "system"))
                return {"busy_cpus": user + kernel, "kernel_cpus": kernel}
        return {}

    def folder_for_counters(self, group: Group) -> Path | None:
        """Returns the folder by which perf_event_open knows the group, if it does."""
        root = self.perf_event or self.unified
        return folder if root and (folder := root / group.path[1:]).is_dir() else None


def find_hierarchies(system: System = THIS_MACHINE) -> Hierarchies:
    found: dict[str, Path] = {}
    for line in (system.read("/proc/self/mounts") or "").splitlines():
        if len(words := line.split()) >= 4 and words[2] in ("cgroup", "cgroup2"):
            for name in ["unified"] if words[2] == "cgroup2" else words[3].split(","):
                found.setdefault(name, system.path(words[1]))
    return Hierarchies(*map(found.get, Hierarchies._fields))


def group_at(path: str) -> Group | None:
    """Returns the service or container that a cgroup's path names, if it names one."""
    for pattern, name in _CONTAINERS:
        if match := pattern.search(path):
            return Group(path, _readable(name.format(id=match["id"])), "container")
    unit = path.rpartition("/")[2]
    # A user's manager only holds other units, such as rootless containers.
    if unit.endswith(".service") and not unit.startswith("user@"):
        user = re.search(r"/user@(\d+)\.service/", path)
        return Group(path, _readable(unit + (f" of user {user[1]}" if user else "")), "service")
    return None


def _groups_below(root: Path, path: str) -> Iterator[Group]:
    names = []
    with contextlib.suppress(OSError), os.scandir(f"{root}{path}") as entries:  # it may go at any time
        names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    for below in (f"{path}/{name}" for name in names):
        if group := group_at(below):
            yield group
        elif below.count("/") < _DEEPEST:
            yield from _groups_below(root, below)


def _readable(name: str) -> str:
    """Undoes systemd's escape of a dash. Any user may name a cgroup, so what cannot be printed is replaced."""
    return "".join(each if each.isprintable() else "?" for each in name.replace("\\x2d", "-")[:_LONGEST_NAME])
