"""Runs a load generator, and measures how much CPU time it and its server each take.

Both pay for mitigations, but the user asks only about the server.
"""

from __future__ import annotations

import time
from collections.abc import Callable

from mitigauge_agent.host import cpu_time
from mitigauge_agent.host.children import Child
from mitigauge_agent.workloads.bench import Bench, Command
from mitigauge_core.protocol import Caution, CpuUse

_SATURATED = 0.85
# Long enough for a generator to connect, and so for the processes that serve it to exist.
_CONNECTING_SECONDS = 0.25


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

    def run(self, command: Command, seconds: float) -> str:
        """Does one timed run, and returns its output. It raises WorkloadError if the generator fails or hangs."""
        bench = self._bench
        with bench.monitor.timed():
            served = {role: cpu_time.of_tree(server.popen.pid) for role, server in self._servers.items()}
            generated, started = cpu_time.of_ended_children(), time.monotonic()
            generator = bench.start(command, measured=True)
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

    @property
    def uses(self) -> list[CpuUse]:
        return list(self._uses.values())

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
