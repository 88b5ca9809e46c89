"""Reaches conda-forge and PyPI, through the mirrors that this host's conda, pixi and pip are told to use."""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from mitigauge.base.errors import UserError
from mitigauge_core.host.kit_format import PLATFORMS

if TYPE_CHECKING:
    import rattler

_DEFAULT_ALIAS = "https://conda.anaconda.org"
# The first that names a mirror wins.
_CONDA_FILES = ("~/.mambarc", "~/.condarc", "~/.conda/.condarc", "~/.config/conda/.condarc", "/etc/conda/.condarc")
# conda-forge's entry under `custom_channels`, and then `channel_alias`.
_ALIAS_KEYS = (r"[ \t]+conda-forge", "channel_alias")


def conda_forge() -> str:
    """Returns the channel's address, at the mirror that the environment or conda's settings name."""
    alias = os.environ.get("CONDA_CHANNEL_ALIAS") or os.environ.get("MAMBA_CHANNEL_ALIAS") or _alias_in_files()
    return f"{(alias or _DEFAULT_ALIAS).rstrip('/')}/conda-forge"


def conda_client() -> "rattler.Client":
    """Makes a client that uses the mirrors, proxies and sign-ins in rattler's and pixi's settings."""
    import rattler

    try:
        return rattler.Client.from_config(rattler.Config.load_from_default_locations("pixi"))
    except Exception as error:  # rattler's exceptions share no base class
        raise UserError(f"The settings of pixi or rattler cannot be used: {brief(error)}") from None


def download_wheel(requirement: str, platform: str, glibc: str, folder: Path) -> Path:
    """Downloads one wheel into `folder`, which must be empty, and returns its path."""
    machine = next(machine for machine, name in PLATFORMS.items() if name == platform)
    tags = [f"--platform=manylinux_2_{minor}_{machine}" for minor in range(17, int(glibc.split(".")[1]) + 1)]
    options = ["--quiet", "--no-input", "--disable-pip-version-check", "--no-deps", "--only-binary=:all:", *tags]
    command = [sys.executable, "-P", "-m", "pip", "download", *options, "--dest", str(folder), requirement]
    pip = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if pip.returncode != 0:
        raise UserError(f"pip could not download {requirement}: {brief(pip.stderr)}")
    return next(folder.glob("*.whl"))


def brief(cause: object) -> str:
    """Shortens an error to one line, without the password or token that a mirror's address may hold."""
    return re.sub(r"(?<=://)[^/\s]+@|(?<=/)t/[^/\s]+/", "", " ".join(str(cause).split()))[-300:]


def _alias_in_files() -> str | None:
    for path in (Path(name).expanduser() for name in (os.environ.get("CONDARC"), *_CONDA_FILES) if name):
        text = path.read_text(errors="replace") if os.access(path, os.R_OK) and path.is_file() else ""
        for key in _ALIAS_KEYS:
            if found := re.search(rf"""^{key}:[ \t]*["']?(https?://[^\s"']+)""", text, re.MULTILINE):
                return found[1]
    return None
