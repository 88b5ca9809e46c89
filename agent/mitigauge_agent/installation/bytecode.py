"""Adds bytecode to the one-file agent. Python keeps none for a zipapp, and would compile it at every start."""

from __future__ import annotations

import io
import marshal
import zipfile
from importlib.util import MAGIC_NUMBER, source_hash
from pathlib import Path

_UNCHECKED_HASH = (1).to_bytes(4, "little")  # PEP 552


def with_bytecode(zipapp: Path, installed_at: Path) -> bytes:
    """Returns the zipapp's archive with bytecode added and no `#!` line.

    Any other version of Python passes over the bytecode, and reads the source.
    """
    archive = io.BytesIO()
    with zipfile.ZipFile(zipapp) as given, zipfile.ZipFile(archive, "w") as made:
        for name in given.namelist():
            if name.endswith(".pyc"):
                continue
            content = given.read(name)
            made.writestr(zipfile.ZipInfo(name), content)
            if name.endswith(".py"):
                made.writestr(zipfile.ZipInfo(f"{name}c"), _compiled(content, installed_at / name))
    return archive.getvalue()


def _compiled(source: bytes, shown_as: Path) -> bytes:
    code = compile(source, str(shown_as), "exec", dont_inherit=True)
    return MAGIC_NUMBER + _UNCHECKED_HASH + source_hash(source) + marshal.dumps(code)
