"""Starts the embedded Valkey, or Redis. It saves nothing to disk, since PostgreSQL knows all the work that is due."""

import os
from pathlib import Path

from mitigauge.embedded.child import Command
from mitigauge.embedded.data_folder import DataFolder
from mitigauge.embedded.supervisor import Supervisor
from mitigauge_core.host.accounts import Account

_SOCKET = "valkey"


def redis_url(sockets: Path) -> str:
    return f"unix://{sockets / _SOCKET}"


def start_valkey(
    supervisor: Supervisor, program: Path, data: DataFolder, sockets: Path, account: Account | None
) -> str:
    """Starts the server, and returns its URL once it listens."""
    socket = sockets / _SOCKET
    supervisor.start(
        Command(
            "Valkey",
            [program, "--port", "0", "--unixsocket", socket, "--dir", sockets, "--save", "", "--appendonly", "no"],
            {"PATH": os.defpath, "LC_ALL": "C"},
            log=data.logs / "valkey.log",
            account=account,
        )
    )
    supervisor.wait_until(socket.exists, "Valkey")
    return redis_url(sockets)
