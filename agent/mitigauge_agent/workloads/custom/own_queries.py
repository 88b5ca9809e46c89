"""Runs an OLAP workload: a folder of the owner's queries, each timed against a restored dump."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Optional

from mitigauge_agent.host.definitions import DefinitionError, as_record
from mitigauge_agent.host.freezer import can_freeze
from mitigauge_agent.workloads.base import Measured, Sliced
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.custom.base import Custom
from mitigauge_agent.workloads.custom.discretion import discreetly, without_values
from mitigauge_agent.workloads.custom.dumps import Dump, dump_of
from mitigauge_agent.workloads.custom.scripts import read_script
from mitigauge_agent.workloads.postgres.datasets import EMPTY_CLUSTER_BYTES, WORKING_COPY, Dataset, remove_leftovers
from mitigauge_agent.workloads.postgres.installations import chosen_installation, find_installations, postgres_need
from mitigauge_agent.workloads.postgres.options import server_memory, server_options, server_parameters, wal_bytes
from mitigauge_agent.workloads.postgres.queries import TIMING_PARAMETERS, Query, time_queries
from mitigauge_agent.workloads.postgres.server import running_server
from mitigauge_agent.workloads.slices import Slices
from mitigauge_core.formats.values import canonical_value
from mitigauge_core.protocol import DiskTerm, DurationTerm, Parameter, WorkloadOffer
from mitigauge_core.workloads.parameters import members

_MOST_QUERIES = 500
_COMMENTS = re.compile(r"--.*|/\*[\s\S]*?\*/")
_LONE_QUERY = re.compile(r"[\s(]*(select|with|values|table)\b[^;\\]*;?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class _Recipe:
    dump: str
    queries: str
    database: str = "postgres"
    disk: Optional[str] = None
    writes: bool = False
    same_answers: bool = False


class OwnQueries(Custom, Sliced):
    _recipe: _Recipe
    _dump: Dump
    _texts: dict[str, str]

    @classmethod
    def read(cls) -> None:
        recipe = cls._recipe = as_record(_Recipe, cls.definition.rest["sql"], "[sql]")
        cls._dump = dump_of(cls.definition, recipe.dump, recipe.database, recipe.disk)
        folder = cls.definition.beside(recipe.queries)
        try:
            files = sorted(set(folder.glob("[!.]*.[sS][qQ][lL]")) - {cls._dump.path}, key=_in_order)
        except OSError as error:
            raise DefinitionError(f"{folder} cannot be read: {error.strerror}") from None
        if not 1 <= len(files) <= _MOST_QUERIES:
            raise DefinitionError(f"{folder} must be a folder of 1 to {_MOST_QUERIES} files that end in .sql")
        # Blanks and commas would split a query's name in a list of names, so they are replaced.
        cls._texts = {re.sub(r"[^\w.-]+", "_", path.stem): read_script(path) for path in files}
        if len(cls._texts) < len(files):
            raise DefinitionError(f"two files in {folder} have the same name, but for blanks and punctuation")
        cls.offer()

    @classmethod
    def digest(cls) -> str:
        return cls.definition.digest(cls._texts, cls._dump.digest)

    @classmethod
    def offer(cls) -> WorkloadOffer:
        installations = find_installations()
        built_in = [cls._query_parameter(), *TIMING_PARAMETERS, *server_parameters(installations)]
        restored = cls._dump.restored_bytes
        return WorkloadOffer(
            name=cls.name,
            description=cls.definition.description,
            category=cls.definition.category or "olap",
            parameters=cls.definition.with_parameters(built_in),
            trial_duration=[DurationTerm(1, ["query"]), DurationTerm(1, ["query", "samples"])],
            preparation_duration=[DurationTerm(2 + restored / 30e6)],
            cases="query",
            needs=[postgres_need(installations)],
            disk=[DiskTerm(EMPTY_CLUSTER_BYTES + restored * (2.3 if cls._recipe.writes else 1.3))],
            custom=True,
            sliced_when=[{}] if can_freeze() and not cls._recipe.writes else [],
            sliced_memory=server_memory(),
        )

    def prepare(self, bench: Bench) -> None:
        self.require_unchanged()
        self.remove_outdated_data(bench, self._dump.digest)
        dataset = self._dataset()
        with discreetly(bench) as discreet:
            dataset.prepare(discreet, lambda server: self._dump.restore(discreet, server, dataset.time_limit))

    def set_up(self, bench: Bench) -> None:
        self.require_unchanged()
        if self._recipe.writes:
            self._dataset().copy_for_writing(bench, wal_bytes(self.params))

    def slices(self, bench: Bench) -> Slices[Measured]:
        dataset, writes = self._dataset(), self._recipe.writes
        options = {"autovacuum": "off", "default_transaction_read_only": not writes, **server_options(self.params)}
        cluster = WORKING_COPY if writes else dataset.cluster_for_reading(bench)
        with discreetly(bench) as discreet, running_server(discreet, dataset.installation, cluster, options) as server:
            server.database = self._dump.database
            server.verify()
            names = members(self._query_parameter(), self.params)
            timed = yield from time_queries(discreet, server, map(self._query, names), self.params)
        measurements = [replace(each, problem=without_values(each.problem)) if each.problem else each for each in timed]
        return Measured(measurements, dataset.installation.version)

    def clean_up(self, bench: Bench) -> None:
        remove_leftovers(bench)

    @classmethod
    def _query_parameter(cls) -> Parameter:
        help_text = "The queries to run; all by default."
        return Parameter("query", "list", help_text, choices=list(cls._texts), identifies=False)

    def _dataset(self) -> Dataset:
        label = self.data_name(self._dump.digest)
        return Dataset(chosen_installation(self.params), label, self._dump.restored_bytes)

    def _query(self, name: str) -> Query:
        # The agent does the timing, and a file's own \timing would switch that off.
        text = re.sub(r"(?m)^\s*\\timing\b.*", "", self._texts[name])
        bare = _COMMENTS.sub(" ", text).strip()
        return Query(
            canonical_value(name),
            text if bare.endswith(";") else f"{text}\n;",
            explain=_LONE_QUERY.fullmatch(bare) is not None,
            answer="digest" if self._recipe.same_answers else "ignored",
            variables=self.own_values(),
        )


def _in_order(path: Path) -> tuple[list[tuple[int, str]], str]:
    """Makes a sort key that puts q2 before q10."""
    parts = re.findall(r"([0-9]{0,18})([^0-9]*)", path.stem.lower())
    return [(int(digits or 0), rest) for digits, rest in parts], path.name
