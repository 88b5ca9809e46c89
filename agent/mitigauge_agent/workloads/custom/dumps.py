"""Restores the owner's own database into one of the agent's clusters."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from mitigauge_agent.host.definitions import DefinitionError
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.custom.base import require_readable
from mitigauge_agent.workloads.custom.definition import Definition, bytes_of, digest_of
from mitigauge_agent.workloads.postgres.server import Server
from mitigauge_core.errors import WorkloadError

# How much larger a database is than its dump, at a guess: with indexes, and unpacked if need be.
_GROWTH_OF_TEXT, _GROWTH_OF_PACKED = 3, 12
# The cluster has none of the owner's roles, and the measured session needs no rights of theirs.
_HARMLESS = re.compile(r'role ".*" (does not exist|already exists)|schema "public" already exists')
_LIST_DATABASES = "SELECT datname FROM pg_database WHERE NOT datistemplate AND datname <> 'postgres' ORDER BY 1;"


@dataclass(frozen=True)
class Dump:
    path: Path
    database: str
    restored_bytes: float
    # Changes when the dump does.
    digest: str

    def restore(self, bench: Bench, server: Server, seconds: float) -> None:
        require_readable(bench, self.path)
        if _is_archive(self.path):
            options = ("--no-owner", "--no-privileges", "--no-tablespaces", "--no-subscriptions", "--exit-on-error")
            bench.run(server.client("pg_restore", *options, "-d", "postgres", str(self.path)), seconds)
        else:
            self._run_script(bench, server, seconds)
        others = bench.run(server.psql(), 60, stdin=_LIST_DATABASES).splitlines()
        if self.database not in (others or ["postgres"]):
            advice = f"Name one with database = {others[0]!r}." if others else "Leave out the key database."
            raise WorkloadError(f"The dump makes {', '.join(others) or 'no database of its own'}. {advice}")
        server.database = self.database

    def _run_script(self, bench: Bench, server: Server, seconds: float) -> None:
        # Terse, since an error's detail quotes the data.
        psql = server.client("psql", "-Xq", "-v", "VERBOSITY=terse", "-o", "/dev/null", "postgres")
        unpack = "gzip -dc" if self.path.suffix.lower() == ".gz" else "cat"
        script = f'{{ {unpack} <"$0" || echo "ERROR:  the dump is damaged" >&2; }} | "$@"'
        output = bench.run(["/bin/sh", "-c", script, self.path, *psql], seconds, quiet=True)
        errors = [line for line in re.findall(r"(?:ERROR|error): +(.*)", output) if not _HARMLESS.match(line)]
        if errors:
            raise WorkloadError(f"{self.path.name} could not be restored: ERROR: {errors[0][:300]}")


def dump_of(definition: Definition, path: str, database: str, disk: str | None) -> Dump:
    where = definition.beside(path)
    if not re.fullmatch(r"\w[\w.-]*", database):
        raise DefinitionError("database must be a name of letters, digits, dots, hyphens and underscores")
    try:
        files = sorted(where.iterdir()) if where.is_dir() else [where]
        stamps = [(each.name, each.stat().st_size, each.stat().st_mtime_ns) for each in files]
        packed = where.suffix.lower() == ".gz" or _is_archive(where)
    except OSError as error:
        raise DefinitionError(f"the dump {where} cannot be read: {error.strerror}") from None
    guess = sum(size for _, size, _ in stamps) * (_GROWTH_OF_PACKED if packed else _GROWTH_OF_TEXT)
    return Dump(where, database, bytes_of(disk, "disk") if disk else guess, digest_of(stamps, database))


def _is_archive(path: Path) -> bool:
    """Says whether the dump is in one of pg_dump's formats other than plain SQL."""
    if path.is_dir():
        return True
    with path.open("rb") as file:
        return file.read(7).startswith((b"PGDMP", b"toc.dat"))
