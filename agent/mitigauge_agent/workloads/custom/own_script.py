"""Runs an OLTP workload: the owner's pgbench script, against a restored dump or pgbench's own tables."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Optional

from mitigauge_agent.host.cpus import Cpus
from mitigauge_agent.host.definitions import as_record
from mitigauge_agent.workloads.base import Measured
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.custom.base import Custom
from mitigauge_agent.workloads.custom.discretion import discreetly
from mitigauge_agent.workloads.custom.dumps import Dump, dump_of
from mitigauge_agent.workloads.custom.scripts import read_script
from mitigauge_agent.workloads.pgbench import BYTES_PER_SCALE, Pgbench
from mitigauge_agent.workloads.postgres.datasets import EMPTY_CLUSTER_BYTES, Dataset
from mitigauge_agent.workloads.postgres.installations import chosen_installation
from mitigauge_agent.workloads.postgres.options import wal_bytes
from mitigauge_agent.workloads.postgres.server import Server
from mitigauge_agent.workloads.slices import Slices
from mitigauge_core.protocol import Caution, DiskTerm, DurationTerm, Parameter, WorkloadOffer

_COPY_OF_SCRIPT = "own-script.sql"
_READ_EVERY_TABLE = r"SELECT format('SELECT count(*) FROM %s', relid::regclass) FROM pg_stat_user_tables \gexec"


@dataclass(frozen=True)
class _Recipe:
    script: str
    dump: Optional[str] = None
    database: str = "postgres"
    disk: Optional[str] = None
    writes: bool = True


class OwnScript(Custom, Pgbench):
    _recipe: _Recipe
    _dump: Dump | None
    _text: str

    @classmethod
    def read(cls) -> None:
        recipe = cls._recipe = as_record(_Recipe, cls.definition.rest["pgbench"], "[pgbench]")
        cls._text = read_script(cls.definition.beside(recipe.script))
        cls._dump = dump_of(cls.definition, recipe.dump, recipe.database, recipe.disk) if recipe.dump else None
        cls.offer()

    @classmethod
    def digest(cls) -> str:
        return cls.definition.digest(cls._text, cls._dump.digest if cls._dump else None)

    @classmethod
    def offer(cls) -> WorkloadOffer:
        pgbench, dump, writes = Pgbench.offer(), cls._dump, cls._recipe.writes
        left_out = ("mode", "scale") if dump else ("mode",)
        copies = 2.3 if writes else 1.3
        data = DiskTerm(copies * dump.restored_bytes) if dump else DiskTerm(copies * BYTES_PER_SCALE, ["scale"])
        return replace(
            pgbench,
            name=cls.name,
            description=cls.definition.description,
            category=cls.definition.category or "oltp",
            parameters=cls.definition.with_parameters(
                [_for_any_script(each) for each in pgbench.parameters if each.name not in left_out]
            ),
            preparation_duration=[DurationTerm(2 + dump.restored_bytes / 30e6)]
            if dump
            else pgbench.preparation_duration,
            disk=[DiskTerm(EMPTY_CLUSTER_BYTES + (wal_bytes({}) if writes else 0)), data],
            custom=True,
            # A sleep would pass while the script is held still.
            sliced_when=[{}] if pgbench.sliced_when and not writes and "sleep" not in cls._text.lower() else [],
        )

    def prepare(self, bench: Bench) -> None:
        self.require_unchanged()
        if dump := self._dump:
            self.remove_outdated_data(bench, dump.digest)
            dataset = self._dataset()
            with discreetly(bench) as discreet:
                dataset.prepare(discreet, lambda server: dump.restore(discreet, server, dataset.time_limit))
        else:
            super().prepare(bench)

    def set_up(self, bench: Bench) -> None:
        self.require_unchanged()
        bench.write(_COPY_OF_SCRIPT, self._text + "\n")
        super().set_up(bench)

    def slices(self, bench: Bench) -> Slices[Measured]:
        with discreetly(bench) as discreet:
            return (yield from super().slices(discreet))

    def clean_up(self, bench: Bench) -> None:
        bench.remove(_COPY_OF_SCRIPT)
        super().clean_up(bench)

    @property
    def _writes(self) -> bool:
        return self._recipe.writes

    def _dataset(self) -> Dataset:
        if self._dump is None:
            return super()._dataset()
        label = self.data_name(self._dump.digest)
        return Dataset(chosen_installation(self.params), label, self._dump.restored_bytes)

    def _script(self) -> list[str | int]:
        values = {**({} if self._dump else {"scale": self._scale}), **self.own_values()}
        return ["-f", _COPY_OF_SCRIPT, *(f"--define={name}={value}" for name, value in values.items())]

    def _warm_up(self, bench: Bench, server: Server, cpus: Cpus | None) -> float | None:
        server.database = self._dump.database if self._dump else server.database
        self._read_into_memory(bench, server, _READ_EVERY_TABLE)
        return None if self._writes else self._run_untimed(bench, server, self._script(), cpus)

    def _cautions(self) -> list[Caution]:
        return []


def _for_any_script(parameter: Parameter) -> Parameter:
    """Lengthens a trial that takes turns, since a script's transactions may be far slower than pgbench's own."""
    if parameter.when_sliced is None:
        return parameter
    return replace(parameter, when_sliced=min(3 * parameter.when_sliced, float(parameter.default or 0)))
