"""Defines what a file of results is read as, whatever its format."""

from dataclasses import dataclass, field
from datetime import date as Day
from datetime import datetime, timezone
from typing import Any, Literal, Optional

from mitigauge_core.protocol import Better, Caution, Params, State


@dataclass(frozen=True)
class ParsedSummary:
    n: int
    mean: float
    stddev: float


@dataclass
class ParsedResult:
    """The samples of one series in one trial, or their summary. What the file does not say is empty or None."""

    line: int
    machine: str = ""
    setting: str = ""
    round: Optional[int] = None
    workload: str = ""
    params: Params = field(default_factory=dict)
    metric: str = ""
    unit: str = ""
    better: Optional[Better] = None
    samples: list[float] = field(default_factory=list)
    summary: Optional[ParsedSummary] = None
    # The finest place to which a value was written: 0.01 for 2.00.
    last_digit: Optional[float] = None
    primary: bool = True
    date: Optional[datetime] = None
    factors: dict[str, str] = field(default_factory=dict)
    tool_version: Optional[str] = None
    # These are set if one file holds several systems, and they win over the file's own.
    state: Optional[State] = None
    facts: dict[str, Any] = field(default_factory=dict)
    # The options of the command that made it, if the file shows one. They are no part of its name.
    command: tuple[tuple[str, str], ...] = field(default=(), repr=False, compare=False)

    @property
    def day(self) -> Optional[Day]:
        """Gives the day of its date.

        Results of different days are never pooled, since each day is a point in history.
        """
        return day_of(self.date)


def day_of(time: Optional[datetime]) -> Optional[Day]:
    if time is None:
        return None
    # In the first and the last year, converting to UTC could overflow.
    return (time.astimezone(timezone.utc) if time.tzinfo and 1 < time.year < 9999 else time).date()


@dataclass(frozen=True)
class FailedRun:
    """An aborted or failed run of the tool. The figures that it printed do not count as samples."""

    line: int
    cause: str
    printed: list[ParsedResult] = field(default_factory=list)


@dataclass(frozen=True)
class ParsedFile:
    results: list[ParsedResult]
    cautions: list[Caution] = field(default_factory=list)
    failed_runs: list[FailedRun] = field(default_factory=list)
    # Set where the parser worked out the settings, as from headings or labels, so the baseline may be worked out too.
    infers_settings: bool = False
    # Set where the file holds only what was computed from other files: what it is, such as "ministat's output".
    derived: Optional[str] = None
    # Set where the file is of a run that looked at its data to decide when to end, since its tests must be stricter.
    stopping: Optional[Literal["until", "screening", "extended"]] = None
    # What an exported run borrowed about noise from earlier runs, which its verdicts depend on.
    known_noise: list[dict[str, Any]] = field(default_factory=list)
    # What the file says of the machine, under the field names of `protocol.Facts`.
    facts: dict[str, Any] = field(default_factory=dict)
    state: Optional[State] = None
