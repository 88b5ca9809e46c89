"""Searches a command's output for the owner's pattern, with a time limit, since a pattern may backtrack for years."""

from __future__ import annotations

import json
import math
import re
import signal
import time
from dataclasses import dataclass

from mitigauge_agent.host.forking import text_from_child
from mitigauge_agent.workloads.bench import Monitor
from mitigauge_core.errors import TimedOut, WorkloadError

_GRACE_SECONDS = 60


@dataclass(frozen=True)
class Searcher:
    monitor: Monitor
    seconds: float

    def matches(self, metric: str, pattern: str, output: str) -> list[str]:
        """Finds the pattern's matches in a child process, so that heartbeats, Cancel and the time limit still work."""
        deadline = time.monotonic() + self.seconds

        def search() -> str:
            # Outside Linux, nothing else would end it if the agent were killed.
            signal.alarm(math.ceil(self.seconds) + _GRACE_SECONDS)
            return json.dumps(re.findall(pattern, output, re.MULTILINE))

        def patience() -> float:
            if time.monotonic() >= deadline:
                raise TimedOut(
                    f"The pattern of {metric} was still searching after {math.ceil(self.seconds)} s, and was stopped. "
                    "A repetition inside another, as in (?:a+)+, can cause that."
                )
            return max(min(self.monitor.pulse(), deadline - time.monotonic()), 0)

        found = text_from_child(search, patience)
        if found is None:
            raise WorkloadError(f"The search for the pattern of {metric} failed, perhaps for lack of memory.")
        return [each.strip() for each in json.loads(found)]
