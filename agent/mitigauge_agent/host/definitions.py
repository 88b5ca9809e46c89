"""Reads the TOML files by which the host's owner adds to what the agent may run."""

from __future__ import annotations

import os
import re
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any, TypeVar

from mitigauge_agent.host.decoding import decode_file
from mitigauge_agent.host.folders import config_folder
from mitigauge_core.errors import unknown_name
from mitigauge_core.toml_tables import parse_toml
from mitigauge_core.wire import NotUnderstood, decode

T = TypeVar("T")
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
_MOST_BYTES = 256 * 1024


class DefinitionError(ValueError):
    """A definition file is faulty. The message says what to mend, and the caller adds the file's name."""


def definition_files(kind: str) -> dict[str, Path]:
    """Finds the TOML files in the configuration folder `kind`, keyed by their stems in lower case."""
    found = sorted((config_folder() / kind).glob("[!.]*.[tT][oO][mM][lL]"))
    return {path.stem.lower(): path for path in found}


def read_table(path: Path) -> dict[str, Any]:
    if not _NAME.fullmatch(path.stem.lower()):
        raise DefinitionError("its name must be at most 64 letters, digits, dots, hyphens and underscores")
    try:
        with path.open("rb") as file:
            for status in (os.fstat(file.fileno()), path.parent.stat()):
                # A user's umask often leaves the user's own group able to write.
                if status.st_uid not in (0, os.geteuid()) or status.st_mode & (0o002 if os.geteuid() else 0o022):
                    raise DefinitionError(
                        "it and its folder must belong to the agent's user, and be writable by no other"
                    )
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise DefinitionError(f"it is larger than {_MOST_BYTES // 1024} kB")
    except OSError as error:
        raise DefinitionError(str(error.strerror)) from None
    try:
        return parse_toml(decode_file(content))
    except UnicodeDecodeError:
        raise DefinitionError("it is not UTF-8 text") from None
    except ValueError as error:
        raise DefinitionError(f"it is not TOML: {error}") from None


def as_record(kind: type[T], table: object, where: str = "") -> T:
    """Converts `table` to the dataclass `kind`. Keys may be in any case, with hyphens or underscores."""
    if not isinstance(table, dict):
        raise DefinitionError(f"{where or 'it'} must be a table")
    given = {key.lower().replace("-", "_"): value for key, value in table.items()}
    known = {each.name: each for each in fields(kind)}  # type: ignore[arg-type]
    inside = f" in {where}" if where else ""
    if len(given) < len(table):
        raise DefinitionError(f"a key{inside} is given twice, in two spellings")
    if unknown := given.keys() - known.keys():
        raise DefinitionError(unknown_name("key", min(unknown), known, inside).rstrip("."))
    for key, each in known.items():
        if key not in given and each.default is MISSING and each.default_factory is MISSING:
            raise DefinitionError(f"the key {key} is missing{inside}")
    try:
        return decode(kind, given)
    except NotUnderstood as error:
        raise DefinitionError(f"{str(error).partition('.')[2]}{inside}") from None
