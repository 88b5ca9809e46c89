"""Starts the embedded PostgreSQL, and creates its cluster and database on the first start."""

import os
import shutil
import signal
from pathlib import Path
from urllib.parse import quote

import psycopg
from psycopg import pq

from mitigauge.base.errors import UserError, first_line
from mitigauge.embedded.child import Command
from mitigauge.embedded.data_folder import DataFolder
from mitigauge.embedded.supervisor import Supervisor
from mitigauge_core.host.accounts import Account, can_reach
from mitigauge_core.host.kernel import IS_LINUX, read_value
from mitigauge_core.host.processes import find_process

_NAME = "mitigauge"  # of the role and of the database
_ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}


def database_url(sockets: Path, database: str = _NAME) -> str:
    # The port only names the socket. It is given so that PGPORT cannot change it.
    return f"postgresql://{_NAME}@/{database}?host={quote(str(sockets))}&port=5432"


def start_postgres(
    supervisor: Supervisor, programs: Path, data: DataFolder, sockets: Path, account: Account | None
) -> str:
    """Starts PostgreSQL, and returns its URL once it takes connections."""

    def command(program: str, cluster: Path, *options: str) -> Command:
        path, descriptors = _reachable_path(cluster, account)
        return Command(
            "PostgreSQL",
            [programs / program, "-D", path, *options],
            _ENVIRONMENT,
            log=data.logs / "postgres.log",
            account=account,
            descriptors=descriptors,
            stop_signal=signal.SIGINT,  # SIGTERM would wait for every client to leave
            grace_seconds=60,
        )

    if not data.cluster.exists():
        draft = _empty_folder(data.cluster.with_suffix(".draft"), account)
        supervisor.run_once(command("initdb", draft, f"--username={_NAME}", "--auth=trust", "--encoding=UTF8"))
        draft.rename(data.cluster)
    _remove_stale_lock(data.cluster)
    supervisor.start(command("postgres", data.cluster, "--listen_addresses=", f"--unix_socket_directories={sockets}"))
    maintenance_url = database_url(sockets, "postgres")
    supervisor.wait_until(lambda: _accepts_connections(maintenance_url), "PostgreSQL")
    _create_database(maintenance_url)
    return database_url(sockets)


def _empty_folder(path: Path, account: Account | None) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(mode=0o700)
    if account:
        os.chown(path, account.uid, account.gid)
    return path


def _reachable_path(cluster: Path, account: Account | None) -> tuple[Path, list[int]]:
    """Returns a path by which the account can reach the cluster, and the descriptors that this path needs."""
    if account is None or can_reach(account, cluster.parent):
        return cluster, []
    if not IS_LINUX:
        raise UserError(f"The user {account.name} cannot reach {cluster.parent}. Choose another with --data-dir.")
    # Root opens the folder and hands it down, so no folder above it has to be loosened.
    descriptor = os.open(cluster, os.O_RDONLY | os.O_DIRECTORY)
    return Path(f"/proc/self/fd/{descriptor}"), [descriptor]


def _remove_stale_lock(cluster: Path) -> None:
    """Removes PostgreSQL's lock file unless a running PostgreSQL holds it.

    PostgreSQL itself would take a zombie, or another process that now has the id, for the server that left the file.
    """
    lock = cluster / "postmaster.pid"
    pid = (read_value(lock) or "").partition("\n")[0]
    holder = find_process(int(pid)) if pid.isdigit() else None
    if lock.exists() and (holder is None or holder.name != "postgres"):
        lock.unlink()


def _accepts_connections(url: str) -> bool:
    return pq.PGconn.ping(url.encode()) == pq.Ping.OK


def _create_database(maintenance_url: str) -> None:
    try:
        with psycopg.connect(maintenance_url, autocommit=True) as connection:
            if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [_NAME]).fetchone():
                connection.execute(f"CREATE DATABASE {_NAME}")
    except psycopg.Error as error:
        raise UserError(f"Cannot set up the database: {first_line(error)}") from None
