"""Finds the PostgreSQL installations on this host. The agent uses their programs, never their servers."""

from __future__ import annotations

import glob
import os
import re
import shutil
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from mitigauge_agent.host.folders import kit_folder
from mitigauge_agent.host.packages import install_advice, install_command
from mitigauge_agent.host.programs import ask, stamp_of
from mitigauge_core.errors import WorkloadError
from mitigauge_core.protocol import Need, Params

_PREFERRED = "MITIGAUGE_AGENT_POSTGRES"
_USUAL_PLACES = (
    # The first three are where `mitigauge serve` installs its own.
    "/var/cache/mitigauge/postgresql-*/bin",
    "~/.cache/mitigauge/postgresql-*/bin",
    "~/Library/Caches/mitigauge/postgresql-*/bin",
    "/usr/lib/postgresql/*/bin",
    "/usr/lib/postgresql*/bin",
    "/usr/pgsql-*/bin",
    "/usr/local/pgsql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
)
_PROGRAMS = ("postgres", "initdb", "psql", "pgbench", "pg_isready")
_OLDEST_MAJOR = 10
_PACKAGES = {
    **dict.fromkeys(("dnf", "zypper"), "postgresql-server postgresql-contrib"),
    **dict.fromkeys(("apt", "pacman"), "postgresql"),
    "apk": "postgresql postgresql-contrib",
    "brew": "postgresql@18",
    "pkg": "postgresql17-server",
}


@dataclass(frozen=True)
class Installation:
    folder: Path
    major: int
    version: str


def find_installations() -> dict[str, Installation]:
    """Finds the installations, keyed by major version or, where that is taken, by folder. The first is the default."""
    on_path = shutil.which("postgres")
    preferred = [Path(folder) for folder in os.environ.get(_PREFERRED, "").split(os.pathsep) if folder]
    preferred.append(kit_folder() / "bin")
    if on_path:
        preferred.append(Path(on_path).resolve().parent)
    others = [Path(folder) for place in _USUAL_PLACES for folder in sorted(glob.glob(os.path.expanduser(place)))]  # noqa: PTH111, PTH207
    ordered = _inspect(preferred) + sorted(_inspect(others), key=lambda each: -each.major)
    found: dict[str, Installation] = {}
    for each in dict.fromkeys(ordered):
        found[str(each.folder) if str(each.major) in found else str(each.major)] = each
    return found


def chosen_installation(params: Params) -> Installation:
    found = find_installations()
    if not found:
        raise WorkloadError(no_installation())
    name = str(params.get("postgres", next(iter(found))))
    if name not in found:
        raise WorkloadError(f"PostgreSQL {name} is no longer installed here.")
    return found[name]


def postgres_need(installations: dict[str, Installation]) -> Need:
    return Need("PostgreSQL", bool(installations), install_command(_PACKAGES))


def no_installation() -> str:
    return (
        f"No PostgreSQL {_OLDEST_MAJOR} or later, with pgbench, was found where the workloads' account can run it. "
        f"{install_advice(_PACKAGES)} Or name its bin folder in {_PREFERRED}."
    )


def _inspect(folders: list[Path]) -> list[Installation]:
    found = []
    for folder in dict.fromkeys(Path(os.path.realpath(folder)) for folder in folders):
        if all(os.access(folder / program, os.X_OK) for program in _PROGRAMS):
            version = re.search(r"\(PostgreSQL\) (([0-9]+).*)", _version(folder, stamp_of(folder / "postgres")))
            if version and int(version[2]) >= _OLDEST_MAJOR:
                found.append(Installation(folder, int(version[2]), f"PostgreSQL {version[1]}"))
    return found


@lru_cache(maxsize=32)
def _version(folder: Path, _stamp: object) -> str:
    return ask([folder / "postgres", "--version"]) or ""
