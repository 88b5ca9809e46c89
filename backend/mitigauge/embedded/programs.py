"""Finds PostgreSQL and Valkey: in the folders that were given, or else in conda-forge's builds."""

import os
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from mitigauge.base.errors import UserError
from mitigauge.embedded import conda
from mitigauge.embedded.console import say

PACKAGES = ("postgresql 18.*", "valkey-server")


class Programs:
    def __init__(self, bin_dirs: Sequence[Path]) -> None:
        self._bin_dirs = bin_dirs

    def postgres_folder(self) -> Path:
        return self._find("postgres").parent

    def valkey_server(self) -> Path:
        return self._find("valkey-server", "redis-server")

    def _find(self, *names: str) -> Path:
        for folder in self._folders:
            for name in names:
                if found := shutil.which(name, path=folder):
                    return Path(found).absolute()
        places = ", ".join(map(str, self._bin_dirs)) + " or on PATH" if self._bin_dirs else self._folders[0]
        raise UserError(f"There is no {' or '.join(names)} in {places}. Name its folder with --bin-dir.")

    @cached_property
    def _folders(self) -> list[Path]:
        if self._bin_dirs:
            return [*self._bin_dirs, *map(Path, os.get_exec_path())]
        if not conda.is_installed(PACKAGES):
            say("Installing PostgreSQL and Valkey from conda-forge, once.")
        try:
            return [conda.install(PACKAGES)]
        except UserError as error:
            raise UserError(f"{str(error).rstrip('.')}. On an offline host, use --bin-dir.") from None
