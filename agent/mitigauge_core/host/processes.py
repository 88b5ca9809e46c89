"""Finds and ends process trees. A process is its id together with its start time, since ids are reused."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from mitigauge_core.host.kernel import IS_LINUX, boot_id, prctl, read_value

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Process:
    pid: int
    started: str
    parent: int = field(default=0, compare=False)
    name: str = field(default="", compare=False)


def find_process(pid: int) -> Process | None:
    """Returns the living process with this id, or None.

    A zombie counts as living until its last thread has ended and closed its files.
    """
    if not IS_LINUX:
        return next((process for process in _ask_ps() if process.pid == pid), None)
    head, _, tail = (read_value(f"/proc/{pid}/stat") or "").rpartition(") ")
    fields = tail.split()
    if not fields or (fields[0] in "ZX" and int(fields[17]) <= 1):
        return None
    return Process(pid, started=fields[19], parent=int(fields[1]), name=head.partition("(")[2])


def living_processes() -> list[Process]:
    if not IS_LINUX:
        return _ask_ps()
    found = (find_process(int(entry.name)) for entry in os.scandir("/proc") if entry.name.isdigit())
    return [process for process in found if process]


def descendants(*ancestors: int) -> list[Process]:
    """Lists the descendants of these processes.

    It follows parents, because PostgreSQL's backends leave the process group and the session.
    """
    children: dict[int, list[Process]] = {}
    for process in living_processes():
        children.setdefault(process.parent, []).append(process)
    found = [child for pid in ancestors for child in children.pop(pid, [])]
    for process in found:
        found.extend(children.pop(process.pid, []))
    return found


def is_alive(process: Process) -> bool:
    return find_process(process.pid) == process


def send(processes: Iterable[Process], signal_number: int) -> None:
    for process in processes:
        if is_alive(process):
            with contextlib.suppress(ProcessLookupError):
                os.kill(process.pid, signal_number)


def wait_until_gone(processes: list[Process], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while any(map(is_alive, processes)):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


def end_tree(root: Process, stop_signal: int, grace_seconds: float) -> None:
    """Asks `root` to stop, then kills whatever is left of it and its descendants."""
    if not is_alive(root):
        return
    tree = [root, *descendants(root.pid)]
    send([root], stop_signal)
    send(tree, signal.SIGCONT)  # they may be waiting for their next slice
    if not wait_until_gone([root], grace_seconds):
        send([root], signal.SIGSTOP)  # so that it starts no child behind our back
        tree += descendants(root.pid)
    send(tree, signal.SIGKILL)
    wait_until_gone(tree, 10)


def adopt_orphans() -> None:
    """Makes this process, not init, the parent of any descendant whose own parent dies."""
    if IS_LINUX:
        prctl(_PR_SET_CHILD_SUBREAPER, 1)


def signal_on_parent_death(stop_signal: int) -> None:
    """Asks Linux to send this process `stop_signal` when its parent dies.

    A child must call it after changing user. On other systems it does nothing, and `Ledger` ends survivors later.
    """
    if IS_LINUX:
        prctl(_PR_SET_PDEATHSIG, stop_signal)


class Ledger:
    """A file that names our children, so that the next start can end those that outlived a `kill -9`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stop_signals: dict[Process, int] = {}

    def record(self, pid: int, stop_signal: int) -> Process | None:
        process = find_process(pid)
        self._stop_signals = {known: stop for known, stop in self._stop_signals.items() if is_alive(known)}
        if process:
            self._stop_signals[process] = stop_signal
        entries = [[known.pid, known.started, int(stop)] for known, stop in self._stop_signals.items()]
        # No fsync: after a power cut there is nothing left to end.
        draft = self._path.with_suffix(".draft")
        draft.write_text(json.dumps({"boot": boot_id(), "processes": entries}), encoding="utf-8")
        draft.replace(self._path)
        return process

    def end_survivors(self) -> None:
        try:
            recorded = json.loads(self._path.read_text(encoding="utf-8"))
        except (FileNotFoundError, ValueError):
            return
        if recorded["boot"] == boot_id():
            for pid, started, stop_signal in reversed(recorded["processes"]):
                end_tree(Process(pid, started), stop_signal, grace_seconds=10)
        self._path.unlink()


def _ask_ps() -> list[Process]:
    columns = [word for column in ("pid", "ppid", "stat", "lstart", "comm") for word in ("-o", f"{column}=")]
    with subprocess.Popen(["ps", "-A", *columns], stdout=subprocess.PIPE, env={"PATH": os.defpath}) as ps:
        rows = [line.split(None, 8) for line in ps.communicate()[0].decode(errors="replace").splitlines()]
    return [
        Process(int(row[0]), started=" ".join(row[3:8]), parent=int(row[1]), name=Path(row[8]).name)
        for row in rows
        if len(row) == 9 and not row[2].startswith("Z") and int(row[0]) != ps.pid
    ]
