"""Measures a Rails app on Puma, with a PostgreSQL server of the agent's own."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from mitigauge_agent.host.packages import install_command
from mitigauge_agent.workloads.base import Measured, Workload, bundled, cpu_count_parameter
from mitigauge_agent.workloads.bench import Bench, Command
from mitigauge_agent.workloads.load import Load
from mitigauge_agent.workloads.postgres.datasets import EMPTY_CLUSTER_BYTES, WORKING_COPY, Dataset
from mitigauge_agent.workloads.postgres.installations import chosen_installation, find_installations, postgres_need
from mitigauge_agent.workloads.postgres.options import server_options, server_parameters, wal_bytes
from mitigauge_agent.workloads.postgres.server import Server, running_server
from mitigauge_agent.workloads.prepared import DRAFT
from mitigauge_agent.workloads.reported import measurements_of
from mitigauge_agent.workloads.ruby import deployment
from mitigauge_agent.workloads.ruby.apps import SAMPLE, SAMPLE_GEMS, SAMPLE_PACKAGES, app_named, app_names
from mitigauge_agent.workloads.ruby.deployment import DATABASE, HARNESS
from mitigauge_agent.workloads.ruby.installations import chosen_ruby, find_rubies, ruby_need
from mitigauge_agent.workloads.servers.daemon import LOOPBACK, Daemon, Startup, free_port, require_open_files, running
from mitigauge_agent.workloads.servers.http_generators import AB, AB_MOST_REQUESTS, Ab, Traffic
from mitigauge_agent.workloads.servers.redis_server import SOCKET, redis_tool
from mitigauge_core.errors import WorkloadError
from mitigauge_core.protocol import DiskTerm, DurationTerm, Need, Parameter, WorkloadOffer

if TYPE_CHECKING:
    from mitigauge_core.formats.parsed import ParsedFile

# Both lie in the cluster's folder, so that app and data are prepared, and copied for each trial, as one.
_APP, _STAMP = "app", "prepared-from"
_PREPARING_SECONDS = 6 * 3600
_BOOT_SECONDS = 900
_REQUEST_SECONDS = 120
_SLOWEST_PER_SECOND = 1


class Rails(Workload):
    name = "rails"

    @classmethod
    def offer(cls) -> WorkloadOffer:
        rubies, installations, apps = find_rubies(), find_installations(), app_names()
        has_gems = any(not ruby.lacks(SAMPLE_GEMS) for ruby in rubies.values())
        needs = [ruby_need(rubies), postgres_need(installations), AB.need()]
        needs.append(Need("Rails with Puma and pg", has_gems, install_command(SAMPLE_PACKAGES), {"app": SAMPLE}))
        for name in apps:
            with suppress(WorkloadError):  # a run of that app will report the fault
                if app_named(name).redis:
                    needs.append(redis_tool("server").need(app=name))
        return WorkloadOffer(
            name=cls.name,
            description="A Rails app on Puma and PostgreSQL: requests a second, and latency.",
            category="web",
            parameters=[
                Parameter(
                    "app", "choice", "Our small forum, or one that the host's owner names.", SAMPLE, choices=apps
                ),
                Parameter("ruby", "choice", "The Ruby to use. By default, the first that will do.", choices=[*rubies]),
                cpu_count_parameter("processes", "Puma's worker processes.", maximum=512),
                Parameter("threads", "integer", "Threads in each of them.", 3, 1, 256),
                cpu_count_parameter("load_threads", "Requests at once.", "twice-cpus"),
                Parameter("warmup", "integer", "Requests first.", 1000, 0, AB_MOST_REQUESTS, identifies=False),
                Parameter("batches", "integer", "Samples in a trial.", 5, 1, 1000, identifies=False),
                Parameter("requests", "integer", "Requests in a batch.", 2000, 1, AB_MOST_REQUESTS, identifies=False),
                *server_parameters(installations),
            ],
            trial_duration=[
                DurationTerm(4),
                DurationTerm(0.003, ["warmup"]),
                DurationTerm(0.003, ["batches", "requests"]),
            ],
            preparation_duration=[DurationTerm(3), *(DurationTerm(120, [f"app={name}"]) for name in apps[1:])],
            needs=needs,
            disk=[DiskTerm(2 * EMPTY_CLUSTER_BYTES + wal_bytes({}))],
        )

    def prepare(self, bench: Bench) -> None:
        """Copies the app and loads its database. It does so again whenever the app or its definition has changed."""
        self._choose(bench)
        if self._is_sample:
            source, size = repr([deployment.sample_sources(), bundled("ruby/sample/data.sql")]), 0
        else:
            source, size = deployment.survey(bench, self._ruby, self._app)
        stamp = _digest(source, replace(self._app, paths=[], headers={}))
        dataset = replace(self._dataset, size_bytes=size)
        if not bench.succeeds(["grep", "-qx", stamp, f"{dataset.cluster}/{_STAMP}"]):
            bench.workspace.forget(dataset.cluster)
        dataset.prepare(bench, lambda database: self._install(bench, database, stamp))

    def set_up(self, bench: Bench) -> None:
        self._choose(bench)
        self._ab = Ab()
        require_open_files(self._number("load_threads"))
        kilobytes = int(bench.run(["du", "-sk", self._dataset.cluster], 3600).split()[0])
        replace(self._dataset, size_bytes=1024 * kilobytes).copy_for_writing(bench, wal_bytes(self.params))

    def measure(self, bench: Bench) -> Measured:
        threads, installation = self._number("threads"), self._dataset.installation
        sessions = self._number("processes") * (threads + 1) * len(deployment.database_names(self._app))
        options = {"max_connections": max(100, sessions + 20), **server_options(self.params)}
        with (
            running_server(bench, installation, WORKING_COPY, options) as database,
            deployment.surroundings(bench, self._ruby, self._app, f"{WORKING_COPY}/{_APP}", database, threads) as env,
        ):
            database.verify()
            port = free_port()
            with running(bench, self._puma_startup(env, port)) as puma:
                reports, load = self._drive(bench, puma, database, port)
                versions = dict.fromkeys(re.findall(r"^mitigauge runs (.*)", puma.child.output(), re.MULTILINE))
        version = "; ".join([f"Ruby {self._ruby.version}", *versions, installation.version, self._ab.version(bench)])
        return Measured(measurements_of(*reports), version, cpu_uses=load.uses)

    def clean_up(self, bench: Bench) -> None:
        bench.remove(WORKING_COPY, HARNESS, SOCKET)

    @property
    def _is_sample(self) -> bool:
        return self.params["app"] == SAMPLE

    def _number(self, name: str) -> int:
        return int(self.params[name])

    def _choose(self, bench: Bench) -> None:
        name, ruby = str(self.params["app"]), self.params.get("ruby")
        self._app = app_named(name)
        self._ruby = chosen_ruby(None if ruby is None else str(ruby), SAMPLE_GEMS if self._is_sample else ())
        # An owner's commands may build gems, which serve one Ruby only.
        label = name if self._is_sample else f"{name}-{_digest(self._ruby.program)[:8]}"
        self._dataset = Dataset(chosen_installation(self.params), f"rails-{label}", 0)
        deployment.install_harness(bench, self._ruby)

    def _install(self, bench: Bench, database: Server, stamp: str) -> None:
        folder, names = f"{DRAFT}/{_APP}", deployment.database_names(self._app)
        bench.run(database.psql(), 600, stdin="".join(f'CREATE DATABASE "{name}";' for name in names))
        if self._is_sample:
            for name, text in deployment.sample_sources().items():
                bench.write(f"{folder}/{name}", text)
            bench.run(database.psql(), 600, stdin=f"\\connect {DATABASE}\n{bundled('ruby/sample/data.sql')}")
        else:
            deployment.copy(bench, self._ruby, self._app, folder)
            with deployment.surroundings(bench, self._ruby, self._app, folder, database, pool=5) as env:
                for command in self._app.prepare:
                    bench.run(["/bin/sh", "-ec", command], _PREPARING_SECONDS, env=env, folder=folder)
        vacuums = "".join(f'\\connect "{name}"\nVACUUM (FREEZE, ANALYZE);\n' for name in names)
        bench.run(database.psql(), _PREPARING_SECONDS, stdin=vacuums)
        bench.write(f"{DRAFT}/{_STAMP}", f"{stamp}\n")

    def _puma_startup(self, env: dict[str, str], port: int) -> Startup:
        told = {
            "MITIGAUGE_LISTEN": f"{LOOPBACK}:{port}",
            "MITIGAUGE_PROCESSES": str(self.params["processes"]),
            "MITIGAUGE_THREADS": str(self.params["threads"]),
            "MITIGAUGE_MIX": json.dumps({"paths": self._app.paths, "headers": self._app.headers}),
        }
        return Startup(
            "puma",
            [self._ruby.program, f"../../{HARNESS}/serve.rb"],
            ready=r"Worker [0-9]+ \((?:PID|pid): [0-9]+\) booted",
            times=self._number("processes"),
            hopeless=r"(?:Unable to load application: |Early termination of worker).*(?=\n)",
            seconds=_BOOT_SECONDS,
            env=env | told,
            folder=f"{WORKING_COPY}/{_APP}",
        )

    def _drive(self, bench: Bench, puma: Daemon, database: Server, port: int) -> tuple[list[ParsedFile], Load]:
        def command(count: int) -> tuple[Command, float]:
            traffic = Traffic(port, "/", min(self._number("load_threads"), count), False, _REQUEST_SECONDS)
            return self._ab.for_requests(traffic, count), _REQUEST_SECONDS + count / _SLOWEST_PER_SECOND

        def read(output: str) -> ParsedFile:
            try:
                return self._ab.read(output)
            except WorkloadError as error:
                culprits = dict.fromkeys(re.findall(r"^mitigauge: (.*)", puma.child.output(), re.MULTILINE))
                raise WorkloadError(" ".join([str(error), *list(culprits)[:3]])) from None

        def observe() -> None:
            puma.observe()
            database.observe()

        if warmup := self._number("warmup"):
            read(bench.run(*command(warmup), measured=True))
        load = Load(bench, puma.child, self._ab.threads, observe, database=database.postmaster)
        return [read(load.run(*command(self._number("requests")))) for _ in range(self._number("batches"))], load


def _digest(*parts: object) -> str:
    import hashlib  # only here: the idle agent stays small

    return hashlib.sha256(repr(parts).encode()).hexdigest()
