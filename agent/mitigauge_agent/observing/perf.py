"""Opens the kernel's counters through perf_event_open. They only count, and record nothing about an event."""

from __future__ import annotations

import ctypes
import errno
import os
import struct
import sys
from typing import NamedTuple

# The number of the system call in a 64-bit process.
_PERF_EVENT_OPEN = {
    **dict.fromkeys(("aarch64", "riscv64", "loongarch64"), 241),
    **dict.fromkeys(("ppc64", "ppc64le"), 319),
    "s390x": 331,
    "x86_64": 298,
}
_SOFTWARE, _TRACEPOINT = 1, 2
_FLAG_PID_CGROUP, _FLAG_FD_CLOEXEC = 4, 8
_FORMAT_TOTAL_TIME_ENABLED = 1
# The first version of `perf_event_attr`: type, size, config, two fields for sampling, and the format of a reading.
_ATTRIBUTES = struct.Struct("=IIQQQQ24x")
_READING = struct.Struct("=QQ")
_libc = ctypes.CDLL(None, use_errno=True)


class Event(NamedTuple):
    type: int
    config: int


PAGE_FAULTS, CONTEXT_SWITCHES = Event(_SOFTWARE, 2), Event(_SOFTWARE, 3)


def tracepoint(number: int) -> Event:
    return Event(_TRACEPOINT, number)


def open_counter(event: Event, cpu: int, cgroup: int | None = None) -> int | None:
    """Starts to count on one CPU, and returns the descriptor. Raises OSError if the kernel refuses.

    With the descriptor of a cgroup's folder, it counts only that group and those below it. It returns None if the CPU
    has gone offline, or the group has gone.
    """
    number = _PERF_EVENT_OPEN.get(os.uname().machine) if sys.maxsize > 2**32 else None
    if number is None:
        raise OSError(errno.ENOSYS, "The agent does not know its number on this architecture")
    attributes = _ATTRIBUTES.pack(event.type, _ATTRIBUTES.size, event.config, 0, 0, _FORMAT_TOTAL_TIME_ENABLED)
    target, flags = (-1, _FLAG_FD_CLOEXEC) if cgroup is None else (cgroup, _FLAG_FD_CLOEXEC | _FLAG_PID_CGROUP)
    descriptor: int = _libc.syscall(
        ctypes.c_long(number), ctypes.create_string_buffer(attributes), *map(ctypes.c_long, (target, cpu, -1, flags))
    )
    if descriptor >= 0:
        return descriptor
    code = ctypes.get_errno()
    if code == errno.ENODEV or (code == errno.ENOENT and cgroup is not None):
        return None
    raise OSError(code, os.strerror(code))


def read_counter(descriptor: int) -> tuple[int, float]:
    """Returns the count so far, and the seconds for which the counter has run."""
    count, nanoseconds = _READING.unpack(os.read(descriptor, _READING.size))
    return count, nanoseconds / 1e9


def current_cpu() -> int:
    cpu: int = _libc.sched_getcpu()
    return max(cpu, 0)
