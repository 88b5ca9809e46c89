"""Runs the agent's main loop: finish the journalled job, deliver the spooled reports, and ask for more work."""

from __future__ import annotations

import contextlib
import logging
import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import quote

from mitigauge_agent.catalogue import switching_offers
from mitigauge_agent.installation.deadlines import Deadlines
from mitigauge_agent.policy import policy_in_force
from mitigauge_agent.runner.boot_entries import marker_of
from mitigauge_agent.runner.client import Client, Refused, Unreachable
from mitigauge_agent.runner.journal import Journal
from mitigauge_agent.runner.polls import Describer, Poller
from mitigauge_agent.runner.rescue import RESCUE_FILE, RESTORED_BY_HAND, disarm_deadlines
from mitigauge_agent.runner.spool import Spool
from mitigauge_agent.state.facts import observe_facts
from mitigauge_agent.state.live import observe_state
from mitigauge_agent.workloads.registry import WORKLOADS
from mitigauge_agent.workloads.workspace import Workspace
from mitigauge_core.connection.addresses import is_loopback
from mitigauge_core.connection.credentials import load_credentials
from mitigauge_core.errors import AgentError, AwaitingBoot
from mitigauge_core.host.files import try_lock
from mitigauge_core.host.stop_signals import pause
from mitigauge_core.host.system import THIS_MACHINE, System
from mitigauge_core.protocol import PROTOCOL_VERSION, JobReport, Poll, State
from mitigauge_core.wire import NotUnderstood

logger = logging.getLogger(__name__)

_LOST_JOURNAL_WAIT_SECONDS = 60
# The policy is not read while a poll waits for its reply, so a poll waits only this long during an observation.
_BRIEF_SECONDS = 5
_RESEND_SECONDS = 600
# The status with which the service answers the poll of an agent whose protocol version is not its own.
_OTHER_PROTOCOL = 409
_UPGRADE_WAIT_SECONDS = 15
_FIRST_DELAY_SECONDS, _LONGEST_DELAY_SECONDS = 0.25, 30


class _RunComesFirst(Exception):
    pass


class Agent:
    def __init__(self, data_dir: Path, workspace: Workspace, system: System = THIS_MACHINE) -> None:
        credentials = load_credentials(data_dir)
        self._lock = try_lock(data_dir / "lock")
        if self._lock is None:
            raise AgentError(f"Another agent is using {data_dir}.")
        self._data_dir = data_dir
        self._workspace = workspace
        self._client = Client.of(credentials)
        self._spool = Spool(data_dir)
        self._resend_at = 0.0
        self._logged_refusal: str | None = None
        self._system = system
        self._is_loopback = is_loopback(credentials.url)
        # Learnt from each poll's reply, and so before any job is admitted.
        self._hosts_service = False
        self._describer, self._poller = Describer(data_dir, workspace, system), Poller(self._client)
        logger.info("Working for %s as %s.", credentials.url, credentials.machine)

    def run(self, after_job: Callable[[], None] = lambda: None) -> NoReturn:
        """Works until it is stopped. It calls `after_job` when a job has ended and its reports are delivered."""
        delay, complained = _FIRST_DELAY_SECONDS, False
        while True:
            try:
                pause(self._step(after_job))
            except (Unreachable, Refused, OSError) as error:  # OSError comes from a full disk, for example
                # The first failures are not logged, since the service is often just starting.
                if delay >= 4 and not complained:
                    logger.warning("%s Still trying.", error)
                    complained = True
                pause(max(delay * random.uniform(0.5, 1), self._client.seconds_to_wait * random.uniform(1, 1.5)))
                delay = min(delay * 1.3, _LONGEST_DELAY_SECONDS)
            else:
                delay, complained = _FIRST_DELAY_SECONDS, False

    def _step(self, after_job: Callable[[], None]) -> float:
        """Goes once through the loop, and returns the seconds to wait before the next time."""
        journal = Journal.unfinished(self._data_dir)
        if journal:
            from mitigauge_agent.runner.job import JobRunner  # only here, to keep the idle agent small

            try:
                JobRunner(journal, self._spool, self._client, self._workspace, self._system).run()
            except AwaitingBoot as boot:
                return boot.seconds
            self._describer.forget_catalogue()
        # This comes before the poll, or the service would hand out again the trials whose reports it has yet to see.
        self._spool.send(self._client)
        if journal:
            after_job()
        poll = self._poll()
        if marker_of(poll.state):
            # A poll would present this state as the machine's own. With no signs of life, the deadline will end it.
            logger.error("This is a one-shot boot, but its job's journal is gone. Run `mitigauge-agent restore`.")
            return _LOST_JOURNAL_WAIT_SECONDS
        try:
            reply = self._poller.send(poll)
        except Refused as refusal:
            if refusal.status != _OTHER_PROTOCOL:
                raise
            self._log_other_protocol(refusal)
            return _UPGRADE_WAIT_SECONDS
        self._logged_refusal = None
        self._hosts_service = self._is_here(reply["service_boot_id"])
        if (self._data_dir / RESCUE_FILE).exists():
            self._conclude_rescue(reply["job"], poll.state)
            return 0.0
        if not reply["job"] and time.monotonic() >= self._resend_at:
            self._resend_at = time.monotonic() + _RESEND_SECONDS
            for path, error in self._spool.resend(self._client, only_failed=True):
                logger.info("%s was offered again: %s", path, error or "it is stored.")
        if reply["job"] and self._accept(reply["job"]):
            return 0.0
        if reply.get("observation"):
            self._observe(reply["observation"], reply["poll_seconds"])
            return 0.0
        return float(reply["poll_seconds"])

    def _log_other_protocol(self, refusal: Refused) -> None:
        """Logs why the service gives this agent no jobs, once for each reason."""
        if str(refusal) != self._logged_refusal:
            self._logged_refusal = str(refusal)
            logger.error(
                "This agent speaks protocol %d. If the service's is lower, the service needs an upgrade. It says: %s",
                PROTOCOL_VERSION,
                refusal,
            )

    def _conclude_rescue(self, order: dict[str, Any] | None, state: State) -> None:
        """Follows up a `restore` that had no journal: disarms the deadlines, and reports the lost job as unrestored."""
        try:
            disarm_deadlines(self._system, Deadlines(self._system, self._data_dir))
        except (AgentError, OSError) as error:
            logger.error("%s Run `mitigauge-agent restore`.", error)
        if order:
            doubt = "Its journal was lost, so nothing proves that it is as it was, and no undrain command was run."
            self._refuse(order, state, f"{RESTORED_BY_HAND} {doubt} Check it, and then release it.", restored=False)
        (self._data_dir / RESCUE_FILE).unlink()

    def _poll(self, observing: str | None = None) -> Poll:
        return self._describer.describe(self._hosts_service, observing)

    def _observe(self, order: dict[str, Any], poll_seconds: float) -> None:
        """Observes, and spools the report. It polls meanwhile, and stops with no report if a run needs the machine."""
        from mitigauge_agent.runner.observations import observe_for_service  # only here, to keep the idle agent small

        order_id, poll_at = str(order.get("id")), time.monotonic() + poll_seconds

        def keep_in_touch() -> None:
            nonlocal poll_at
            if time.monotonic() < poll_at:
                return
            try:
                reply = self._poller.send(self._poll(order_id), _BRIEF_SECONDS)
            except (Unreachable, Refused):
                poll_at = time.monotonic() + poll_seconds  # the counting needs no service
                return
            # A job that came with this reply is sent again in answer to the next poll.
            if reply["job"] or reply.get("stop_observing"):
                raise _RunComesFirst
            poll_at = time.monotonic() + reply["poll_seconds"]

        with contextlib.suppress(_RunComesFirst):
            report = observe_for_service(order, self._system, keep_in_touch)
            self._spool.add(f"observations/{quote(order_id, safe='')}", report)

    def _is_here(self, service_boot_id: str | None) -> bool:
        """Says whether the service runs on this machine. A container has its host's boot id, so it counts too."""
        return service_boot_id == self._system.boot_id() if service_boot_id else self._is_loopback

    def _accept(self, order: dict[str, Any]) -> bool:
        """Journals the job if it is understood and allowed, and says whether it was."""
        from mitigauge_agent.runner.admission import admit, why_not_allowed  # only here, to keep the idle agent small

        state = observe_state(self._system)
        try:
            job = admit(order, observe_facts(self._system))
        except NotUnderstood as error:
            return self._refuse(order, state, f"The agent refuses this job: {error}.")
        offers = switching_offers(self._system, hosts_service=self._hosts_service)
        if refusal := why_not_allowed(job, offers, policy_in_force(self._system), state):
            return self._refuse(order, state, f"The agent refuses this job. {refusal}")
        resolved = [WORKLOADS[request.name](request.params).resolve() for request in job.workloads]
        Deadlines(self._system, self._data_dir).forget_passing()  # an unrestored job may have left one armed
        Journal.begin(self._data_dir, job, state, resolved, self._hosts_service, offers.running_guests)
        return True

    def _refuse(self, order: dict[str, Any], state: State, problem: str, restored: bool = True) -> bool:
        """Spools a report that fails the job without starting it. Returns False, for `_accept` to pass on."""
        logger.error("%s", problem)
        report = JobReport("failed", restored, state_before=state, state_after=state, problem=problem)
        self._spool.add(f"jobs/{quote(str(order.get('id')), safe='')}/end", report)
        return False
