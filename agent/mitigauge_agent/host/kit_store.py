"""Installs and removes the kit, whole or not at all. Anything else in the kit's folder is left alone."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from mitigauge_agent.host.folders import kit_folder
from mitigauge_agent.host.kit import HOME_NAME, home_of, installed_kit
from mitigauge_agent.host.kit_archive import KitArchive, new_file
from mitigauge_agent.host.kit_checks import require_fit, require_room, require_unused, why_not_running
from mitigauge_core.errors import AgentError
from mitigauge_core.host.accounts import is_root
from mitigauge_core.host.files import flush, make_public_folder, remove_if_empty
from mitigauge_core.host.kit_format import MANIFEST_FILE, KitManifest, identity_of
from mitigauge_core.wire import decode_json, encode

_RECEIPT_FILE = "receipt.json"
_NEXT_LINK = ".bin.next"


@dataclass(frozen=True)
class Receipt:
    sha256: str
    # The data folder of the agent that installed it.
    installed_by: str
    # The digest of the files as installed. It is equal on hosts that have the same kit in the same folder.
    files_sha256: str


def read_receipt(identity: str) -> Receipt:
    return decode_json(Receipt, (home_of(identity) / _RECEIPT_FILE).read_bytes())


def read_manifest(identity: str) -> KitManifest:
    return decode_json(KitManifest, (home_of(identity) / MANIFEST_FILE).read_bytes())


def why_altered(identity: str) -> str | None:
    with contextlib.suppress(OSError, ValueError):
        if _digest_of_files(home_of(identity)) == read_receipt(identity).files_sha256:
            return None
    return "The kit was changed or moved since it was installed. `mitigauge-agent kit install` mends it."


def install_kit(chunks: Iterable[bytes], size: int, sha256: str, data_dir: Path) -> bool:
    """Verifies and installs a kit. It returns False, having read nothing, if that very kit is there already."""
    identity = identity_of(sha256)
    with _changing() as folder:
        if installed_kit() == identity and not why_altered(identity) and read_receipt(identity).sha256 == sha256:
            return False
        require_room(folder, 2 * size)  # packed and unpacked
        # A copy with no name, which nobody can change between the check and the unpacking.
        with tempfile.TemporaryFile(dir=folder) as copy:
            _copy_verified(chunks, copy, sha256)
            archive = KitArchive(copy)
            require_fit(archive.manifest.platform, archive.manifest.glibc)
            require_room(folder, archive.size)
            require_unused(folder)
            if installed_kit() == identity:  # the same kit is there, but altered
                (folder / "bin").unlink()
                _sweep(folder)
            home = home_of(identity)
            archive.unpack(home)
        if failure := why_not_running(home, archive.manifest.programs):
            raise AgentError(failure)
        receipt = Receipt(sha256, str(data_dir.resolve()), _digest_of_files(home))
        with new_file(home / _RECEIPT_FILE) as file:
            file.write(encode(receipt).encode())
        flush(home)
        (folder / _NEXT_LINK).symlink_to(Path(home.name, "bin"))
        (folder / _NEXT_LINK).replace(folder / "bin")
        flush(folder)
    return True


def has_kit_files() -> bool:
    """Says whether the folder holds any files of a kit, including those that a crash has left."""
    return any(HOME_NAME.fullmatch(path.name) for path in kit_folder().glob("kit-*")) or _is_our_link(kit_folder())


def remove_kit() -> None:
    with _changing() as folder:
        (folder / "bin").unlink(missing_ok=True)
    remove_if_empty(folder)


def was_installed_by(data_dir: Path) -> bool:
    identity = installed_kit()
    try:
        return identity is not None and read_receipt(identity).installed_by == str(data_dir.resolve())
    except (OSError, ValueError):
        return False


@contextlib.contextmanager
def _changing() -> Iterator[Path]:
    """Locks the kit's folder for one change. Before and after it, every kit but the one that `bin` names is removed."""
    folder = kit_folder()
    with contextlib.ExitStack() as afterwards:
        if not folder.exists():
            with contextlib.suppress(PermissionError):
                make_public_folder(folder)
            afterwards.callback(remove_if_empty, folder)
        _require_ours(folder)
        descriptor = os.open(folder, os.O_RDONLY)
        afterwards.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise AgentError(f"Another command is changing the kit in {folder}.") from None
        require_unused(folder)
        _sweep(folder)
        afterwards.callback(_sweep, folder)
        yield folder


def _require_ours(folder: Path) -> None:
    elsewhere = "name another folder in MITIGAUGE_AGENT_KIT_DIR"
    if not os.access(folder, os.W_OK):
        raise AgentError(f"You may not write to {folder}. Put sudo in front, or {elsewhere}.")
    if is_root() and (folder.stat().st_uid != 0 or folder.stat().st_mode & 0o022):
        raise AgentError(f"The kit's folder {folder} must belong to root, and be writable by nobody else.")
    if os.path.lexists(folder / "bin") and not _is_our_link(folder):
        raise AgentError(f"{folder / 'bin'} is not a kit's. Move it away, or {elsewhere}.")


def _is_our_link(folder: Path) -> bool:
    link = folder / "bin"
    return link.is_symlink() and HOME_NAME.fullmatch(str(link.readlink().parent)) is not None


def _sweep(folder: Path) -> None:
    (folder / _NEXT_LINK).unlink(missing_ok=True)
    if installed_kit() is None:
        (folder / "bin").unlink(missing_ok=True)  # a dangling link could later lead to a half-unpacked kit
    for path in folder.iterdir():
        if (named := HOME_NAME.fullmatch(path.name)) and named[1] != installed_kit():
            shutil.rmtree(path)


def _copy_verified(chunks: Iterable[bytes], copy: IO[bytes], sha256: str) -> None:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
        copy.write(chunk)
    if digest.hexdigest() != sha256:
        raise AgentError(f"The kit's checksum is {digest.hexdigest()}, not {sha256}. Nothing was changed.")
    copy.seek(0)


def _digest_of_files(home: Path) -> str:
    digest = hashlib.sha256(os.fsencode(home))  # since the programs work only there
    for folder, folders, files in os.walk(home):
        folders.sort()
        for path in (Path(folder, name) for name in sorted(folders + files)):
            if path.is_symlink():
                digest.update(os.fsencode(f"{path} -> {path.readlink()}\0"))
            elif path.is_file() and path != home / _RECEIPT_FILE:
                digest.update(os.fsencode(f"{path} {path.stat().st_mode:o} {path.stat().st_size}\0"))
                digest.update(path.read_bytes())
    return digest.hexdigest()
