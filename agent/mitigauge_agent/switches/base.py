"""What a kind of switch is, and what it may change about a workload's processes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol

from mitigauge_core.protocol import Setting


@dataclass
class Launch:
    """How a trial's programs are built and started."""

    thunks: bool = False
    # Called in each measured child, just before it becomes the program.
    before_exec: list[Callable[[], None]] = field(default_factory=list)


class SwitchKind(Protocol):
    name: str
    # The values that a job may give each of its switches.
    allowed: Mapping[str, tuple[str, ...]]

    def as_found(self) -> dict[str, str]:
        """What a trial must observe if it leaves this kind of switch alone."""

    def settings(self) -> list[Setting]:
        """What it offers. Each expects only what it changes."""

    def applied(self, values: Mapping[str, str], launch: Launch) -> AbstractContextManager[None]:
        """In force inside the block, and undone however the block ends."""
