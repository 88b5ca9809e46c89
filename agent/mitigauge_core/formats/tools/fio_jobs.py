"""Defines what fio reports of one job, whichever form it was printed in."""

from dataclasses import dataclass, field
from typing import Optional

from mitigauge_core.formats.parsing.figures import Figure
from mitigauge_core.protocol import Params

DIRECTIONS = ("read", "write", "trim")
UNITS = {"iops": "1/s", "bandwidth": "B/s", "latency": "us", "latency_p99": "us"}
INTERRUPTED = "fio: terminating on signal"
STOPPED_AFTER = "stopped_after_seconds"
WAS_INTERRUPTED = "fio was ended by a signal."


@dataclass
class FioJob:
    line: int
    # Tells one start of fio from the next. The jobs of one group in it run at the same time.
    invocation: int
    group: str
    params: Params
    # By direction, and then by a key of UNITS.
    figures: dict[str, dict[str, Figure]] = field(default_factory=dict)
    version: Optional[str] = None
    failure: Optional[str] = None
    target: Optional[str] = None
