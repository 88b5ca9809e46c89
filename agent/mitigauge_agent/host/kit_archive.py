"""Unpacks a kit. It may hold only files and links, none of which leads out of its folder."""

from __future__ import annotations

import contextlib
import os
import posixpath
import re
import shutil
import tarfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, cast

from mitigauge_core.errors import AgentError
from mitigauge_core.host.files import flush
from mitigauge_core.host.kit_format import MANIFEST_FILE, KitManifest, Placeholder
from mitigauge_core.host.tar_headers import CheckedMember
from mitigauge_core.wire import decode_json

_MOST_MANIFEST_BYTES = 16 * 1024**2


class BadArchive(AgentError):
    def __init__(self, fault: str) -> None:
        super().__init__(f"This is no kit that can be installed: {fault}.")


class KitArchive:
    """A kit's tar archive. Opening it checks every member and writes nothing."""

    def __init__(self, file: IO[bytes]) -> None:
        try:
            self._tar = tarfile.open(fileobj=file, mode="r:", tarinfo=CheckedMember)  # noqa: SIM115
            self._members = self._tar.getmembers()
        except (tarfile.TarError, ValueError) as error:
            raise BadArchive(f"it is not a whole tar archive ({error})") from None
        self._folders = _checked_folders(self._members)
        self.manifest = self._read_manifest()
        self.size = sum(member.size for member in self._members)

    def unpack(self, home: Path) -> None:
        """Unpacks the kit into the new folder `home`, and flushes it to the disk.

        That path is written into the programs, so the folder cannot be moved afterwards.
        """
        folders = [home / name for name in sorted(self._folders)]
        for folder in folders:
            folder.mkdir()
            folder.chmod(0o755)
        for member in self._members:
            if member.issym():
                (home / member.name).symlink_to(member.linkname)
                continue
            with new_file(home / member.name, executable=bool(member.mode & 0o100)) as file:
                if placeholder := self.manifest.placeholders.get(member.name):
                    file.write(relocated(self._open(member).read(), placeholder, home))
                else:
                    shutil.copyfileobj(self._open(member), file, 1024**2)
        for folder in folders:
            flush(folder)

    def _open(self, member: tarfile.TarInfo) -> IO[bytes]:
        return cast(IO[bytes], self._tar.extractfile(member))

    def _read_manifest(self) -> KitManifest:
        first = self._members[0] if self._members else None
        if not first or first.name != MANIFEST_FILE or first.issym() or first.size > _MOST_MANIFEST_BYTES:
            raise BadArchive(f"it does not begin with {MANIFEST_FILE}")
        try:
            manifest = decode_json(KitManifest, self._open(first).read())
        except ValueError as error:
            raise BadArchive(f"its {MANIFEST_FILE} is damaged, or for a newer agent ({error})") from None
        names = {member.name for member in self._members}
        if not manifest.programs or any(f"bin/{program.name}" not in names for program in manifest.programs):
            raise BadArchive("it lacks its programs")
        return manifest


def relocated(content: bytes, placeholder: Placeholder, home: Path) -> bytes:
    """Replaces the folder that a file was built for with `home`, as conda does.

    In a binary each string is padded to its old length, so that nothing moves.
    """
    old, new = placeholder.folder.encode(), os.fsencode(home)
    if not placeholder.binary:
        return content.replace(old, new)
    if len(new) > len(old):
        raise AgentError(f"The kit's programs have room for a path of {len(old)} bytes, and {home} is longer.")
    strings = re.compile(re.escape(old) + rb"[^\0]*")
    return strings.sub(lambda string: string[0].replace(old, new).ljust(len(string[0]), b"\0"), content)


@contextlib.contextmanager
def new_file(path: Path, executable: bool = False) -> Iterator[IO[bytes]]:
    with path.open("xb") as file:
        os.fchmod(file.fileno(), 0o755 if executable else 0o644)
        yield file
        file.flush()
        os.fsync(file.fileno())


def _checked_folders(members: list[tarfile.TarInfo]) -> set[str]:
    """Checks every member's path and type, and returns the folders that the members lie in.

    No path may pass through a link, not even a link's own target. So each leads just where its text says.
    """
    folders = {str(parent) for member in members for parent in PurePosixPath(member.name).parents}
    taken = set(folders)
    for member in members:
        if {"", ".", ".."} & set(member.name.split("/")) or not member.name.isprintable():
            raise BadArchive(f"{member.name!r} is not a plain path within it")
        if member.type not in (tarfile.REGTYPE, tarfile.SYMTYPE) or member.sparse is not None:
            raise BadArchive(f"{member.name} is neither a file nor a symbolic link")
        if member.name in taken:
            raise BadArchive(f"{member.name} is in it twice, or as a folder too")
        taken.add(member.name)
    targets = folders | {member.name for member in members if not member.issym()}
    for link in (member for member in members if member.issym()):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(link.name), link.linkname))
        if link.linkname != posixpath.normpath(link.linkname) or target not in targets:
            raise BadArchive(f"the link {link.name} does not lead straight to something in it")
    return folders
