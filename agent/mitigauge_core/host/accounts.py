"""Finds, creates and removes the unprivileged accounts that root runs its children as."""

from __future__ import annotations

import contextlib
import fcntl
import os
import pwd
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_ADMIN_PATH = "/usr/sbin:/sbin:/usr/bin"
# Only root can open it. useradd locks it by other means than flock, so the two do not meet.
_ACCOUNTS_LOCK = "/etc/.pwd.lock"


@dataclass(frozen=True)
class Account:
    name: str
    uid: int
    gid: int


def is_root() -> bool:
    return os.geteuid() == 0


def find_account(*names: str) -> Account | None:
    for name in names:
        try:
            entry = pwd.getpwnam(name)
        except KeyError:
            continue
        return Account(name, entry.pw_uid, entry.pw_gid)
    return None


def system_account(name: str, fallback: str) -> Account | None:
    """Returns the account to run children as, or None if we are not root.

    It creates the account `name` if need be, and uses `fallback` where it cannot.
    """
    if not is_root():
        return None
    useradd = shutil.which("useradd", path=_ADMIN_PATH)
    if find_account(name) is None and useradd:
        with contextlib.suppress(OSError):  # a read-only /etc
            _add_account(useradd, name)
    account = find_account(name, fallback)
    if account is None:
        raise PermissionError(f"Create a system account named {name}: its programs must not run as root.")
    return account


def _add_account(useradd: str, name: str) -> None:
    """Runs useradd under a lock. If two ran at once for the same name, the second would give it another id."""
    options = ["--system", "--user-group", "--no-create-home", "--home-dir", "/nonexistent", "--shell", "/bin/false"]
    with os.fdopen(os.open(_ACCOUNTS_LOCK, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run([useradd, *options, name], capture_output=True, check=False)


def remove_account(name: str) -> None:
    userdel = shutil.which("userdel", path=_ADMIN_PATH)
    if find_account(name) and userdel:
        subprocess.run([userdel, name], capture_output=True, check=False)
    if find_account(name):
        raise PermissionError(f"The account {name} could not be removed. End its processes, and try again.")


def demotion(account: Account | None) -> dict[str, Any]:
    """Returns the arguments that make subprocess start a child as `account`."""
    return {} if account is None else {"user": account.uid, "group": account.gid, "extra_groups": []}


def can_reach(account: Account | None, path: Path) -> bool:
    """Says whether the account may enter this folder or run this program."""
    if account is None:
        return os.access(path, os.X_OK)
    asked = subprocess.run(["/bin/sh", "-c", 'test -x "$0"', path], cwd="/", check=False, **demotion(account))
    return asked.returncode == 0
