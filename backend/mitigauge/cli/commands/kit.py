"""Implements `mitigauge kit` and `pin-kit`. Neither needs a running service."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from mitigauge.base.errors import UserError
from mitigauge_core.host.kit_format import PLATFORMS

Platform = Annotated[
    str, typer.Option(metavar="|".join(PLATFORMS.values()), help="The platform of the hosts that will run the kit.")
]


def kit(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Where to save it.")],
    platform: Platform = "linux-64",
) -> None:
    """Save the pinned benchmark tools as one file, for hosts that reach no network, and print its checksum."""
    from mitigauge.control.kits.assembly import assembled
    from mitigauge.control.kits.lock import read_lock

    lock = read_lock(platform)
    try:
        shutil.copyfile(assembled(lock, _reporter()), output)
    except OSError as error:
        raise UserError(f"{error.filename or output}: {error.strerror or error}.") from None
    print(f"On each host: mitigauge-agent kit install --from {output.name} --sha256 {lock.kit.sha256}", file=sys.stderr)
    print(f"{lock.kit.sha256}  {output}")


def pin_kit(
    platform: Platform = "linux-64",
    glibc: Annotated[str, typer.Option(help="The oldest glibc that the hosts may have.")] = "2.17",
    without: Annotated[
        list[str] | None, typer.Option(metavar="TOOL", help="A tool to leave out. Repeat for several.")
    ] = None,
    same_packages: Annotated[
        bool, typer.Option("--same-packages", help="Keep the lock's packages, and renew only the kit's checksum.")
    ] = False,
) -> None:
    """Pin the kit's tools to their newest versions.

    The lock file is written into $MITIGAUGE_KIT_LOCKS. If that is not set, it replaces the one that was shipped.
    """
    from mitigauge.control.kits.lock import read_lock, write_lock
    from mitigauge.control.kits.pinning import newest_packages, with_checksum

    try:
        lock = read_lock(platform) if same_packages else newest_packages(platform, glibc, without or [])
        lock = with_checksum(lock, _reporter())
        path = write_lock(lock)
    except OSError as error:
        raise UserError(f"{error.filename or 'The lock'}: {error.strerror or error}.") from None
    print(f"Wrote {path}: {', '.join(f'{name} {version}' for name, version in lock.kit.tools.items())}.")


def _reporter() -> Callable[[str], None]:
    """Returns a function that prints each line of progress once."""
    shown = set()

    def report(progress: str) -> None:
        if progress not in shown:
            print(f"Assembling the kit: {progress}", file=sys.stderr)
        shown.add(progress)

    return report
