"""Lays out the data folder, and locks it so that only one service uses it at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mitigauge.base.errors import UserError
from mitigauge.base.locations import ADMIN_TOKEN_FILE
from mitigauge_core.host.files import make_public_folder, try_lock


@dataclass(frozen=True)
class DataFolder:
    root: Path

    @property
    def admin_token(self) -> Path:
        return self.root / ADMIN_TOKEN_FILE

    @property
    def agent(self) -> Path:
        return self.root / "agent"

    @property
    def cluster(self) -> Path:
        return self.root / "postgres"

    @property
    def ledger(self) -> Path:
        return self.root / "processes.json"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def secret_key(self) -> Path:
        return self.root / "secret-key"

    @property
    def sockets(self) -> Path:
        """Returns the path of a link to the socket folder. The link exists only while that folder does."""
        return self.root / "sockets"


@contextmanager
def hold(root: Path) -> Iterator[DataFolder]:
    """Creates the data folder if it is missing, and locks it until the block ends."""
    folder, lock_file = DataFolder(root), root / "serve.lock"
    try:
        make_public_folder(root)  # everything secret inside has a mode of its own
        lock = try_lock(lock_file)
        folder.logs.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"Cannot use the data folder {root}: {error.strerror}. Choose another with --data-dir."
        ) from None
    if lock is None:
        holder = lock_file.read_text(encoding="utf-8").strip() or "unknown"
        raise UserError(
            f"The data folder {root} is in use by another `mitigauge serve` (process {holder}). "
            "Stop it, or choose another folder with --data-dir."
        )
    with lock:
        lock.truncate(0)
        print(os.getpid(), file=lock, flush=True)
        yield folder
