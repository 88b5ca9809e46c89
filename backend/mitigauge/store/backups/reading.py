"""Opens a backup, and refuses one that is damaged or too new."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from pydantic import ValidationError

from mitigauge import __version__
from mitigauge.base.errors import UserError
from mitigauge.store.backups.manifest import FORMAT, MANIFEST, BackupManifest, Edition, Table
from mitigauge.store.revisions import KNOWN_REVISIONS

_CHUNK_BYTES = 2**18
_MOST_MANIFEST_BYTES = 2**22
# What zipfile raises, depending on which bytes are wrong. RuntimeError: encrypted, or compressed in an unknown way.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError)


class Backup:
    def __init__(self, file: IO[bytes]) -> None:
        try:
            self._archive = zipfile.ZipFile(file)
            with self._archive.open(MANIFEST) as member:
                text = member.read(_MOST_MANIFEST_BYTES)
        except _UNREADABLE:
            raise UserError("This is not a whole backup made by `mitigauge backup`.") from None
        with _manifest_checked():
            edition = Edition.model_validate_json(text)
            if edition.format > FORMAT or edition.revision not in KNOWN_REVISIONS:
                raise UserError(
                    f"This backup is from a newer release, {edition.release} with the schema {edition.revision}, "
                    f"and this is {__version__}. Upgrade first."
                )
            self.manifest = BackupManifest.model_validate_json(text)

    def chunks_of(self, table: Table) -> Iterator[bytes]:
        """Yields the table's COPY text. Its checksum is verified only when the last chunk is read."""
        try:
            with self._archive.open(table.member) as member:
                while chunk := member.read(_CHUNK_BYTES):
                    yield chunk
        except _UNREADABLE:
            raise damaged(f"the table {table.name} cannot be read") from None


def damaged(how: str) -> UserError:
    return UserError(f"The backup is damaged: {how}. Nothing was changed.")


@contextmanager
def _manifest_checked() -> Iterator[None]:
    try:
        yield
    except ValidationError:
        raise damaged("its manifest cannot be read") from None
