"""Loads PostgreSQL clusters once, for reuse across trials and runs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.postgres.installations import Installation
from mitigauge_agent.workloads.postgres.server import SUPERUSER, Server, running_server
from mitigauge_agent.workloads.prepared import prepare_once
from mitigauge_core.host.kernel import IS_LINUX
from mitigauge_core.protocol import Params

# A fixed name, so that interruptions do not pile up leftovers.
WORKING_COPY = "working-copy"
EMPTY_CLUSTER_BYTES = 100e6
_SLOWEST_BYTES_PER_SECOND = 1e6
# A cluster that a crash interrupts is loaded again, so loading needs no durability.
_LOADING: Params = {"fsync": "off", "wal_level": "minimal", "max_wal_senders": 0, "maintenance_work_mem": "256MB"}
# Files whose names have five digits or more hold the user's tables and indexes, which no reader changes.
# Of the write-ahead log, only the file with the last checkpoint is needed, and the one after it.
_LINK_TABLES_AND_COPY_THE_REST = """
to=../$1 && mkdir "$1" && cd -- "$0"
control=$(LC_ALL=C "$2" .)
checkpoint=$(echo "$control" | sed -n 's/^Latest checkpoint.s REDO WAL file: *//p') && set --
for entry in *; do [ "$entry" = base ] || [ "$entry" = pg_wal ] || set -- "$@" "$entry"; done
cp -Rp "$@" "$to"
mkdir "$to/pg_wal"
for file in $(ls pg_wal | grep -x '[0-9A-F]*' | grep -A 1 -x "$checkpoint"); do cp -p "pg_wal/$file" "$to/pg_wal"; done
tables='[0-9][0-9][0-9][0-9][0-9]*'
for database in base/[0-9]*; do
    mkdir -p "$to/$database"
    find "$database" -type f -name "$tables" -exec sh -c 'ln "$@" "$0"' "$to/$database" {} +
    find "$database" -type f ! -name "$tables" -exec sh -c 'cp -p "$@" "$0"' "$to/$database" {} +
done
"""


def remove_leftovers(bench: Bench) -> None:
    bench.remove(bench.place.own(WORKING_COPY))


@dataclass(frozen=True)
class Dataset:
    installation: Installation
    label: str
    size_bytes: float

    @property
    def cluster(self) -> str:
        return f"{self.label}-pg{self.installation.major}"

    @property
    def time_limit(self) -> float:
        """Returns the seconds allowed for anything that goes through all of the data once."""
        return 600 + self.size_bytes / _SLOWEST_BYTES_PER_SECOND

    def prepare(self, bench: Bench, load: Callable[[Server], object]) -> None:
        def make(cluster: str) -> None:
            initdb = self.installation.folder / "initdb"
            bench.run([initdb, "-D", cluster, "-U", SUPERUSER, "-A", "trust", "--locale=C", "-E", "UTF8", "-N"], 600)
            with running_server(bench, self.installation, cluster, _LOADING) as server:
                load(server)
                bench.run(server.psql(), self.time_limit, stdin="VACUUM (FREEZE, ANALYZE);")
            self._flush(bench, cluster)

        bench.remove(WORKING_COPY)
        # Building an index sorts on disk.
        prepare_once(bench, self.cluster, 1.3 * self.size_bytes + EMPTY_CLUSTER_BYTES, make)

    def copy_for_writing(self, bench: Bench, wal_bytes: float) -> None:
        bench.remove(WORKING_COPY)
        bench.workspace.require_free(self.size_bytes + wal_bytes + EMPTY_CLUSTER_BYTES, f"A copy of {self.label}")
        bench.run(["cp", "-Rp", *(["--reflink=auto"] if IS_LINUX else []), self.cluster, WORKING_COPY], self.time_limit)
        self._flush(bench, WORKING_COPY)  # or the kernel would write it out while we measure

    def cluster_for_reading(self, bench: Bench) -> str:
        """Returns the folder of a cluster that this trial alone runs a server on.

        Trials that are alive together each get a copy. The copies share their tables, on disk and in the cache.
        """
        if not bench.place.sliced:
            return self.cluster
        copy = bench.place.own(WORKING_COPY)
        bench.remove(copy)
        bench.workspace.require_free(EMPTY_CLUSTER_BYTES, f"A copy of {self.label}")
        control_data = str(self.installation.folder / "pg_controldata")
        script = ["/bin/sh", "-ec", _LINK_TABLES_AND_COPY_THE_REST, self.cluster, copy, control_data]
        bench.finish(bench.start(script, name="Copying the data"), self.time_limit)
        return copy

    def _flush(self, bench: Bench, cluster: str) -> None:
        bench.run([self.installation.folder / "initdb", "--sync-only", "-D", cluster], self.time_limit)
