"""Runs work in a forked copy of the agent, because its imports must not stay in memory or it may never end."""

from __future__ import annotations

import logging
import os
import select
import signal
from collections.abc import Callable

from mitigauge_core.host.processes import signal_on_parent_death
from mitigauge_core.host.stop_signals import die_on_stop_signals

logger = logging.getLogger(__name__)


def text_from_child(produce: Callable[[], str], patience: Callable[[], float | None] = lambda: None) -> str | None:
    """Calls `produce` in a copy of this process and returns its text, or None if it failed there.

    `patience` gives the seconds to wait before it is asked again. If it raises, the copy is killed.
    """
    ours, theirs = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            die_on_stop_signals()
            signal_on_parent_death(signal.SIGKILL)
            os.close(ours)
            with os.fdopen(theirs, "w", encoding="utf-8") as pipe:
                pipe.write(produce())
            os._exit(0)
        except BrokenPipeError:
            pass  # the agent was stopped meanwhile
        except Exception:
            logger.exception("A child of the agent failed")
        finally:
            os._exit(1)
    os.close(theirs)
    try:
        with os.fdopen(ours, encoding="utf-8") as pipe:
            while not select.select([pipe], [], [], patience())[0]:
                pass
            text = pipe.read()
    except BaseException:
        os.kill(pid, signal.SIGKILL)
        raise
    finally:
        status = os.waitpid(pid, 0)[1]
    return text if status == 0 else None
