"""Makes a lock: the newest packages that fit, and the checksum of the kit that they make."""

import asyncio
import re
import tempfile
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import rattler

from mitigauge.base.errors import UserError
from mitigauge.control.kits.assembly import OnProgress, build
from mitigauge.control.kits.cache import sha256_of
from mitigauge.control.kits.lock import Lock, Package, require_platform
from mitigauge.control.kits.registries import brief, conda_client, conda_forge, download_wheel
from mitigauge.control.kits.tools import TOOLS, KitTool
from mitigauge_core.errors import unknown_name
from mitigauge_core.host.kit_format import KitOffer

# The kernel of RHEL 8.
_OLDEST_LINUX = "4.18"


def newest_packages(platform: str, glibc: str, without: Collection[str]) -> Lock:
    """Chooses the newest packages that fit. The lock has no checksum until `with_checksum` adds it."""
    require_platform(platform)
    if not re.fullmatch(r"2\.(1[7-9]|[2-9][0-9])", glibc):
        raise UserError("--glibc takes a version from 2.17 on.")
    names = [tool.name for tool in TOOLS]
    if unknown := sorted(set(without) - set(names)):
        raise UserError(unknown_name("tool", unknown[0], names))
    tools = [tool for tool in TOOLS if tool.name not in without]
    if not tools:
        raise UserError("A kit needs at least one tool.")

    with tempfile.TemporaryDirectory(prefix="mitigauge-pin-") as folder:
        specs = [f"{tool.name} {tool.versions}".strip() for tool in tools if not tool.from_pypi]
        packages = asyncio.run(_solve(specs, platform, glibc, Path(folder))) if specs else []
        packages += [_newest_wheel(tool, platform, glibc, Path(folder, tool.name)) for tool in tools if tool.from_pypi]
    versions = {package.name: package.version for package in packages}
    kit = KitOffer(platform, glibc, {tool.name: versions[tool.name] for tool in tools}, sha256="", size=0)
    return Lock(kit, sorted(packages, key=lambda package: package.name))


def with_checksum(lock: Lock, report: OnProgress) -> Lock:
    """Builds the kit once, and returns the lock with the archive's checksum and size."""
    with tempfile.TemporaryDirectory(prefix="mitigauge-pin-") as folder:
        archive = build(lock, Path(folder), report)
        return replace(lock, kit=replace(lock.kit, sha256=sha256_of(archive), size=archive.stat().st_size))


async def _solve(specs: list[str], platform: str, glibc: str, folder: Path) -> list[Package]:
    # Solve for the oldest host that must run the kit, not for this one. No CPU is named, so that no build which needs
    # a newer one is chosen.
    host = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in {"__glibc": glibc, "__linux": _OLDEST_LINUX, "__unix": "0"}.items()
    ]
    try:
        records = await rattler.solve(
            [conda_forge()],
            specs,
            gateway=rattler.Gateway(cache_dir=folder / "repodata", client=conda_client()),
            platforms=[rattler.Subdir(platform), rattler.Subdir("noarch")],
            virtual_packages=host,
        )
    except Exception as error:  # rattler's exceptions share no base class
        raise UserError(f"conda-forge gave no kit for {platform}: {brief(error)}") from None
    return [_pinned(record) for record in records]


def _pinned(record: rattler.RepoDataRecord) -> Package:
    if record.sha256 is None:
        raise UserError(f"conda-forge lists no checksum for {record.file_name}.")
    file = f"{record.subdir}/{record.file_name}"
    return Package(record.name.normalized, str(record.version), file, record.sha256.hex())


def _newest_wheel(tool: KitTool, platform: str, glibc: str, folder: Path) -> Package:
    wheel = download_wheel(tool.name + tool.versions, platform, glibc, folder)
    return Package(tool.name, wheel.name.split("-")[1], wheel.name, sha256_of(wheel))
