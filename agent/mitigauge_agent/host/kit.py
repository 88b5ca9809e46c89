"""Says which kit is installed.

The kit's folder holds `kit-IDENTITY`, and a link `bin` that leads into it. Changing that link replaces the kit.
"""

from __future__ import annotations

import re
from pathlib import Path

from mitigauge_agent.host.folders import kit_folder

HOME_NAME = re.compile(r"kit-([0-9a-f]{12})")


def home_of(identity: str) -> Path:
    return kit_folder() / f"kit-{identity}"


def installed_kit() -> str | None:
    """Returns the installed kit's identity, which is the first digits of its checksum, or None if there is no kit."""
    link = kit_folder() / "bin"
    try:
        named = HOME_NAME.fullmatch(str(link.readlink().parent))
        return named[1] if named and link.exists() else None
    except OSError:
        return None
