"""Tells the service what the agent is doing, and learns whether to stop. A job can finish even if none arrives."""

from __future__ import annotations

import logging
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mitigauge_agent.runner.client import Client, Refused, Unauthorised, Unreachable
from mitigauge_core.errors import Cancelled, Paused, Stopped
from mitigauge_core.host.stop_signals import raise_if_told_to_stop
from mitigauge_core.protocol import PROTOCOL_VERSION, Heartbeat, HeartbeatReply, LogLine
from mitigauge_core.wire import encode

logger = logging.getLogger(__name__)

_USUAL_SECONDS = 1.0
# The interval in a timed section, and while the service is away.
_RARE_SECONDS = 10.0
_TIMEOUT_SECONDS = 5.0
_MOST_UNSENT_LINES = 1000


class Heartbeats:
    def __init__(self, client: Client, job_id: str, is_weakened: Callable[[], bool] = lambda: False) -> None:
        self._is_weakened = is_weakened
        self._client = client
        self._route = f"jobs/{job_id}/heartbeat"
        self._unsent: deque[LogLine] = deque(maxlen=_MOST_UNSENT_LINES)
        self._stage = self._activity = "Starting"
        self._trial_id: str | None = None
        self._sent_at = -_RARE_SECONDS
        self._timed = False
        self._heard_at = time.monotonic()
        self._may_stop = True
        self.reachable = True
        # Whether `reply` is the service's own answer to the last heartbeat.
        self.answered = False
        # Whether the service is there, but no longer knows this agent or its job.
        self.disowned = False
        self.reply = HeartbeatReply(cancel=False)
        self.visit: str | None = None
        self.instruction: str | None = None
        # These are called after each heartbeat, whether or not it arrived. They may raise Cancelled.
        self.watchers: list[Callable[[], None]] = []

    @property
    def silent_seconds(self) -> float:
        return 0.0 if self.reachable else time.monotonic() - self._heard_at

    def wind_down(self) -> None:
        """Ignores any later request to stop, since the job is already stopping."""
        self._may_stop, self.watchers, self.visit, self.instruction = False, [], None, None

    def log(self, text: str) -> None:
        logger.info("%s", text)
        self._unsent.append(LogLine(os.urandom(16).hex(), time.time(), text))

    def unsent_log(self) -> list[LogLine]:
        return list(self._unsent)

    def stage(self, activity: str, trial_id: str | None = None) -> None:
        """Names the job's present step, and tells the service at once if the trial is a new one. Raises Cancelled."""
        new_trial = trial_id != self._trial_id
        self._stage = self._activity = activity
        self._trial_id = trial_id
        if new_trial:
            self.reply = HeartbeatReply(cancel=False)
            if self.reachable:
                self.send()
        self.pulse()

    def announce_reboot(self, activity: str) -> None:
        self._stage = self._activity = activity
        self.log(f"{activity}.")
        self._client.sit_out_short_wait()
        self.send(rebooting=True)

    def wait(self, seconds: float) -> None:
        """Sleeps, and keeps sending heartbeats meanwhile."""
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            time.sleep(max(min(self.pulse(), until - time.monotonic()), 0))

    def doing(self, activity: str) -> None:
        """Adds a detail to the present step's name."""
        self._activity = f"{self._stage}: {activity}"

    def pulse(self) -> float:
        """Sends a heartbeat if one is due, and returns the seconds until the next."""
        raise_if_told_to_stop()
        if self._seconds_until_due() <= 0:
            self.send()
        return self._seconds_until_due()

    @contextmanager
    def timed(self) -> Iterator[None]:
        """Makes heartbeats rare while a workload is being timed."""
        self.pulse()
        was_timed, self._timed = self._timed, True
        try:
            yield
        finally:
            self._timed = was_timed

    def _seconds_until_due(self) -> float:
        interval = _USUAL_SECONDS if self.reachable and not self._timed else _RARE_SECONDS
        return self._sent_at + interval - time.monotonic()

    def send(self, rebooting: bool = False) -> None:
        """Sends a heartbeat now, whether or not one is due. Raises Cancelled if the job must stop."""
        heartbeat = Heartbeat(
            self._activity,
            self._trial_id,
            self.unsent_log(),
            self._is_weakened(),
            rebooting or self.instruction is not None,
            self.instruction,
            self.visit,
            PROTOCOL_VERSION,
        )
        stop = self._exchange(heartbeat)
        self._sent_at = time.monotonic()
        if stop and self._may_stop:
            raise stop
        for watch in self.watchers:
            watch()

    def _exchange(self, heartbeat: Heartbeat) -> Cancelled | None:
        """Posts the heartbeat and keeps the reply. Returns the reason to stop the job, if there is one."""
        self.reply, self.answered, self.disowned = HeartbeatReply(cancel=False), False, False
        try:
            said = self._client.post(self._route, encode(heartbeat), _TIMEOUT_SECONDS)
            reply = HeartbeatReply(said["cancel"], said["pause"], said["partner_done"], said["host_visit"])
            self.answered = True
        except Unauthorised:
            self.disowned = True
            return Stopped("The agent's token was revoked.")
        except Unreachable as error:
            if self.reachable:
                logger.warning("%s The job goes on, and its results wait in the spool.", error)
            self.reachable = False
            return None
        except Refused as error:
            logger.warning("The service refused a heartbeat: %s", error)
            self.disowned = error.status == 404
            reply = HeartbeatReply(cancel=self.disowned)
        self.reachable, self._heard_at = True, time.monotonic()
        self._unsent.clear()
        self.reply = reply
        if self.reply.pause:
            return Paused("The other machine's maintenance window ends.")
        return Cancelled() if self.reply.cancel else None
