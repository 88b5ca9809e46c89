"""Which kit is installed. Its folder holds `kit-IDENTITY`, and the link `bin` into it, whose change replaces a kit."""

from __future__ import annotations

import re
from pathlib import Path

from mitigauge_agent.host.folders import kit_folder

HOME_NAME = re.compile(r"kit-([0-9a-f]{12})")


def home_of(identity: str) -> Path:
    return kit_folder() / f"kit-{identity}"


def installed_kit() -> str | None:
    """The first digits of its checksum."""
    link = kit_folder() / "bin"
    try:
        named = HOME_NAME.fullmatch(str(link.readlink().parent))
        return named[1] if named and link.exists() else None
    except OSError:
        return None
