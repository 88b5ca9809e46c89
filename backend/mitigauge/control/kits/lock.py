"""Reads and writes a platform's lock: the exact packages of its kit, and the checksum of the archive they make."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from mitigauge.base.errors import NotFound, UserError
from mitigauge_core.errors import unknown_name
from mitigauge_core.host.kit_format import PLATFORMS, KitOffer
from mitigauge_core.wire import decode

_SHIPPED = Path(__file__).parent / "locks"


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    # A wheel's name, or a path within conda-forge. It is never an address, so that any mirror can serve it.
    file: str
    sha256: str

    @property
    def file_name(self) -> str:
        return self.file.rpartition("/")[2]

    @property
    def is_wheel(self) -> bool:
        return self.file.endswith(".whl")


@dataclass(frozen=True)
class Lock:
    kit: KitOffer
    packages: list[Package]


def read_lock(platform: str) -> Lock:
    require_platform(platform)
    path = next((path for path in (_own_path(platform), _SHIPPED / f"{platform}.json") if path.exists()), None)
    if path is None:
        raise NotFound(
            f"mitigauge ships no kit for {platform}. Workloads run without one: on the host, `mitigauge-agent doctor` "
            "names the system's packages that they need. To make a kit of your own, go to the service's host, set "
            f"MITIGAUGE_KIT_LOCKS to a folder, and run `mitigauge pin-kit --platform {platform}`."
        )
    try:
        return decode(Lock, json.loads(path.read_bytes()))
    except ValueError as error:
        raise UserError(f"{path} is damaged: {error}.") from None


def write_lock(lock: Lock) -> Path:
    path = _own_path(lock.kit.platform)
    path.parent.mkdir(parents=True, exist_ok=True)
    packages = ",\n".join(f"    {json.dumps(asdict(package))}" for package in lock.packages)
    path.write_text(f'{{\n  "kit": {json.dumps(asdict(lock.kit))},\n  "packages": [\n{packages}\n  ]\n}}\n')
    return path


def require_platform(platform: str) -> None:
    if platform not in PLATFORMS.values():
        raise NotFound(unknown_name("platform", platform, list(PLATFORMS.values())))


def _own_path(platform: str) -> Path:
    return Path(os.environ.get("MITIGAUGE_KIT_LOCKS") or _SHIPPED) / f"{platform}.json"
