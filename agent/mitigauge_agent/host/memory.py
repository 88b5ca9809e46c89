"""Keeps the idle agent small."""

import contextlib
import ctypes
import gc
import os
import sys

from mitigauge_core.host.stop_signals import die_on_stop_signals, interrupt_on_stop_signals


def release_unused_memory() -> None:
    gc.collect()
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # only glibc has it, and needs it to release memory
    if trim:
        trim(0)


def start_afresh() -> None:
    """Replaces the agent's process with a new one, which is the only way to drop the modules that a job loaded.

    It returns only if that cannot be done.
    """
    command = getattr(sys, "orig_argv", None)  # from Python 3.10
    if command:
        die_on_stop_signals()
        with contextlib.suppress(OSError):
            os.execv(sys.executable, [sys.executable, *command[1:]])
        interrupt_on_stop_signals()
