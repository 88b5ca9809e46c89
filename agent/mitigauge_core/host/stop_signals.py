"""Turns Ctrl-C, SIGTERM and a closed terminal into one request to stop in good order."""

from __future__ import annotations

import signal
import sys
import time

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_LONGEST_SLEEP_SECONDS = 2
_received: set[int] = set()


def interrupt_on_stop_signals() -> None:
    sys.unraisablehook = _report_unless_interrupt
    for number in _SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup keeps its meaning
            signal.signal(number, _interrupt)


def raise_if_told_to_stop() -> None:
    """Raises KeyboardInterrupt if a stop signal has arrived.

    Every long wait must call it, because Python drops an interrupt that lands in a destructor or a fork hook.
    """
    if _received:
        raise KeyboardInterrupt


def pause(seconds: float) -> None:
    """Sleeps until the time is up or a stop signal arrives.

    It sleeps in slices, since a signal that lands just before a sleep begins does not cut it short.
    """
    until = time.monotonic() + seconds
    raise_if_told_to_stop()
    while (left := until - time.monotonic()) > 0:
        time.sleep(min(left, _LONGEST_SLEEP_SECONDS))
        raise_if_told_to_stop()


def ignore_stop_signals() -> None:
    """Ignores stop signals from now on, so that a Ctrl-C cannot leave a stop half done."""
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def die_on_stop_signals() -> None:
    """Lets stop signals kill the process again.

    Call it before an exec, which would forget a signal that Python had only noted.
    """
    for number in _SIGNALS:
        if signal.getsignal(number) is _interrupt:
            signal.signal(number, signal.SIG_DFL)
    raise_if_told_to_stop()


def _report_unless_interrupt(dropped: sys.UnraisableHookArgs) -> None:
    """Reports an exception that Python had to drop, unless it is an interrupt.

    That is raised again at the next wait, so its traceback would only look like a crash.
    """
    if dropped.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(dropped)


def _interrupt(number: int, _frame: object) -> None:
    if not _received:  # a second signal must not cut the cleaning up short
        _received.add(number)
        raise KeyboardInterrupt
