"""Quotes programs and paths for a disarm script."""

from __future__ import annotations

import shlex
from pathlib import Path

from mitigauge_core.host.system import System


def program(system: System, *names: str) -> str:
    """Returns the quoted full path of the first of these programs that is installed.

    It never returns a bare name, which the shell would look for outside the system's root.
    """
    return shlex.quote(system.which(*names) or str(system.path(f"/usr/bin/{names[0]}")))


def file(system: System, path: Path) -> str:
    return shlex.quote(str(system.path(path)))
