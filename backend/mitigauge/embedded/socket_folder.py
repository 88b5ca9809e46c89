"""Makes the folder for the embedded servers' Unix sockets.

They ask for no password, so its mode is what guards them.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mitigauge_core.host.accounts import Account

_PREFIX = "mitigauge-sockets-"


@contextmanager
def socket_folder(link: Path, account: Account | None) -> Iterator[Path]:
    """Makes a private folder that lasts until the block ends. `link` points to it, so that it is found after a crash.

    It lies outside the data folder and TMPDIR, since a socket's path may have only about 100 bytes.
    """
    _remove(link)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir="/run" if os.access("/run", os.W_OK) else "/tmp"))
    link.symlink_to(folder)
    try:
        if account:
            os.chown(folder, account.uid, account.gid)
        yield folder
    finally:
        _remove(link)


def _remove(link: Path) -> None:
    if link.is_symlink():
        if link.readlink().name.startswith(_PREFIX):
            shutil.rmtree(link.readlink(), ignore_errors=True)
        link.unlink()
