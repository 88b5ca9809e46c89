"""Measures a Redis or Valkey server of the agent's own with redis-benchmark."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import ClassVar

from mitigauge_agent.host.cpus import Cpus
from mitigauge_agent.host.freezer import can_freeze
from mitigauge_agent.state.facts import usable_memory
from mitigauge_agent.workloads.base import Measured, Sliced, cpu_count_parameter
from mitigauge_agent.workloads.bench import Bench, Command
from mitigauge_agent.workloads.load import Load
from mitigauge_agent.workloads.reported import measurements_of, require_success
from mitigauge_agent.workloads.servers.daemon import LOOPBACK, backlog_for, free_port, require_open_files, running
from mitigauge_agent.workloads.servers.redis_server import SOCKET, redis_startup, redis_tool
from mitigauge_agent.workloads.slices import Pause, Slices
from mitigauge_core.errors import WorkloadError
from mitigauge_core.protocol import Caution, DiskTerm, DurationTerm, Measurement, Parameter, Params, WorkloadOffer
from mitigauge_core.workloads.parameters import members, size_in_bytes

_COMMAND = Parameter(
    "command",
    "list",
    "The commands to measure, each alone.",
    "get+set",
    choices=[
        *("get", "set", "mset", "incr", "lpush", "rpush", "lpop", "rpop", "lrange"),
        *("sadd", "spop", "hset", "zadd", "ping"),
    ],
    identifies=False,
)
# redis-benchmark's own test of LRANGE would begin with a test of LPUSH, and `-t ping` is two tests.
_OWN_ARGUMENTS = {"lrange": ["LRANGE", "mylist", "0", "99"], "ping": ["-t", "ping_mbulk"]}
# Lua that adds item i, under the names that redis-benchmark uses.
_ADD_KEY = "redis.call('set', string.format('key:%012d', i), value)"
_ADD_TO_LIST = "redis.call('rpush', 'mylist', value)"
_ADD_TO_SET = "redis.call('sadd', 'myset', string.format('element:%012d', i))"
# The server holds a script to its memory limit only until the script's first write.
_BYTES_PER_SCRIPT = 4 * 1024**2
_BYTES_PER_ITEM = 100
# With threads, redis-benchmark notices that a test has ended only when it next updates its progress line.
_CLOCK_STEP, _THREADED_CLOCK_STEP = 0.001, 0.25
_COARSE = 0.01
_SLOWEST_PER_SECOND, _SLOWEST_BYTES_PER_SECOND = 500, 1e6


class Redis(Sliced):
    name = "redis"
    pinning_moves_switches = True
    lengths_of_a_check: ClassVar[Params] = {"requests": 50_000, "samples": 1, "warmup": 0}

    @classmethod
    def offer(cls) -> WorkloadOffer:
        memory_help = "Past it the server refuses writes, which fails the trial. By default half of memory."
        return WorkloadOffer(
            name=cls.name,
            description="Redis or Valkey under its own benchmark: requests a second, and latency, for each command.",
            category="cache",
            parameters=[
                _COMMAND,
                Parameter("clients", "integer", "Connections at once.", 50, 1, 5000),
                Parameter("pipeline", "integer", "Requests that a client sends at a time.", 1, 1, 10_000),
                Parameter("value_size", "integer", "Bytes in a value.", 64, 1, 16 * 1024**2),
                Parameter("keys", "integer", "Keys or members that requests pick from.", 100_000, 1, 1e9),
                cpu_count_parameter("threads", "Threads of redis-benchmark itself.", 1, 256),
                Parameter("transport", "choice", "A Unix socket, or TCP on loopback.", "unix", choices=["unix", "tcp"]),
                Parameter(
                    "requests",
                    "integer",
                    "Requests in a sample.",
                    500_000,
                    1000,
                    2e9,
                    identifies=False,
                    when_sliced=50_000,
                ),
                Parameter(
                    "samples",
                    "integer",
                    "Samples of each command in a trial.",
                    3,
                    1,
                    1000,
                    identifies=False,
                    shortest=1,
                ),
                Parameter("warmup", "integer", "Requests first.", 50_000, 0, 2e9, identifies=False, advanced=True),
                Parameter("maxmemory", "size", memory_help, None, 1024**2, identifies=False, advanced=True),
            ],
            trial_duration=[
                DurationTerm(0.3),
                DurationTerm(1e-5, ["command", "samples", "requests"]),
                DurationTerm(2e-6, ["command", "samples", "keys"]),
                DurationTerm(1e-5, ["command", "warmup"]),
            ],
            cases="command",
            needs=[redis_tool(role).need() for role in ("server", "benchmark", "cli")],
            # With more threads, its clock is too coarse for short samples.
            sliced_when=[{"threads": 1}] if can_freeze() else [],
            sliced_memory=[
                DiskTerm(size, [count, *by_size])
                for count in ("keys", "requests")
                for size, by_size in ((_BYTES_PER_ITEM, []), (1, ["value_size"]))
            ],
        )

    def set_up(self, bench: Bench) -> None:
        require_open_files(self._number("clients") + self._number("threads"))
        self._cli, self._benchmark = redis_tool("cli").require(), redis_tool("benchmark").require()
        banner = bench.run([redis_tool("server").require(), "--version"], 60, quiet=True)
        self._version = re.sub(r"server v=(\S+).*", r"\1", banner.strip())
        self._socket = bench.place.own(SOCKET)

    def slices(self, bench: Bench) -> Slices[Measured]:
        self._port = free_port() if self.params["transport"] == "tcp" else None
        memory = size_in_bytes(str(self.params["maxmemory"])) if "maxmemory" in self.params else usable_memory() // 2
        limits = ("--maxmemory", memory, "--tcp-backlog", backlog_for(self._number("clients")))
        cpus, server_cpus = bench.place.pin_apart(self._number("threads"))
        startup = replace(redis_startup(self._port, *limits, socket=self._socket), cpus=server_cpus)
        measurements: list[Measurement] = []
        with running(bench, startup) as server:
            load = server.load(self._number("threads"))
            for command in members(_COMMAND, self.params):
                measurements += yield from self._measure_command(bench, load, command, cpus)
        return Measured(measurements, self._version, self._cautions(measurements), load.uses)

    def clean_up(self, bench: Bench) -> None:
        bench.remove(bench.place.own(SOCKET))

    def _number(self, name: str) -> int:
        return int(self.params[name])

    def _measure_command(self, bench: Bench, load: Load, command: str, cpus: Cpus | None) -> Slices[list[Measurement]]:
        from mitigauge_core.formats.tools.redis_benchmark import parse  # only here: the idle agent stays small

        requests, reports = self._number("requests"), []
        if warmup := self._number("warmup"):
            self._reset_data(bench, command, warmup)
            bench.run(self._command_line(command, warmup), self._time_limit(warmup), measured=True, cpus=cpus)
        for _ in range(self._number("samples")):
            self._reset_data(bench, command, requests)
            yield Pause.MEET
            output = load.run(self._command_line(command, requests), self._time_limit(requests), cpus)
            reports.append(require_success(parse(output)))
            yield Pause.MEET
        step = _THREADED_CLOCK_STEP if self._number("threads") > 1 else _CLOCK_STEP
        return [
            replace(each, resolution=step * max(each.samples) ** 2 / requests) if each.primary else each
            for each in measurements_of(*reports, case={"command": command})
        ]

    def _command_line(self, command: str, requests: int) -> Command:
        address = ["-h", LOOPBACK, "-p", str(self._port)] if self._port else ["-s", self._socket]
        flags = {"-c": "clients", "-P": "pipeline", "-d": "value_size", "-r": "keys"}
        if self._number("threads") > 1:
            flags["--threads"] = "threads"
        options = [word for flag, name in flags.items() for word in (flag, str(self.params[name]))]
        # Older versions count an error reply as a request served, and print it only if asked.
        errors = ["-e"] if re.match(r"Redis [0-6]\.", self._version) else []
        test = _OWN_ARGUMENTS.get(command, ["-t", command])
        return [self._benchmark, *address, *options, "-n", requests, "--csv", *errors, *test]

    def _time_limit(self, requests: int) -> float:
        return 60 + requests * (1 / _SLOWEST_PER_SECOND + self._number("value_size") / _SLOWEST_BYTES_PER_SECOND)

    def _reset_data(self, bench: Bench, command: str, requests: int) -> None:
        """Empties the server and loads the data that `command` needs.

        So all samples start alike, and no read or pop finds nothing, which would be cheaper.
        """
        popped = requests + self._number("clients") * self._number("pipeline")
        add, count = {
            **dict.fromkeys(("get", "set", "mset"), (_ADD_KEY, self._number("keys"))),
            **dict.fromkeys(("lpop", "rpop"), (_ADD_TO_LIST, popped)),
            "spop": (_ADD_TO_SET, popped),
            "lrange": (_ADD_TO_LIST, 100),
        }.get(command, ("", 0))
        size = self._number("value_size")
        step = max(_BYTES_PER_SCRIPT // (size + _BYTES_PER_ITEM), 1)
        script = f"local value = string.rep('x', {size}) for i = ARGV[1] + 0, ARGV[2] - 1 do {add} end return 'OK'"
        lines = ["FLUSHALL", *(f'EVAL "{script}" 0 {at} {min(at + step, count)}' for at in range(0, count, step))]
        replies = bench.run(
            [self._cli, "-s", self._socket], self._time_limit(count), stdin="\n".join(lines), quiet=True
        )
        if refusal := next((reply for reply in replies.splitlines() if reply != "OK"), None):
            raise WorkloadError(f"The data for {command} could not be loaded: {refusal[:300]}")

    def _cautions(self, measurements: list[Measurement]) -> list[Caution]:
        if all((each.resolution or 0) <= _COARSE * max(each.samples) for each in measurements if each.primary):
            return []
        message = "The samples were too short for the clock of redis-benchmark, which cannot tell 1% in them."
        advice = "Raise requests, until a sample takes 0.1 s with one thread, or 25 s with more."
        return [Caution("short_samples", message, advice)]
