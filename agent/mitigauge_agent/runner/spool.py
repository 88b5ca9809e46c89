"""Keeps reports on disk, in order, until the service has acknowledged them."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mitigauge_agent.runner.client import Client, Refused, ServiceFailed
from mitigauge_core.host.files import flush, write_durably
from mitigauge_core.wire import encode

logger = logging.getLogger(__name__)
_DAMAGED = (ValueError, KeyError, TypeError)
# The service may fail on the report of one trial or observation for this long before it is set aside.
_PATIENCE_SECONDS = 300
# The prefix of such a report's file. The service may have been failing on everything, so the agent offers it again.
_FAILED = "failed-"
_RESERVED_BYTES = 4 * 2**20


class Spool:
    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "spool"
        self._refused = data_dir / "refused"
        self._folder.mkdir(exist_ok=True)
        self._failing_since: dict[Path, float] = {}
        # This file keeps room for the trial during which the disk fills up.
        self._reserve = self._folder / ".reserve"
        self._renew_reserve()

    def add(self, route: str, report: Any) -> None:
        # Reports are numbered, not dated, since the clock may be set back.
        number = max((int(path.stem) for path in self._waiting()), default=0) + 1
        path, text = self._folder / f"{number:09}.json", json.dumps({"route": route, "body": encode(report)})
        try:
            write_durably(path, text)
        except OSError:
            if not (_is_of_trial(route) and self._reserve.exists()):
                raise
            self._write_over_reserve(path, text)
        else:
            self._renew_reserve()

    def send(self, client: Client, job_id: str = "") -> None:
        """Sends every waiting report, or raises Unreachable. One that is refused for good is set aside in `refused`."""
        failure = None
        for path in self._waiting():
            try:
                route, body = _read(path)
                # A job's end says that all of its trials have been sent.
                if failure and not _is_of_results(route):
                    break
                client.post(route, body)
            except ServiceFailed as error:
                since = self._failing_since.setdefault(path, time.monotonic())
                if not _is_of_results(route) or time.monotonic() - since < _PATIENCE_SECONDS:
                    failure = error
                    continue
                self._set_aside(path, job_id, error, _FAILED)
            except (Refused, *_DAMAGED) as error:
                self._set_aside(path, job_id, error)
            else:
                path.unlink()
            self._failing_since.pop(path, None)
        if failure:
            raise failure

    def resend(self, client: Client, only_failed: bool = False) -> Iterator[tuple[Path, Exception | None]]:
        """Sends the results that were set aside again, and yields each with its error, or None if it was taken.

        A job's end is not sent again, since it would be out of date by now.
        """
        prefix = _FAILED if only_failed else ""
        for path in sorted(self._refused.glob(f"{prefix}*.json")):
            try:
                route, body = _read(path)
                if _is_of_results(route):
                    client.post(route, body)
                    path.unlink()
                    yield path, None
            except (Refused, ServiceFailed, *_DAMAGED) as error:
                yield path, error

    def is_empty(self) -> bool:
        return not self._waiting()

    def has_set_aside(self, job_id: str) -> bool:
        """Says whether `send`, when it was given this job's id, has set a report aside."""
        return any(self._refused.glob(f"*{_suffix(job_id)}"))

    def undelivered(self) -> list[Path]:
        return [*self._waiting(), *self._refused.glob("*.json")]

    def discard(self) -> None:
        for folder in (self._folder, self._refused):
            if folder.exists():
                shutil.rmtree(folder)

    def _renew_reserve(self) -> None:
        with contextlib.suppress(OSError):
            if not self._reserve.exists():
                write_durably(self._reserve, " " * _RESERVED_BYTES)

    def _write_over_reserve(self, path: Path, text: str) -> None:
        with self._reserve.open("r+", encoding="utf-8") as file:
            file.write(text)
            file.truncate()
            os.fsync(file.fileno())
        self._reserve.replace(path)
        flush(self._folder)

    def _set_aside(self, path: Path, job_id: str, error: Exception, prefix: str = "") -> None:
        self._refused.mkdir(exist_ok=True)
        kept = path.replace(self._refused / f"{prefix}{time.time_ns()}{_suffix(job_id)}")
        logger.error("A report could not be delivered, and is kept as %s: %s", kept, error)

    def _waiting(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]*.json"))


def _read(path: Path) -> tuple[str, str]:
    entry = json.loads(path.read_text(encoding="utf-8"))
    return entry["route"], entry["body"]


def _is_of_trial(route: str) -> bool:
    return route.endswith("/trials")


def _is_of_results(route: str) -> bool:
    """Says whether the report is of a trial or an observation, which may be delivered late and in any order."""
    return _is_of_trial(route) or route.startswith("observations/")


def _suffix(job_id: str) -> str:
    return f"-{quote(job_id, safe='')}.json" if job_id else ".json"
