"""Gives a workload all that it may use: the workspace, children with a time limit, and a record of their output."""

from __future__ import annotations

import math
import os
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NoReturn, Protocol, Union

from mitigauge_agent.host import cpu_time, network
from mitigauge_agent.host.children import Child, Children
from mitigauge_agent.host.cpus import Cpus
from mitigauge_agent.host.folders import kit_folder
from mitigauge_agent.switches.base import Launch
from mitigauge_agent.workloads.evidence import ProcessEvidence
from mitigauge_agent.workloads.slices import Place
from mitigauge_agent.workloads.workspace import Workspace
from mitigauge_core.errors import StateMismatch, TimedOut, WorkloadError
from mitigauge_core.host.processes import descendants

Command = Sequence[Union[str, Path, int, float]]
# Waits for up to some seconds by calling the given function, which says whether the wait is over, and says so too.
Waiting = Callable[[Callable[[float], bool], float], bool]
_KEPT_CHARACTERS = 256 * 1024
# After this time a command is taken to have started its own children.
_SPAWNING_SECONDS = 0.25


@dataclass(frozen=True)
class Timing:
    """Holds a command's times in seconds, and its output. User and system time include all that it waited for."""

    real: float
    user: float
    system: float
    output: str


class Monitor(Protocol):
    """Keeps the service informed while a workload runs."""

    def doing(self, activity: str) -> None: ...

    def pulse(self) -> float:
        """Sends a heartbeat if one is due, and returns the seconds until the next. Raises Cancelled."""

    def timed(self) -> AbstractContextManager[None]:
        """Marks a timed section, in which heartbeats are rare."""


class NoMonitor:
    """Reports nothing and never cancels. It is for cleaning up, which neither Cancel nor a signal may interrupt."""

    def doing(self, activity: str) -> None:
        pass

    def pulse(self) -> float:
        return math.inf

    def timed(self) -> AbstractContextManager[None]:
        return nullcontext()


class Bench:
    """Runs a workload's commands, as the workloads' account and in its scratch folder.

    `seconds` is always a time limit. A command that is `measured` runs under the setting, and is verified to.
    """

    def __init__(
        self,
        workspace: Workspace,
        children: Children,
        monitor: Monitor,
        launch: Launch,
        expected: Mapping[str, str],
        place: Place | None = None,
        waiting: Waiting = lambda has_ended, seconds: has_ended(seconds),
    ) -> None:
        self.place = place or Place()
        self.workspace = workspace
        self.monitor = monitor
        self.launch = launch
        self.evidence = ProcessEvidence(expected)
        self.used_kit = False
        self._children = children
        self._waiting = waiting
        self._own_children: list[Child] = []
        self._transcript: list[str] = []
        self._network: int | None = None

    @contextmanager
    def without_network(self) -> Iterator[None]:
        """Lets the commands that start inside the block reach only each other and Unix sockets, if the host allows."""
        with network.private_network() as self._network:
            try:
                yield
            finally:
                self._network = None

    def start(
        self,
        command: Command,
        *,
        measured: bool = False,
        stdin: str | None = "",
        stop_signal: int = signal.SIGKILL,
        env: Mapping[str, str] | None = None,
        folder: str | Path = ".",
        name: str | None = None,
        cpus: Cpus | None = None,
        piped: bool = False,
    ) -> Child:
        """Starts a command and does not wait for it. `folder` is relative to the scratch folder.

        `cpus` pins it. A `piped` command is one to talk with: see `Child.listen`.
        """
        words = [str(word) for word in command]
        name = name or Path(words[0]).name
        self.keep(f"$ {shlex.join(words)}")
        self.used_kit |= Path(words[0]).is_relative_to(kit_folder())
        steps = list(self.launch.before_exec) if measured else []
        if cpus:
            steps.append(partial(os.sched_setaffinity, 0, cpus))
        try:
            with network.inside(self._network):
                child = self._children.start(
                    words, stdin=stdin, before_exec=steps, stop_signal=stop_signal, env=env, folder=folder, piped=piped
                )
        except OSError as error:
            raise WorkloadError(f"{name} could not be started: {error.strerror}.") from None
        except subprocess.SubprocessError:
            raise StateMismatch(f"The kernel refused to start {name} under this setting.") from None
        child.name = name
        self._own_children.append(child)
        if measured:
            self.evidence.observe_process(name, child.popen.pid)
        return child

    def wait(self, child: Child, seconds: float) -> str:
        """Waits for a child and returns its output, whatever its exit status. It raises TimedOut after `seconds`."""
        deadline = time.monotonic() + seconds
        while not self._waiting(child.wait, min(deadline - time.monotonic(), self.monitor.pulse())):
            if time.monotonic() >= deadline:
                self.give_up(child, seconds)
        return child.output()

    def listen(self, child: Child, prompt: bytes, seconds: float) -> None:
        """Waits until a piped child prints `prompt`, or ends. It raises TimedOut after `seconds`."""
        deadline = time.monotonic() + seconds
        while not child.listen(prompt, min(deadline - time.monotonic(), self.monitor.pulse())):
            if time.monotonic() >= deadline:
                self.give_up(child, seconds)

    def give_up(self, child: Child, seconds: float) -> NoReturn:
        child.end()
        self.keep(child.output())
        raise TimedOut(f"{child.name} was still running after {math.ceil(seconds)} s, and was stopped.")

    def finish(self, child: Child, seconds: float, *, quiet: bool = False) -> str:
        """Waits for a child and returns its output, or raises WorkloadError if it failed.

        With `quiet`, the output goes into the transcript only after a failure.
        """
        output = self.wait(child, seconds)
        child.close()
        if not quiet or child.popen.returncode != 0:
            self.keep(output)
        if child.popen.returncode != 0:
            raise WorkloadError(describe_failure(child, output))
        return output

    def run(
        self,
        command: Command,
        seconds: float,
        *,
        measured: bool = False,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        folder: str | Path = ".",
        quiet: bool = False,
        cpus: Cpus | None = None,
    ) -> str:
        """Starts a command, and waits for it as `finish` does."""
        child = self.start(command, measured=measured, stdin=stdin, env=env, folder=folder, cpus=cpus)
        return self.finish(child, seconds, quiet=quiet)

    def measure(
        self,
        command: Command,
        seconds: float,
        *,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        folder: str | Path = ".",
        observe_children: bool = False,
        name: str | None = None,
    ) -> Timing:
        """Runs a command under the setting, and times it.

        `observe_children` also verifies its descendants, once, for a command that leaves the work to them.
        """
        ended: list[float] = []

        def await_end() -> None:
            child.popen.wait()
            ended.append(time.perf_counter())

        with self.monitor.timed():
            before = cpu_time.of_ended_children()
            child = self.start(command, measured=True, stdin=stdin, env=env, folder=folder, name=name)
            # In a thread, so that a heartbeat which hangs does not add to the time.
            waiter = threading.Thread(target=await_end, daemon=True)
            waiter.start()
            if observe_children and not child.wait(_SPAWNING_SECONDS):
                self.observe_tree(child)
            output = self.finish(child, seconds)
            waiter.join()
            after = cpu_time.of_ended_children()
        return Timing(ended[0] - child.started, after[0] - before[0], after[1] - before[1], output)

    def observe_held(self, name: str, pid: int) -> None:
        """Verifies a descendant that is held still, and notes it so that it is ended even if the agent is killed."""
        self._children.track(pid)
        self.evidence.observe_process(name, pid)

    def observe_tree(self, child: Child, name: str | None = None) -> None:
        for process in descendants(child.popen.pid):
            self.evidence.observe_process(name or process.name, process.pid)

    def end_own_children(self) -> None:
        """Ends what this bench has started, and leaves the other trials' programs alone."""
        while self._own_children:
            self._own_children.pop().end()

    def end_background(self) -> bool:
        """Observes and ends all that is still running, and says whether there was any. Other trials must have none."""
        left = descendants(os.getpid())
        for process in left:
            self.evidence.observe_process(process.name, process.pid)
        self.end_children()
        return bool(left)

    def end_children(self) -> None:
        self._children.end_all()

    def write(self, path: str, text: str) -> None:
        """Writes a file in the scratch folder, and creates the folders that lead to it."""
        script = 'mkdir -p -- "$(dirname -- "$0")" && cat >"$0"'
        self.finish(self._children.start(["/bin/sh", "-c", script, path], stdin=text), seconds=60)

    def succeeds(self, command: Command) -> bool:
        """Says whether a command exits with 0. It stays out of the transcript, so it suits repeated checks."""
        child = self._children.start([str(word) for word in command])
        self.wait(child, seconds=60)
        child.close()
        return child.popen.returncode == 0

    def remove(self, *names: str) -> None:
        try:
            self.run(["rm", "-rf", "--", *names], seconds=3600)
        except WorkloadError:  # some tools, such as Go, leave folders that nobody may write to
            self.succeeds(["chmod", "-R", "u+rwX", *names])
            self.run(["rm", "-rf", "--", *names], seconds=3600)

    def keep(self, output: str) -> None:
        """Adds text to the transcript, which is stored with the result as its raw output."""
        if output.strip():
            self._transcript.append(_shortened(output.rstrip(), _KEPT_CHARACTERS // 4))

    def transcript(self) -> str:
        return _shortened("\n".join(self._transcript), _KEPT_CHARACTERS)


def describe_failure(child: Child, output: str) -> str:
    status = child.popen.returncode
    how = f"was ended by signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"exited with {status}"
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    telling = [line for line in lines if any(word in line.lower() for word in ("error", "fatal", "panic"))]
    cause = ""
    if telling:
        cause = telling[0]
    elif lines and status > 0:
        cause = lines[-1]
    # pgbench may pass on the server's last words before it says that its run was aborted.
    if "aborted" not in cause:
        cause = " ".join([cause, *[line for line in telling if "aborted" in line][:1]])
    return f"{child.name} {how}" + (f": {cause[:300]}" if cause else ".")


def _shortened(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[{len(text) - limit:,} characters left out]\n{text[-limit // 2 :]}"
