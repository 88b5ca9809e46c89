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
class _Post:
    """A place that one child after another fills."""

    child: Child
    next_delay: float = _FIRST_DELAY_SECONDS
    restart_at: float | None = None


class Supervisor:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._posts: list[_Post] = []

    def start(self, command: Command) -> None:
        self._posts.append(_Post(self._launch(command)))

    def run_once(self, command: Command) -> None:
        child = self._launch(command)
        try:
            if not child.succeeds():
                raise UserError(f"{child.obituary()}.")
        finally:
            child.stop()

    def wait_until(self, is_ready: Callable[[], bool], awaited: str) -> None:
        """For the start, when a child that ends has a fault that no restart would cure."""
        remind_at = time.monotonic() + _REMINDER_SECONDS
        while not is_ready():  # with no time limit: a large database may take long to recover
            if time.monotonic() > remind_at:
                say(f"Still waiting for {awaited}.")
                remind_at += _REMINDER_SECONDS
            for post in self._posts:
                if post.child.has_ended():
                    raise UserError(f"{post.child.obituary()}.")
            pause(0.05)

    def keep_alive(self) -> NoReturn:
        while True:
            pause(0.5)
            for post in self._posts:
                if post.child.has_ended():
                    self._restart_when_due(post)

    def stop_all(self) -> None:
        self._posts.sort(key=lambda post: post.child.command.stops_first)
        while self._posts:
            self._posts.pop().child.stop()

    def _restart_when_due(self, post: _Post) -> None:
        if post.restart_at is None:
            if time.monotonic() - post.child.started_at > _STEADY_AFTER_SECONDS:
                post.next_delay = _FIRST_DELAY_SECONDS
            self._schedule(post, post.child.obituary())
        elif time.monotonic() >= post.restart_at:
            try:
                post.child, post.restart_at = self._launch(post.child.command), None
            except UserError as error:
                self._schedule(post, str(error).rstrip("."))

    def _schedule(self, post: _Post, reason: str) -> None:
        say(f"{reason}. Restarting it in {post.next_delay:.0f} s.")
        post.restart_at = time.monotonic() + post.next_delay
        post.next_delay = min(2 * post.next_delay, _LONGEST_DELAY_SECONDS)

    def _launch(self, command: Command) -> Child:
        try:
            return Child(command, self._ledger)
        except OSError as error:
            account = f" as the user {command.account.name}" if command.account else ""
            raise UserError(f"Cannot start {command.name}{account}: {error}.") from None
