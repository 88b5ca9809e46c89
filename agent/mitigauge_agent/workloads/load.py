"""Runs a load generator, and measures how much CPU time it and its server each take.

Both pay for mitigations, but the user asks only about the server.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass

from mitigauge_agent.host import cpu_time
from mitigauge_agent.host.children import Child
from mitigauge_agent.host.cpus import Cpus
from mitigauge_agent.host.freezer import Freezer
from mitigauge_agent.workloads.bench import Bench, Command
from mitigauge_agent.workloads.slices import Pause, Slices
from mitigauge_core.errors import TimedOut
from mitigauge_core.protocol import Caution, CpuUse

_SATURATED = 0.85
# Long enough for a generator to connect, and so for the processes that serve it to exist.
_CONNECTING_SECONDS = 0.25
_SECONDS_FOR_A_CONNECTION, _MOST_CONNECTING_SECONDS = 0.0005, 300


@dataclass(frozen=True)
class Turns:
    """Says how a generator takes turns."""

    seconds: float
    slice_seconds: float
    connections: int
    # The signal on which it prints its report and ends, and how many seconds that may take.
    end_signal: int
    patience: float


class Load:
    """Runs one generator against a server, and adds up their CPU time over a trial's timed runs."""

    def __init__(
        self,
        bench: Bench,
        server: Child,
        threads: int,
        observe: Callable[[], None] | None = None,
        database: Child | None = None,
    ) -> None:
        """`observe` verifies the server's processes once, under load. By default it observes all its descendants."""
        self._bench = bench
        self._servers = {"server": server, **({"database": database} if database else {})}
        self._observe = observe or (lambda: bench.observe_tree(server, f"{server.name} worker"))
        self._threads = threads
        self._uses: dict[str, CpuUse] = {}

    def run(self, command: Command, seconds: float, cpus: Cpus | None = None) -> str:
        """Does one timed run, and returns its output. It raises WorkloadError if the generator fails or hangs."""
        bench = self._bench
        self._confine(cpus)
        with bench.monitor.timed():
            served = {role: cpu_time.of_tree(server.popen.pid) for role, server in self._servers.items()}
            generated, started = cpu_time.of_ended_children(), time.monotonic()
            generator = bench.start(command, measured=True, cpus=cpus)
            if not self._uses:
                generator.wait(_CONNECTING_SECONDS)
                self._observe()
            output = bench.finish(generator, seconds)
            elapsed = time.monotonic() - started
        self._add("generator", generator.name, generated, cpu_time.of_ended_children(), elapsed)
        for role, server in self._servers.items():
            if server.popen.poll() is None and (before := served[role]) and (now := cpu_time.of_tree(server.popen.pid)):
                self._add(role, server.name, before, now, elapsed)
        return output

    def run_in_slices(self, command: Command, turns: Turns, cpus: Cpus | None) -> Slices[tuple[str, float]]:
        """Lets a generator that would run for ever take turns, with its connections open throughout.

        The server must give each connection a process, which is held still with the generator. It returns the
        generator's output, and the seconds for which they ran once all were connected.
        """
        bench, server = self._bench, self._servers["server"]
        self._confine(cpus)
        freezer = Freezer(server)
        served = cpu_time.of_tree(server.popen.pid)
        generator = bench.start(command, measured=True, cpus=cpus)
        try:
            _connect(generator, freezer, turns.connections)
            self._observe()
            connecting = freezer.seconds_run
            yield Pause.MEET
            for _ in range(max(round(turns.seconds / turns.slice_seconds), 1)):
                with freezer.running(generator):
                    has_ended = generator.wait(turns.slice_seconds)
                if has_ended:
                    break
                yield Pause.SLICE
            yield Pause.MEET
            generated = cpu_time.of_ended_children()
            generator.popen.send_signal(turns.end_signal)
        finally:
            freezer.thaw()
        output, elapsed = bench.finish(generator, turns.patience), freezer.seconds_run - connecting
        self._add("generator", generator.name, generated, cpu_time.of_ended_children(), freezer.seconds_run)
        if served and (now := cpu_time.of_tree(server.popen.pid)):
            self._add("server", server.name, served, now, freezer.seconds_run)
        return output, elapsed

    @property
    def uses(self) -> list[CpuUse]:
        return list(self._uses.values())

    def _confine(self, cpus: Cpus | None) -> None:
        """Counts no more of the generator's threads than can run at once."""
        self._threads = min(self._threads, len(cpus)) if cpus else self._threads

    def _add(
        self, role: str, name: str, before: tuple[float, float], after: tuple[float, float], elapsed: float
    ) -> None:
        so_far = self._uses.get(role, CpuUse(role, name, 0, 0, 0))
        self._uses[role] = CpuUse(
            role,
            name,
            user_seconds=so_far.user_seconds + max(after[0] - before[0], 0),
            system_seconds=so_far.system_seconds + max(after[1] - before[1], 0),
            elapsed_seconds=so_far.elapsed_seconds + elapsed,
            threads=self._threads if role == "generator" else None,
        )


def _connect(generator: Child, freezer: Freezer, connections: int) -> None:
    """Lets the generator run until it has connected, in steps so short that it can do next to no work meanwhile."""
    while (missing := connections - len(freezer.serving())) > 0 and generator.popen.poll() is None:
        if freezer.seconds_run > _MOST_CONNECTING_SECONDS:
            raise TimedOut(f"{generator.name} had not connected after {_MOST_CONNECTING_SECONDS} s.")
        with freezer.running(generator):
            generator.wait(_SECONDS_FOR_A_CONNECTION * missing)


def bottleneck_cautions(uses: list[CpuUse], cpus: int) -> list[Caution]:
    """Warns if the generator was the bottleneck, and not the server.

    The message names no figure, so that one caution stands for every trial that met it.
    """
    cores = {use.role: (use.user_seconds + use.system_seconds) / use.elapsed_seconds for use in uses}
    generator = next((use for use in uses if use.role == "generator"), None)
    if generator is None:
        return []
    if cores["generator"] >= _SATURATED * min(generator.threads or 1, cpus):
        why, advice = "its threads were always busy", "Give it more threads, or the server fewer."
    elif sum(cores.values()) >= _SATURATED * cpus and cores["generator"] > cores.get("server", cpus):
        why, advice = (
            "it took more of a full machine than the server did",
            "Make each request heavier, or use more cores.",
        )
    else:
        return []
    message = (
        f"{generator.name} was the bottleneck: {why}. So the figure is mostly what mitigations cost the generator."
    )
    return [Caution("generator_bound", message, advice)]
