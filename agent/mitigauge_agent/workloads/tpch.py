"""Measures OLAP with the 22 queries derived from TPC-H. psql times each in a session of its own."""

from __future__ import annotations

import re
import shlex
from dataclasses import replace
from pathlib import Path

from mitigauge_agent.host.freezer import can_freeze
from mitigauge_agent.host.tools import Tool
from mitigauge_agent.workloads.base import Measured, Sliced, bundled
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.postgres.datasets import EMPTY_CLUSTER_BYTES, Dataset, remove_leftovers
from mitigauge_agent.workloads.postgres.installations import (
    chosen_installation,
    find_installations,
    no_installation,
    postgres_need,
)
from mitigauge_agent.workloads.postgres.options import server_memory, server_options, server_parameters
from mitigauge_agent.workloads.postgres.queries import TIMING_PARAMETERS, Query, time_queries
from mitigauge_agent.workloads.postgres.server import Server, running_server
from mitigauge_agent.workloads.slices import Slices
from mitigauge_core.protocol import DiskTerm, DurationTerm, Parameter, WorkloadOffer
from mitigauge_core.workloads.parameters import members

_TABLES = ("region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem")
_BYTES_PER_SCALE = 1.7e9
_GENERATOR = Tool("tpchgen-cli")
_QUERY = Parameter(
    "query",
    "list",
    "The queries to run, such as 1-6+14; all by default.",
    choices=[str(number) for number in range(1, 23)],
    identifies=False,
)


class Tpch(Sliced):
    name = "tpch"

    @classmethod
    def offer(cls) -> WorkloadOffer:
        installations = find_installations()
        return WorkloadOffer(
            name=cls.name,
            description="OLAP on PostgreSQL: the time of each of 22 queries derived from TPC-H.",
            category="olap",
            parameters=[
                Parameter("scale", "number", "Size, at about 1.7 GB a unit.", 0.1, 0.01, 100_000),
                _QUERY,
                *TIMING_PARAMETERS,
                *server_parameters(installations),
            ],
            trial_duration=[
                DurationTerm(0.3),
                DurationTerm(0.015, ["query"]),
                DurationTerm(0.04, ["query", "samples"]),
                DurationTerm(0.8, ["query", "scale"]),
                DurationTerm(0.8, ["query", "scale", "samples"]),
            ],
            preparation_duration=[DurationTerm(10), DurationTerm(45, ["scale"])],
            cases="query",
            unavailable=None if installations else no_installation(),
            needs=[postgres_need(installations), replace(_GENERATOR.need(), install="pipx install tpchgen-cli")],
            disk=[DiskTerm(EMPTY_CLUSTER_BYTES), DiskTerm(1.3 * _BYTES_PER_SCALE, ["scale"])],
            sliced_when=[{}] if can_freeze() else [],
            sliced_memory=server_memory(),
        )

    def prepare(self, bench: Bench) -> None:
        dataset = self._dataset()

        def load(server: Server) -> None:
            generator = bench.workspace.reachable(_GENERATOR.require().resolve())
            bench.run(server.psql(), dataset.time_limit, stdin=self._loading_script(generator))

        dataset.prepare(bench, load)

    def slices(self, bench: Bench) -> Slices[Measured]:
        dataset = self._dataset()
        queries = query_texts(float(self.params["scale"]))
        # Autovacuum could analyse the tables anew, and so change the plans between trials.
        options = {"autovacuum": "off", **server_options(self.params)}
        cluster, (_, cpus) = dataset.cluster_for_reading(bench), bench.place.pin_apart(generator_threads=1)
        with running_server(bench, dataset.installation, cluster, options, cpus) as server:
            server.verify()
            generator = bench.run(server.psql(), 60, stdin="SELECT version FROM generator;").strip()
            numbers = [int(number) for number in members(_QUERY, self.params)]
            chosen = [Query(number, queries[number], never_waits=True) for number in numbers]
            measurements = yield from time_queries(bench, server, chosen, self.params)
        return Measured(measurements, f"{dataset.installation.version}; {generator}")

    def clean_up(self, bench: Bench) -> None:
        remove_leftovers(bench)

    def _dataset(self) -> Dataset:
        scale = self.params["scale"]
        return Dataset(chosen_installation(self.params), f"tpch-{scale}", float(scale) * _BYTES_PER_SCALE)

    def _loading_script(self, generator: Path) -> str:
        def program(*arguments: str) -> str:
            return "PROGRAM '" + shlex.join([str(generator), *arguments]).replace("'", "''") + "'"

        scale = str(self.params["scale"])
        copies = [
            f"COPY {table} FROM {program('csv', '-q', '-s', scale, '-T', table, '--stdout')} "
            "(FORMAT csv, HEADER, FREEZE);"
            for table in _TABLES
        ]
        # The data may outlive the generator, so it carries that version with it.
        version = f"CREATE TABLE generator (version text); COPY generator FROM {program('--version')};"
        tables, indexes = bundled("tpch_sql/tables.sql"), bundled("tpch_sql/indexes.sql")
        return "\n".join(["BEGIN;", tables, version, *copies, "COMMIT;", indexes])


def query_texts(scale: float) -> dict[int, str]:
    text = bundled("tpch_sql/queries.sql").replace(":scale", repr(scale))
    parts = re.split(r"^-- Query ([0-9]+)$", text, flags=re.MULTILINE)
    return {int(number): query.strip() for number, query in zip(parts[1::2], parts[2::2])}
