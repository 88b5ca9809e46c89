"""Keeps assembled kits on disk, with the progress and failures that a host's processes share. It may be deleted."""

import hashlib
import time
from functools import lru_cache
from pathlib import Path

from mitigauge.base.locations import cache_dir
from mitigauge_core.host.files import make_public_folder
from mitigauge_core.host.kit_format import KitOffer, identity_of

# A failure is reported for this long, so that every waiting agent hears of it. After that, a request tries again.
_FAILURE_SECONDS = 10


class CachedKit:
    def __init__(self, kit: KitOffer) -> None:
        self._kit = kit
        self.folder = cache_dir() / "kits" / kit.platform
        self.archive = self.folder / f"{identity_of(kit.sha256)}.tar"
        self.work = self.folder / "work"
        self.lock_file = self.folder / "lock"
        self._progress = self.folder / "progress"
        self._failure = self.folder / "failure"

    def create(self) -> None:
        make_public_folder(self.folder)

    def is_ready(self) -> bool:
        try:
            return _sha256_at(self.archive, self.archive.stat().st_ctime_ns) == self._kit.sha256
        except FileNotFoundError:
            return False

    def progress(self) -> str:
        return _text_of(self._progress) or "starting"

    def report(self, progress: str) -> None:
        """Records how far the assembly has come, for other processes to show."""
        _rewrite(self._progress, progress)

    def recent_failure(self) -> str | None:
        try:
            return _text_of(self._failure) if time.time() - self._failure.stat().st_mtime < _FAILURE_SECONDS else None
        except FileNotFoundError:
            return None

    def record_failure(self, cause: str) -> None:
        _rewrite(self._failure, cause)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=8)
def _sha256_at(path: Path, _changed_at: int) -> str:
    """Caches a file's checksum until the file changes."""
    return sha256_of(path)


def _text_of(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8")
    except FileNotFoundError:
        return None


def _rewrite(path: Path, text: str) -> None:
    """Replaces the file in one step, so that a reader never sees half of it. Only the holder of the lock writes."""
    draft = path.with_suffix(".draft")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
