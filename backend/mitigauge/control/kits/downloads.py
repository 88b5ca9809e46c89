"""Downloads the packages that a lock names, and checks each against its checksum."""

import asyncio
import tempfile
from collections.abc import Callable
from pathlib import Path

from rattler.package_streaming import download_to_path

from mitigauge.base.errors import UserError
from mitigauge.control.kits.cache import sha256_of
from mitigauge.control.kits.lock import Lock, Package
from mitigauge.control.kits.registries import brief, conda_client, conda_forge, download_wheel

_AT_ONCE = 6


def download_packages(lock: Lock, folder: Path, report: Callable[[str], None]) -> None:
    """Downloads the packages into `folder`. One that is already there with the right checksum is kept."""
    folder.mkdir(parents=True, exist_ok=True)
    asyncio.run(_download_all(lock, folder, report))


async def _download_all(lock: Lock, folder: Path, report: Callable[[str], None]) -> None:
    client, channel, turns = conda_client(), conda_forge(), asyncio.Semaphore(_AT_ONCE)

    def fetch_wheel(package: Package, path: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder) as empty:
            requirement = f"{package.name}=={package.version}"
            download_wheel(requirement, lock.kit.platform, lock.kit.glibc, Path(empty)).replace(path)

    async def fetch(package: Package) -> None:
        path = folder / package.file_name
        if path.exists() and sha256_of(path) == package.sha256:
            return
        async with turns:
            if package.is_wheel:
                await asyncio.to_thread(fetch_wheel, package, path)
            else:
                try:
                    await download_to_path(client, f"{channel}/{package.file}", path)
                except Exception as error:  # rattler's exceptions share no base class
                    raise UserError(f"{package.file_name} could not be downloaded: {brief(error)}") from None
        if sha256_of(path) != package.sha256:
            raise UserError(f"The {package.file_name} that was downloaded does not have the lock's checksum.")

    fetches = [asyncio.create_task(fetch(package)) for package in lock.packages]
    try:
        for done, next_to_end in enumerate(asyncio.as_completed(fetches)):
            report(f"downloading {len(fetches)} packages, {10 * (10 * done // len(fetches))}%")
            await next_to_end
    finally:
        for each in fetches:
            each.cancel()
        await asyncio.gather(*fetches, return_exceptions=True)
