"""Makes a network with only its own loopback, for children that must reach no other host and no server of this one."""

from __future__ import annotations

import ctypes
import fcntl
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mitigauge_core.host.kernel import IS_LINUX

_CLONE_NEWNET, _SIOCSIFFLAGS, _IFF_UP = 0x40000000, 0x8914, 1
# Each thread has its own network namespace, and a child inherits that of the thread which starts it.
_NAMESPACE = Path("/proc/thread-self/ns/net")


@contextmanager
def private_network() -> Iterator[int | None]:
    """Creates such a network, and yields its descriptor for `inside`.

    It yields None where the agent may not create one, which takes root on Linux.
    """
    if not IS_LINUX or not _NAMESPACE.exists():
        yield None
        return
    network = _create()
    try:
        yield network
    finally:
        if network is not None:
            os.close(network)


@contextmanager
def inside(network: int | None) -> Iterator[None]:
    """Enters `network` for the length of the block.

    Children that are started meanwhile stay in it. Sockets that are open already are not affected.
    """
    if network is None:
        yield
        return
    with _NAMESPACE.open("rb") as usual:
        _call("setns", network, _CLONE_NEWNET)
        try:
            yield
        finally:
            _call("setns", usual.fileno(), _CLONE_NEWNET)


def _create() -> int | None:
    with _NAMESPACE.open("rb") as usual:
        try:
            # The first call changes nothing. It shows that there will be a way back.
            _call("setns", usual.fileno(), _CLONE_NEWNET)
            _call("unshare", _CLONE_NEWNET)
        except OSError:
            return None
        try:
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as control:
                fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
            return os.open(_NAMESPACE, os.O_RDONLY)
        finally:
            _call("setns", usual.fileno(), _CLONE_NEWNET)


def _call(function: str, *arguments: int) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
