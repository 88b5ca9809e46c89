"""Packs the agent into one file that Python 3.9 or later can run."""

import io
import zipfile
from functools import cache
from importlib.metadata import distribution
from importlib.resources import files as package_files
from pathlib import Path

_PACKAGES = ("mitigauge_core", "mitigauge_agent")
_MAIN = "from mitigauge_agent.cli import main\n\nmain()\n"


@cache
def agent_zipapp() -> bytes:
    packages = [Path(str(package_files(name))) for name in _PACKAGES]
    files = {
        str(path.relative_to(package.parent)): path.read_bytes()
        for package in packages
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    for path in distribution("tomli").files or []:
        if path.suffix == ".py" or path.name == "LICENSE":
            files[f"tomli/{path.name}"] = path.read_binary()
    files["__main__.py"] = _MAIN.encode()

    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as contents:
        for name in sorted(files):  # with ZipInfo's fixed date, one release always gives the same bytes
            contents.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED)
    # Added afterwards, so that no offset in the archive counts it and installing can replace it.
    return b"#!/usr/bin/env python3\n" + archive.getvalue()
