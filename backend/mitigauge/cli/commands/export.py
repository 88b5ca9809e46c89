"""Implements `mitigauge export`."""

import shutil
import stat
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from mitigauge.base.errors import UserError
from mitigauge.base.plain_text import printable
from mitigauge.cli.connection.client import Client
from mitigauge.cli.options.common import RunName
from mitigauge.present.exports.formats import FORMATS, ExportFormat, format_named

_BY_SUFFIX = {".htm": "html", **{each.suffix: name for name, each in FORMATS.items()}}
_LOSES_STRICTER_TESTS = (
    "A CSV does not say that this run's length depended on its results, so intervals that are computed from it are too "
    "narrow. JSON and the archive keep that."
)


def export(
    run_name: RunName,
    format_name: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="|".join(FORMATS),
            help="The format. Default: the one that the file's suffix names, or csv if there is no file.",
        ),
    ] = None,
    output: Annotated[
        str,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Where to save it. Default: standard output.", show_default=False
        ),
    ] = "-",
) -> None:
    """Write a run as CSV, as JSON, as an HTML report, or as an archive that another instance can import."""
    path = None if output == "-" else Path(output)
    wanted = _format(format_name, path)
    if path is None and wanted.name == "archive" and sys.stdout.isatty():
        raise UserError("An archive is a zip, which a terminal cannot show. Give -o FILE.zip.")
    client = Client()
    run = client.find_run(run_name)
    try:
        with _replacing(path) if path and not _is_stream(path) else _buffering(path) as file:
            client.download_to(file, f"/runs/{run['id']}/export", format=wanted.name)
    except BrokenPipeError:
        raise  # the reader has gone, as with `| head`, and Typer then exits quietly
    except OSError as error:
        raise UserError(f"{path or 'Standard output'}: cannot be written: {error.strerror}.") from None
    if path:
        so_far = "" if run["finished_at"] else f" The run is {run['state']}, so these are its results so far."
        print(printable(f"Wrote {path}.{so_far}"), file=sys.stderr)
    if wanted.name == "csv" and run["stopping"] != "fixed":
        print(_LOSES_STRICTER_TESTS, file=sys.stderr)


def _format(name: str | None, path: Path | None) -> ExportFormat:
    name = name or (_BY_SUFFIX.get(path.suffix.lower()) if path else "csv")
    if name is None:
        raise UserError(f"The name {path} does not tell the format. Give --format, one of: {', '.join(FORMATS)}.")
    return format_named(name)


def _is_stream(path: Path) -> bool:
    """Says whether the path is a pipe or a device such as /dev/null, which must be written to and not replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Opens a draft that replaces `path` once it is whole. Until then, an earlier file stays as it is."""
    target = path.resolve()
    partial = target.with_name(f".mitigauge-{uuid.uuid4().hex[:8]}.part")
    try:
        with partial.open("xb") as file:
            if target.exists():
                partial.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _buffering(path: Path | None) -> Iterator[IO[bytes]]:
    """Collects the export in a temporary file, and copies it to the stream only once all of it has arrived."""
    with tempfile.TemporaryFile(prefix="mitigauge-export-") as file:
        yield file
        file.seek(0)
        with path.open("wb") if path else open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            shutil.copyfileobj(file, stream)
