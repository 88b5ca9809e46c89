"""Observes a workload's processes and binary, and raises StateMismatch if they are not as the setting promises."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from mitigauge_agent.state.containers import is_contained
from mitigauge_core.errors import StateMismatch
from mitigauge_core.host.kernel import IS_LINUX, read_value
from mitigauge_core.protocol import ProcessState
from mitigauge_core.state.controls import FIELDS, levels, raw_controls, seccomp_mode


class _Observation(NamedTuple):
    name: str
    raw: tuple[tuple[str, str], ...]
    seccomp: str | None
    container: bool | None


class ProcessEvidence:
    def __init__(self, expected: Mapping[str, str]) -> None:
        self._expected = expected
        self._seen: dict[int, _Observation] = {}
        self.thunks: list[str] | None = None

    def observe_process(self, name: str, pid: int) -> None:
        status = read_value(f"/proc/{pid}/status") if IS_LINUX else ""
        if status is None:  # it has just ended
            return
        raw = raw_controls(status)
        seen = self._seen[pid] = _Observation(name, tuple(raw.items()), seccomp_mode(status), is_contained(pid))
        confined = ", under seccomp" if seen.seccomp not in (None, "off") else ""
        for control, level in levels(raw).items():
            self._require(f"process.{control}", level, f"in {name} ({raw.get(control, 'not reported')}{confined})")

    def observe_thunks(self, symbols: list[str]) -> None:
        self.thunks = symbols
        self._require("binary.thunks", "on" if symbols else "off", "in the binary")

    def processes(self) -> list[ProcessState]:
        counts = Counter(self._seen.values())
        return [
            ProcessState(
                name, count, levels(dict(raw)), {FIELDS[control]: words for control, words in raw}, seccomp, container
            )
            for (name, raw, seccomp, container), count in counts.items()
        ]

    def require_complete(self) -> None:
        """Requires that a process was observed, and a binary if the setting needs thunks. Not looking is no proof."""
        if not self._seen:
            raise StateMismatch("No process of the workload was observed.")
        if self.thunks is None:
            self._require("binary.thunks", "off", "since nothing was compiled")

    def _require(self, key: str, observed: str, where: str) -> None:
        if self._expected.get(key, observed) != observed:
            raise StateMismatch(f"The setting expects {key} {self._expected[key]}, but it is {observed} {where}.")
