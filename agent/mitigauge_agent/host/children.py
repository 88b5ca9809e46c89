"""Starts the agent's unprivileged children, waits for them, and leaves none behind."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO

from mitigauge_agent.host.programs import clean_environment, workload_account
from mitigauge_core.host import processes
from mitigauge_core.host.accounts import demotion

_MOST_OUTPUT_BYTES = 64 * 1024**2
_PIPE_BYTES = 64 * 1024
_GRACE_SECONDS = 5


class Child:
    """A program that the agent has started. Its `lifeline` becomes readable when it ends."""

    def __init__(
        self,
        name: str,
        popen: subprocess.Popen[bytes],
        output: IO[bytes],
        lifeline: IO[bytes],
        stop_signal: int,
        started: float,
    ) -> None:
        self.name = name
        self.popen = popen
        self.started = started
        self._output = output
        self._lifeline = lifeline
        self._stop_signal = stop_signal
        self._last_heard = b""

    def wait(self, seconds: float) -> bool:
        """Waits up to `seconds`, and says whether the child has ended.

        It sleeps on a descriptor instead of polling, so it takes no CPU time from the workload.
        """
        if self.popen.poll() is None and select.select([self._lifeline], [], [], max(seconds, 0))[0]:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.popen.wait(max(seconds, 0))
        return self.popen.poll() is not None

    def listen(self, prompt: bytes, seconds: float) -> bool:
        """Reads a piped child's output for up to `seconds`. Says whether it has now printed `prompt`, or has ended."""
        assert self.popen.stdout
        deadline = time.monotonic() + seconds
        while select.select([self.popen.stdout], [], [], max(deadline - time.monotonic(), 0))[0]:
            heard = os.read(self.popen.stdout.fileno(), _PIPE_BYTES)
            os.write(self._output.fileno(), heard)
            self._last_heard = (self._last_heard + heard)[-len(prompt) :]
            if not heard or self._last_heard == prompt:
                self._last_heard = b""
                return True
            if time.monotonic() > deadline:
                break
        return False

    def answer(self) -> None:
        """Sends an empty line to a child that waits at its prompt. A child that has ended is left alone."""
        assert self.popen.stdin
        with contextlib.suppress(BrokenPipeError):
            os.write(self.popen.stdin.fileno(), b"\n")

    def output(self) -> str:
        """Returns the child's standard output and error so far, or only their end if they are huge."""
        size = os.fstat(self._output.fileno()).st_size
        tail = os.pread(self._output.fileno(), min(size, _MOST_OUTPUT_BYTES), max(size - _MOST_OUTPUT_BYTES, 0))
        return tail.decode(errors="replace").replace("\0", "\N{REPLACEMENT CHARACTER}")

    def end(self) -> None:
        process = processes.find_process(self.popen.pid) if self.popen.poll() is None else None
        if process:
            processes.end_tree(process, self._stop_signal, _GRACE_SECONDS)
        self.popen.poll()

    def close(self) -> None:
        for file in filter(None, (self._output, self._lifeline, self.popen.stdin, self.popen.stdout)):
            with contextlib.suppress(BrokenPipeError):
                file.close()


class Children:
    def __init__(self, home: Path, ledger: processes.Ledger) -> None:
        self._home = home
        self._ledger = ledger
        self._started: list[Child] = []
        processes.adopt_orphans()
        ledger.end_survivors()

    def start(
        self,
        command: Sequence[str],
        *,
        stdin: str | None = "",
        before_exec: Sequence[Callable[[], None]] = (),
        stop_signal: int = signal.SIGKILL,
        env: Mapping[str, str] | None = None,
        folder: str | Path = ".",
        piped: bool = False,
    ) -> Child:
        """Starts a command as the workloads' account. If `stdin` is None, its input is a pipe that stays open.

        If it is `piped`, so is its output, which the caller must then read with `Child.listen`.
        """

        def prepare() -> None:
            processes.signal_on_parent_death(stop_signal)
            for step in before_exec:
                step()

        # Nameless files beside the scratch folder: on disk, and out of reach of any link planted there.
        output = tempfile.TemporaryFile(dir=self._home.parent)  # noqa: SIM115
        ours, theirs = os.pipe()
        lifeline = os.fdopen(ours, "rb")
        with tempfile.TemporaryFile(dir=self._home.parent) as text, os.fdopen(theirs, "wb"):
            text.write((stdin or "").encode())
            text.seek(0)
            started = time.perf_counter()
            popen = subprocess.Popen(
                # Popen's own `cwd` is entered while still root, and this one could be a link.
                command if folder == "." else ["/bin/sh", "-c", 'cd -- "$0" && exec "$@"', str(folder), *command],
                stdin=subprocess.PIPE if stdin is None else text,
                stdout=subprocess.PIPE if piped else output,
                stderr=subprocess.STDOUT,
                cwd=self._home,
                env={**clean_environment(), "HOME": str(self._home), "TMPDIR": str(self._home), **(env or {})},
                pass_fds=[theirs],
                start_new_session=True,
                umask=0o077,
                preexec_fn=prepare,
                **demotion(workload_account()),
            )
        # The pipe stays open while anything that the child left in the background lives. From Linux 5.3 a pidfd
        # replaces it, which tells of the child alone.
        with contextlib.suppress(AttributeError, OSError):
            os.dup2(notice := os.pidfd_open(popen.pid), ours, inheritable=False)
            os.close(notice)
        self._started.append(Child(Path(command[0]).name, popen, output, lifeline, stop_signal, started))
        self._ledger.record(popen.pid, stop_signal)
        return self._started[-1]

    def track(self, pid: int) -> None:
        """Notes a descendant that is held still, and so would never end by itself if the agent were killed."""
        self._ledger.record(pid, signal.SIGKILL)

    def end_all(self) -> None:
        while self._started:
            self._started[-1].end()
            self._started.pop().close()
        end_descendants()


def end_descendants() -> bool:
    """Kills every descendant of the agent, adopted ones included. Returns whether none is left."""
    deadline = time.monotonic() + _GRACE_SECONDS
    while (strays := processes.descendants(os.getpid())) and time.monotonic() < deadline:
        processes.send(strays, signal.SIGKILL)
        processes.wait_until_gone(strays, _GRACE_SECONDS)
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    return not strays
