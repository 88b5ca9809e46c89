"""Packs the packages into one archive. Its bytes follow from the lock alone, on any system and at any time.

So it is not compressed: two builds of zlib give different bytes. Nothing in a package is run.
"""

import io
import json
import posixpath
import re
import tarfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from rattler.package_streaming import extract

from mitigauge.base.errors import UserError
from mitigauge.control.kits.lock import Lock
from mitigauge.control.kits.tools import TOOLS
from mitigauge_core.host.kit_format import MANIFEST_FILE, KitManifest, Placeholder
from mitigauge_core.wire import encode

# The files that no program reads while it runs. They include all names that differ only in case, so that macOS packs
# the same archive.
_UNNEEDED = re.compile(
    r"(include|man|fonts|var|etc/conda|lib/(cmake|pkgconfig|pgxs)|share/(doc|gtk-doc|info|man|locale|terminfo))/.*"
    r"|.*\.l?a|lib/lib(gfortran|gomp)\..*"
)
# conda-forge's bin/nginx is a shell script, which would come between the agent and the server. A link replaces it.
_NGINX = ("bin/nginx", "../sbin/nginx")
_MOST_HOPS = 40


@dataclass(frozen=True)
class _File:
    source: Path
    executable: bool = False
    placeholder: Placeholder | None = None


@dataclass(frozen=True)
class _Link:
    target: str


_Entry = _File | _Link


def pack(lock: Lock, downloads: Path, scratch: Path, archive: Path) -> None:
    entries: dict[str, _Entry] = {}
    for package in lock.packages:
        read = _wheel_entries if package.is_wheel else _conda_entries
        for name, entry in read(package.name, downloads / package.file_name, scratch / package.name):
            # Workloads look in the kit first, and should not find a dependency's `openssl` or `zstd` there.
            if package.name in lock.kit.tools or not name.startswith(("bin/", "sbin/")):
                entries[name] = entry
    if _NGINX[0] in entries:
        entries[_NGINX[0]] = _Link(_NGINX[1])
    entries = _with_straight_links(dict(sorted(entries.items())))

    with tarfile.open(archive, "w", format=tarfile.USTAR_FORMAT, encoding="utf-8") as tar:
        manifest = encode(_manifest(lock, entries)).encode()
        tar.addfile(_header(MANIFEST_FILE, len(manifest)), io.BytesIO(manifest))
        for name, entry in entries.items():
            if isinstance(entry, _Link):
                header = _header(name)
                header.type, header.linkname = tarfile.SYMTYPE, entry.target
                tar.addfile(header)
            else:
                with entry.source.open("rb") as file:
                    tar.addfile(_header(name, entry.source.stat().st_size, entry.executable), file)


def _header(name: str, size: int = 0, executable: bool = False) -> tarfile.TarInfo:
    """Makes a tar header with no owner and no date, so that the archive is reproducible."""
    header = tarfile.TarInfo(name)
    header.size, header.mode = size, 0o755 if executable else 0o644
    return header


def _manifest(lock: Lock, entries: dict[str, _Entry]) -> KitManifest:
    return KitManifest(
        lock.kit.platform,
        lock.kit.glibc,
        lock.kit.tools,
        [program for tool in TOOLS if tool.name in lock.kit.tools for program in tool.programs],
        {name: each.placeholder for name, each in entries.items() if isinstance(each, _File) and each.placeholder},
        {package.file: package.sha256 for package in lock.packages},
    )


def _conda_entries(package: str, file: Path, folder: Path) -> Iterator[tuple[str, _Entry]]:
    try:
        extract(file, folder)
    except Exception as error:  # rattler's exceptions share no base class
        raise UserError(f"{file.name} could not be unpacked into {folder}: {error}") from None
    for listed in json.loads((folder / "info/paths.json").read_bytes())["paths"]:
        name, path = listed["_path"], folder / listed["_path"]
        if _UNNEEDED.fullmatch(name):
            continue
        if path.is_symlink():
            yield name, _Link(str(path.readlink()))
        elif path.is_file():
            built_for = listed.get("prefix_placeholder")
            placeholder = Placeholder(built_for, listed.get("file_mode") == "binary") if built_for else None
            yield name, _File(path, bool(path.stat().st_mode & 0o100), placeholder)
    yield from _licences(package, folder / "info/licenses")


def _wheel_entries(package: str, file: Path, folder: Path) -> Iterator[tuple[str, _Entry]]:
    with zipfile.ZipFile(file) as wheel:
        wheel.extractall(folder)
    for program in folder.glob("*.data/scripts/*"):
        yield f"bin/{program.name}", _File(program, executable=True)
    for licences in folder.glob("*.dist-info/licenses"):
        yield from _licences(package, licences)


def _licences(package: str, folder: Path) -> Iterator[tuple[str, _Entry]]:
    for path in folder.rglob("*"):
        if path.is_file() and not path.is_symlink():
            yield f"licenses/{package}/{path.relative_to(folder)}", _File(path)


def _with_straight_links(entries: dict[str, _Entry]) -> dict[str, _Entry]:
    """Points each link directly at its final target, since an agent refuses a link to a link.

    A link whose target was left out of the kit is left out too.
    """
    real = {str(parent) for name in entries for parent in PurePosixPath(name).parents}
    real |= {name for name, entry in entries.items() if isinstance(entry, _File)}
    straight: dict[str, _Entry] = {}
    for name, entry in entries.items():
        if isinstance(entry, _File):
            straight[name] = entry
        elif (end := _followed(name, entries)) in real:
            straight[name] = _Link(posixpath.relpath(f"/{end}", f"/{posixpath.dirname(name)}"))
    return straight


def _followed(name: str, entries: dict[str, _Entry]) -> str:
    """Resolves every link in the path `name`."""
    for _ in range(_MOST_HOPS):
        for path in reversed([PurePosixPath(name), *PurePosixPath(name).parents]):
            if isinstance(link := entries.get(str(path)), _Link):
                name = posixpath.normpath(path.parent / link.target / PurePosixPath(name).relative_to(path))
                break
        else:
            break
    return name
