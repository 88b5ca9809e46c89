"""Reads the owner's SQL files."""

from __future__ import annotations

import os
import stat
from pathlib import Path

from mitigauge_agent.host.decoding import decode_file
from mitigauge_agent.host.definitions import DefinitionError

_MOST_BYTES = 1024**2


def read_script(path: Path) -> str:
    try:
        # No link: its target might be a file that only root may read, and an error would quote that.
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)) as file:
            content = file.read(_MOST_BYTES + 1) if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else b""
        if len(content) > _MOST_BYTES:
            raise DefinitionError(f"{path} is larger than 1 MB")
        text = decode_file(content).replace("\r\n", "\n").strip()
    except OSError as error:
        is_link = os.path.islink(path)  # noqa: PTH114 - Path's own raises for a name that is too long
        raise DefinitionError(f"{path} {'is a link' if is_link else f'cannot be read: {error.strerror}'}") from None
    except UnicodeDecodeError:
        raise DefinitionError(f"{path} is not UTF-8 text") from None
    if not text or "\0" in text:
        raise DefinitionError(f"{path} is {'not UTF-8 text' if text else 'empty'}")
    return text
