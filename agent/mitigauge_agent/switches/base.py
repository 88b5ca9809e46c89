"""Defines what a kind of switch is, and what it may change about a workload's processes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol

from mitigauge_core.protocol import Setting


@dataclass
class Launch:
    """Says how a trial's programs are built and started."""

    thunks: bool = False
    # Whether each switch to or from its processes empties the CPU's branch predictors.
    flushes_predictors: bool = False
    # Called in each measured child, just before it becomes the program.
    before_exec: list[Callable[[], None]] = field(default_factory=list)


class SwitchKind(Protocol):
    name: str
    # The values that a job may give each of its switches.
    allowed: Mapping[str, tuple[str, ...]]

    def as_found(self) -> dict[str, str]:
        """Returns what a trial must observe if it leaves this kind of switch alone."""

    def settings(self) -> list[Setting]:
        """Lists the settings that this kind of switch offers. Each expects only what it changes."""

    def applied(self, values: Mapping[str, str], launch: Launch) -> AbstractContextManager[None]:
        """Puts the values in force inside the block, and undoes them however the block ends."""
