"""Records how far the job has come. It is written before each step, so that any start can take the job up again."""

from __future__ import annotations

import contextlib
import stat
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

from mitigauge_core.errors import AgentError
from mitigauge_core.host.files import write_durably
from mitigauge_core.protocol import Job, JobEnding, Params, State
from mitigauge_core.wire import decode_json, encode

_FORMAT = 2
JOURNAL_FILE = "journal.json"
# This file says what the last job could not put back. It outlives that job's journal.
UNRESTORED_FILE = "unrestored"
# A file's mode can be changed even on a full disk. Either mode says that the job has ended, and which one says whether
# all of its processes have.
_ENDED_MODES = {True: 0o400, False: 0o500}


@dataclass
class Boot:
    """The boot that was last asked for."""

    # A trial's id, or a step of the proof or of the way back.
    purpose: str
    marker: Optional[str]
    from_boot_id: Optional[str]
    asked_at: float
    tries: int = 1
    boot_id: Optional[str] = None
    seconds: Optional[float] = None


@dataclass
class Ending:
    outcome: JobEnding
    problem: Optional[str]
    processes_ended: bool


@dataclass
class JournalEntry:
    format: int
    job: Job
    state_before: State
    # The resolved parameters of each workload. They are fixed once, since a setting may change what they derive from.
    resolved: list[Params]
    trials_done: int = 0
    # These four are about the first trial that is not done, and those that take turns with it.
    attempts: int = 0
    deaths: int = 0
    measuring: bool = False
    starts: int = 0

    started_at: float = 0
    round: Optional[int] = None
    round_started_at: float = 0
    longest_round_seconds: float = 0

    # What a reboot takes down, as found when the job was admitted.
    hosts_service: bool = False
    running_guests: int = 0

    drained: bool = False
    undrain: list[str] = field(default_factory=list)
    weakened: bool = False
    boot: Optional[Boot] = None
    # The trial for which this guest has let its host reboot.
    ready_for: Optional[str] = None
    # These two are taken before the first change to the boot configuration.
    loader_memo: dict[str, str] = field(default_factory=dict)
    fingerprint: Optional[dict[str, str]] = None
    booted_settings: list[str] = field(default_factory=list)
    unbootable_settings: list[str] = field(default_factory=list)
    # The values to write back, and the boot in which they were changed.
    knobs: dict[str, str] = field(default_factory=dict)
    knobs_boot_id: Optional[str] = None
    # Whether half of the deadline has already been spent in waiting for the service.
    service_lost: bool = False
    # Once set, all that is left is to restore the machine and report.
    ending: Optional[Ending] = None


class Journal:
    def __init__(self, data_dir: Path, entry: JournalEntry) -> None:
        self.data_dir = data_dir
        self._path = data_dir / JOURNAL_FILE
        self.entry = entry

    @classmethod
    def begin(
        cls,
        data_dir: Path,
        job: Job,
        state: State,
        resolved: list[Params],
        hosts_service: bool = False,
        guests: int = 0,
    ) -> Journal:
        entry = JournalEntry(
            _FORMAT, job, state, resolved, started_at=time.time(), hosts_service=hosts_service, running_guests=guests
        )
        journal = cls(data_dir, entry)
        journal.save()
        return journal

    @classmethod
    def unfinished(cls, data_dir: Path) -> Journal | None:
        """Loads the journal of a job that has not been closed, if there is one."""
        try:
            entry = decode_json(JournalEntry, (data_dir / JOURNAL_FILE).read_text(encoding="utf-8"))
        except FileNotFoundError:
            return None
        except ValueError as error:
            raise AgentError(f"{data_dir / JOURNAL_FILE} is damaged, or from a newer agent: {error}.") from None
        if entry.format > _FORMAT:
            raise AgentError(f"{data_dir / JOURNAL_FILE} is from a newer agent, which must finish its job.")
        mode = stat.S_IMODE((data_dir / JOURNAL_FILE).stat().st_mode)
        if mode in _ENDED_MODES.values() and (entry.ending is None or entry.ending.outcome == "paused"):
            problem = "The job could not go on, since its journal could not be written."
            entry.ending = Ending("failed", problem, processes_ended=mode == _ENDED_MODES[True])
        if entry.measuring:
            entry.deaths, entry.measuring = entry.deaths + 1, False
        return cls(data_dir, entry)

    def start_trial(self) -> None:
        self.entry.attempts += 1
        self.entry.measuring = True
        self.save()

    def pause_trial(self) -> None:
        """Notes that the agent was told to stop, so that this does not count as a death in the trial."""
        self.entry.measuring = False
        self.save()

    def finish_trials(self, count: int) -> None:
        self.entry.trials_done += count
        self.entry.attempts, self.entry.deaths, self.entry.starts, self.entry.measuring = 0, 0, 0, False
        self.save()

    def save_if_possible(self) -> None:
        """Saves unless the disk refuses. Use it on the way back, which a full disk must not block."""
        with contextlib.suppress(OSError):
            self.save()

    def save_ending(self) -> None:
        """Records that the job has ended, in the file's mode if the disk is full.

        Otherwise a job that had put its machine back into service would go on once there is room again.
        """
        try:
            self.save()
        except OSError:
            with contextlib.suppress(OSError):
                self._path.chmod(_ENDED_MODES[bool(self.entry.ending and self.entry.ending.processes_ended)])

    def close(self, failures: list[str]) -> None:
        """Deletes the journal, and keeps a note of anything that could not be put back."""
        with contextlib.suppress(OSError):
            if failures:
                write_durably(self.data_dir / UNRESTORED_FILE, " ".join(failures))
            else:
                (self.data_dir / UNRESTORED_FILE).unlink()
        self._path.unlink()

    def save(self) -> None:
        write_durably(self._path, encode(self.entry))
