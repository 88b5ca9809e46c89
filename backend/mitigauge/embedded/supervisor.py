"""Starts the service's processes, restarts those that crash, and stops them last to first."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from mitigauge.base.errors import UserError
from mitigauge.embedded.child import Child, Command
from mitigauge.embedded.console import say
from mitigauge_core.host.processes import Ledger
from mitigauge_core.host.stop_signals import pause

_FIRST_DELAY_SECONDS, _LONGEST_DELAY_SECONDS = 1.0, 30.0
_STEADY_AFTER_SECONDS = 60
_REMINDER_SECONDS = 30


@dataclass
class _Slot:
    """Holds one supervised process, and the time to restart it once it has crashed."""

    child: Child
    next_delay: float = _FIRST_DELAY_SECONDS
    restart_at: float | None = None


class Supervisor:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._slots: list[_Slot] = []

    def start(self, command: Command) -> None:
        self._slots.append(_Slot(self._launch(command)))

    def run_once(self, command: Command) -> None:
        child = self._launch(command)
        try:
            if not child.succeeds():
                raise UserError(f"{child.how_it_ended()}.")
        finally:
            child.stop()

    def wait_until(self, is_ready: Callable[[], bool], awaited: str) -> None:
        """Waits during start-up until `is_ready` holds.

        It fails if a child ends meanwhile, since no restart would cure a fault that shows so early.
        """
        remind_at = time.monotonic() + _REMINDER_SECONDS
        while not is_ready():  # with no time limit: a large database may take long to recover
            if time.monotonic() > remind_at:
                say(f"Still waiting for {awaited}.")
                remind_at += _REMINDER_SECONDS
            for slot in self._slots:
                if slot.child.has_ended():
                    raise UserError(f"{slot.child.how_it_ended()}.")
            pause(0.05)

    def keep_alive(self) -> NoReturn:
        while True:
            pause(0.5)
            for slot in self._slots:
                if slot.child.has_ended():
                    self._restart_when_due(slot)

    def stop_all(self) -> None:
        """Stops the children marked `stops_first`, and then the others in the reverse order of their start."""
        self._slots.sort(key=lambda slot: slot.child.command.stops_first)
        while self._slots:
            self._slots.pop().child.stop()

    def _restart_when_due(self, slot: _Slot) -> None:
        if slot.restart_at is None:
            if time.monotonic() - slot.child.started_at > _STEADY_AFTER_SECONDS:
                slot.next_delay = _FIRST_DELAY_SECONDS
            self._schedule(slot, slot.child.how_it_ended())
        elif time.monotonic() >= slot.restart_at:
            try:
                slot.child, slot.restart_at = self._launch(slot.child.command), None
            except UserError as error:
                self._schedule(slot, str(error).rstrip("."))

    def _schedule(self, slot: _Slot, reason: str) -> None:
        say(f"{reason}. Restarting it in {slot.next_delay:.0f} s.")
        slot.restart_at = time.monotonic() + slot.next_delay
        slot.next_delay = min(2 * slot.next_delay, _LONGEST_DELAY_SECONDS)

    def _launch(self, command: Command) -> Child:
        try:
            return Child(command, self._ledger)
        except OSError as error:
            account = f" as the user {command.account.name}" if command.account else ""
            raise UserError(f"Cannot start {command.name}{account}: {error}.") from None
