"""Carries a journalled job through to its final report, with or without the service, over any number of boots."""

from __future__ import annotations

import contextlib
import logging
import time
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import IO

from mitigauge_agent.host.children import Children, end_descendants
from mitigauge_agent.runner.boot_entries import boot_departures, marker_of
from mitigauge_agent.runner.boots import boots_of
from mitigauge_agent.runner.client import Client, Refused, Unreachable
from mitigauge_agent.runner.execution import Executor, Task
from mitigauge_agent.runner.heartbeats import Heartbeats
from mitigauge_agent.runner.hooks import drain
from mitigauge_agent.runner.journal import Ending, Journal
from mitigauge_agent.runner.knobs import release_knobs
from mitigauge_agent.runner.pacing import begin_round, require_time_left
from mitigauge_agent.runner.pairing import ReportDelivery, await_guest, require_service
from mitigauge_agent.runner.restoration import restore
from mitigauge_agent.runner.settling import regain_knobs
from mitigauge_agent.runner.site import Site
from mitigauge_agent.runner.spool import Spool
from mitigauge_agent.runner.trial import Visit
from mitigauge_agent.workloads.workspace import Workspace
from mitigauge_core.errors import AgentError, AwaitingBoot, Cancelled, OutOfTime, Paused, Stopped
from mitigauge_core.host.processes import Ledger
from mitigauge_core.host.system import THIS_MACHINE, System
from mitigauge_core.protocol import Check, JobEnding, JobReport, PlannedTrial, TrialMethod, TrialReport
from mitigauge_core.settings.switches import disrupts
from mitigauge_core.wire import encode

logger = logging.getLogger(__name__)

# An agent that crashes and restarts for ever gives signs of life, so no deadline would end its weakened boot.
_MOST_STARTS = 20
_DIRECT_TRIES = 3


class JobRunner:
    def __init__(
        self, journal: Journal, spool: Spool, client: Client, workspace: Workspace, system: System = THIS_MACHINE
    ) -> None:
        self._journal = journal
        self._spool = spool
        self._client = client
        self._workspace = workspace
        self._job = journal.entry.job
        self._heartbeats = Heartbeats(client, self._job.id, lambda: journal.entry.weakened)
        self._site = Site(system, journal, self._heartbeats)
        self._delivery = ReportDelivery(self._site, spool)
        self._tasks = [
            Task(position, request, resolved, self._job.methods[position] if self._job.methods else TrialMethod())
            for position, (request, resolved) in enumerate(zip(self._job.workloads, journal.entry.resolved))
        ]

    def run(self) -> JobReport:
        """Makes the trials that are due, restores the machine and reports. Raises AwaitingBoot."""
        return self._end_after(self._run_trials)

    def abandon(self, reason: str) -> JobReport:
        """Ends the job with the trials that it has, restores the machine and reports. Raises AwaitingBoot."""

        def give_up() -> None:
            if self._workspace.exists() and (lock := self._workspace.try_lock()):
                with lock:
                    Ledger(self._workspace.ledger_path).end_survivors()
            raise AgentError(reason)

        if self._journal.entry.ending and self._journal.entry.ending.outcome == "paused":
            self._journal.entry.ending = None  # or the run would come back in the next window
        return self._end_after(give_up, by_hand=True)

    def _end_after(self, work: Callable[[], None], by_hand: bool = False) -> JobReport:
        """Does the work unless the job has already ended, and then restores the machine and hands in the report."""
        entry = self._journal.entry
        if entry.ending is None:
            entry.ending = self._ending_of(work)
            self._journal.save_ending()
        self._heartbeats.wind_down()
        if self._job.pairing:
            self._heartbeats.watchers.append(self._deliver)
        ended = entry.ending.processes_ended
        checks = [Check("Processes", ended, "None of the job's is left." if ended else "Some could not be ended.")]
        if disrupts(self._job):
            checks += restore(self._site, by_hand)
        failures = [f"{check.subject}: {check.detail}" for check in checks if not check.passed]
        problems = [entry.ending.problem]
        if failures:
            problems += ["The machine is not as it was.", *failures]
        problem = " ".join(filter(None, problems)) or None
        self._heartbeats.log(problem or f"The job is {entry.ending.outcome}, and has left nothing behind.")
        report = JobReport(
            entry.ending.outcome,
            restored=not failures,
            state_before=entry.state_before,
            state_after=self._site.state(),
            problem=problem,
            log=self._heartbeats.unsent_log(),
            checks=checks,
        )
        self._hand_in("end", report)
        self._journal.close(failures)
        return report

    def _ending_of(self, work: Callable[[], None]) -> Ending:
        """Does the work and says how it ended. A reboot or a stop signal is no ending, and is raised."""
        ending: JobEnding = "finished"
        problem = None
        try:
            work()
        except (KeyboardInterrupt, AwaitingBoot):
            self._journal.pause_trial()
            raise
        except Paused as reason:
            ending = "paused"
            self._heartbeats.log(str(reason))
        except OutOfTime as reason:
            problem = str(reason)
        except Exception as error:
            if type(error) is Cancelled:
                ending = "cancelled"
            else:
                if not isinstance(error, (Stopped, AgentError, OSError)):
                    logger.exception("The job failed")
                ending, problem = "failed", f"The job could not go on. {error}"
        finally:
            nothing_left = end_descendants()
        return Ending(ending, problem, nothing_left)

    def _run_trials(self) -> None:
        self._heartbeats.watchers.append(partial(require_time_left, self._site))
        if self._job.pairing:
            # Each side waits for the other's report, so one that missed the service cannot wait for the next trial.
            self._heartbeats.watchers += [partial(require_service, self._site), self._deliver, self._delivery.require]
        if disrupts(self._job):
            self._take_up_changes()
        self._workspace.create()
        with self._wait_for_workspace():
            children = Children(self._workspace.scratch, Ledger(self._workspace.ledger_path))
            executor = Executor(self._workspace, children, self._heartbeats)
            due = self._job.trials[self._journal.entry.trials_done :]
            self._prepare(due, executor)
            boots = boots_of(self._site)
            if due and self._site.role == "host" and not self._journal.entry.drained:
                await_guest(self._site, due[0], "Before any change")
            if due and disrupts(self._job):
                drain(self._site)
            if due and boots:
                boots.prove()
            for trials in self._visits(due):
                begin_round(self._site, trials[0])
                visit = Visit(self._site, trials, self._tasks, executor)
                # In this order a crash can repeat a trial, but never lose one.
                for report in visit.make(boots):
                    self._hand_in("trials", report)
                if visit.exposure:
                    raise Stopped(visit.exposure)
                self._journal.finish_trials(len(trials))
                self._deliver()
            if self._job.pairing:
                self._delivery.complete()

    def _visits(self, due: list[PlannedTrial]) -> list[list[PlannedTrial]]:
        """Groups the trials that are made together: a whole round if any workload takes turns, and else each alone."""
        if any(task.method.sliced for task in self._tasks):
            return [list(trials) for _, trials in groupby(due, lambda trial: trial.round)]
        return [[trial] for trial in due]

    def _take_up_changes(self) -> None:
        """Starts or resumes a job that changes the machine. It stops the job if that can no longer go on safely."""
        site, entry = self._site, self._journal.entry
        entry.starts += 1
        self._journal.save()
        if entry.starts > _MOST_STARTS:
            raise Stopped(f"The agent has started {_MOST_STARTS} times without finishing a trial.")
        if site.deadlines.has_passed():
            raise Stopped("The agent was dead for too long, and the deadline has undone its changes.")
        release_knobs(site)
        self._heartbeats.watchers += [site.require_consent, site.deadlines.give_sign_of_life]
        self._heartbeats.send()
        state = site.state()
        if site.may_have_rebooted and not marker_of(state) and not boot_departures(entry.state_before, state):
            regain_knobs(site)

    def _wait_for_workspace(self) -> IO[str]:
        while (lock := self._workspace.try_lock()) is None:
            self._heartbeats.stage("Waiting for another agent that is measuring on this host")
            time.sleep(0.5)
        return lock

    def _prepare(self, due: list[PlannedTrial], executor: Executor) -> None:
        for position in sorted({position for trial in due for position in trial.workloads}):
            task = self._tasks[position]
            self._heartbeats.stage(task.label)
            problem = executor.prepare(task)
            if problem:
                self._heartbeats.log(f"{task.label}: {problem}")
        self._heartbeats.stage("Ready to measure")

    def _hand_in(self, kind: str, report: TrialReport | JobReport) -> None:
        """Puts a report into the spool. If a full disk leaves no room there, it sends the report at once."""
        route = f"jobs/{self._job.id}/{kind}"
        try:
            self._spool.add(route, report)
        except OSError as no_room:
            for _ in range(_DIRECT_TRIES):
                self._client.sit_out_short_wait()
                with contextlib.suppress(Unreachable, Refused):
                    self._spool.send(self._client, self._job.id)
                    self._client.post(route, encode(report))
                    return
            raise no_room from None

    def _deliver(self) -> None:
        """Sends the spooled reports if the service is reachable."""
        if self._heartbeats.reachable:
            with contextlib.suppress(Unreachable, OSError):  # neither may block the way back
                self._spool.send(self._client, self._job.id)
