"""Finds the ids of the kernel's tracepoints. It writes nothing into tracefs, and mounts it nowhere that others see."""

from __future__ import annotations

import ctypes
import json
import os

from mitigauge_agent.host.forking import text_from_child
from mitigauge_core.host.kernel import read_value

_TRACEFS = "/sys/kernel/tracing"
_TRACEPOINTS = {"syscalls": "raw_syscalls/sys_enter", "vm_exits": "kvm/kvm_exit"}
_CLONE_NEWNS, _MS_REC, _MS_PRIVATE = 0x20000, 0x4000, 0x40000


def tracepoint_ids() -> dict[str, int]:
    """Returns the ids that this kernel has, by what each counts. Raises OSError if tracefs cannot be read."""
    # Where the host has mounted tracefs, a second mount would reset its permissions on kernels before 6.0.
    if os.path.ismount(_TRACEFS):
        return _read_ids()
    libc = ctypes.CDLL(None, use_errno=True)
    text = text_from_child(lambda: json.dumps(_from_private_mount(libc)))
    if text is None:
        raise OSError("The process that mounts it failed")
    found: dict[str, int] | int = json.loads(text)
    if isinstance(found, int):
        raise OSError(found, os.strerror(found))
    return found


def _from_private_mount(libc: ctypes.CDLL) -> dict[str, int] | int:
    """Mounts tracefs in a namespace that ends with this process. Returns the ids, or the number of the error."""
    if (
        libc.unshare(_CLONE_NEWNS)
        # Without this step, the new mount would spread to the host's namespace.
        or libc.mount(None, b"/", None, ctypes.c_ulong(_MS_REC | _MS_PRIVATE), None)
        # It takes no flags, since all mounts of tracefs share them.
        or libc.mount(b"tracefs", _TRACEFS.encode(), b"tracefs", ctypes.c_ulong(0), None)
    ):
        return ctypes.get_errno()
    try:
        return _read_ids()
    except OSError as error:
        return error.errno or 0


def _read_ids() -> dict[str, int]:
    os.stat(f"{_TRACEFS}/events")  # noqa: PTH116
    texts = {name: read_value(f"{_TRACEFS}/events/{path}/id") or "" for name, path in _TRACEPOINTS.items()}
    return {name: int(text) for name, text in texts.items() if text.isdecimal()}
