"""Makes a trial: applies its setting, observes the state, runs the workloads, and undoes the setting.

Trials that take turns are made together. None of their settings changes the machine, so they share its state.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from mitigauge_agent.runner.boot_entries import entry_for, was_booted
from mitigauge_agent.runner.boots import Boots
from mitigauge_agent.runner.execution import Executor, Side, Task
from mitigauge_agent.runner.knobs import knobs_held
from mitigauge_agent.runner.pairing import await_guest, await_host, hold_for_guest
from mitigauge_agent.runner.site import Site
from mitigauge_agent.state.facts import observe_facts
from mitigauge_agent.switches.base import Launch
from mitigauge_agent.switches.registry import applied
from mitigauge_core.errors import BootFailed, StateMismatch
from mitigauge_core.protocol import Execution, PlannedTrial, Setting, State, TrialReport
from mitigauge_core.settings.exposure import exposures, exposures_at_boot
from mitigauge_core.settings.switches import changes_machine
from mitigauge_core.settings.verification import mismatches
from mitigauge_core.settings.weakening import weakens
from mitigauge_core.state.differences import mitigation_differences

# A trial that takes the agent down every time must not hold the machine for ever.
_MOST_DEATHS = 3


@dataclass
class _Account:
    """Collects what one trial has measured, and why it is void if it is."""

    trial: PlannedTrial
    setting: Setting
    launch: Launch = field(default_factory=Launch)
    executions: list[Execution] = field(default_factory=list)
    problem: str | None = None

    @property
    def title(self) -> str:
        return f"Round {self.trial.round}, {self.trial.setting}"

    def written_into(self, report: TrialReport) -> TrialReport:
        own = replace(report, trial_id=self.trial.id, executions=self.executions)
        return replace(own, status="void", problem=self.problem) if self.problem else own


class Visit:
    def __init__(self, site: Site, trials: list[PlannedTrial], tasks: list[Task], executor: Executor) -> None:
        self._site = site
        self._trials = trials
        self._tasks = tasks
        self._executor = executor
        self._settings = {each.name: each for each in site.job.settings}
        # The first trial stands for all in what concerns the machine.
        self._trial = trials[0]
        self._setting = self._settings[self._trial.setting]
        self._title = f"Round {self._trial.round}, {', '.join(trial.setting for trial in trials)}"
        self._host_visit: str | None = None
        # Set where the setting has weakened the machine although it was not meant to. The job must then end.
        self.exposure: str | None = None

    def make(self, boots: Boots | None) -> list[TrialReport]:
        """Makes the trials and returns their reports. Raises AwaitingBoot.

        It returns none if the host has already reported that the trial cannot be made.
        """
        site, entry, name = self._site, self._site.entry, self._setting.name
        if self._is_in_own_boot() and self._finds_exposure(exposures_at_boot, site.state()):
            return [self._exposed(self._blank_report())]
        if entry.deaths >= _MOST_DEATHS:
            return self._failed(f"The agent died {entry.deaths} times in this trial.")
        if name in entry.unbootable_settings:
            return self._failed("It did not boot in an earlier round, and was not tried again.")
        if site.role == "measured":
            self._host_visit = await_host(site, self._trial, self._title)
            if self._host_visit is None:
                return []
        elif site.role == "host" and boots and not (entry.boot and entry.boot.purpose == self._trial.id):
            await_guest(site, self._trial, self._title)
        site.heartbeats.stage(self._title, self._trial.id)
        try:
            boot_seconds = boots.enter(self._trial.id, self._setting) if boots else None
        except BootFailed as failure:
            # A setting that has booted before was more likely hit by a power cut, so it is tried again.
            if name not in entry.booted_settings:
                entry.unbootable_settings.append(name)
            site.heartbeats.log(f"{self._title} failed. {failure}")
            return self._failed(str(failure))
        entry.booted_settings = sorted({*entry.booted_settings, name})
        if entry.attempts:
            site.heartbeats.log("The agent stopped during a trial. What it had measured in that trial is discarded.")
        site.journal.start_trial()
        return [replace(each, boot_seconds=boot_seconds, host_visit=self._host_visit) for each in self._measure()]

    def _measure(self) -> list[TrialReport]:
        site, report = self._site, self._blank_report()
        accounts = [_Account(trial, self._settings[trial.setting]) for trial in self._trials]
        try:
            with knobs_held(site, self._setting), ExitStack() as in_force:
                for each in accounts:
                    each.launch = in_force.enter_context(applied(each.setting))
                report = replace(self._blank_report(), started=report.started)
                if self._finds_exposure(exposures, report.state):
                    raise StateMismatch(self.exposure)
                self._require_expected(report.state, accounts)
                if site.role == "host":
                    self._host_visit = hold_for_guest(site, self._trial, self._title)
                for task in self._tasks:
                    self._execute(task, accounts)
                _require_unchanged(report.state, site.state(), "during the trial")
        except StateMismatch as mismatch:
            if self.exposure:
                return [self._exposed(report)]
            for each in accounts:
                self._void(each, str(mismatch))
        return [each.written_into(replace(report, finished=time.time())) for each in accounts]

    def _execute(self, task: Task, accounts: list[_Account]) -> None:
        """Runs the workload in each trial that has it and is not void."""
        due = [each for each in accounts if task.position in each.trial.workloads and not each.problem]
        if not due:
            return
        heartbeats = self._site.heartbeats
        heartbeats.stage(f"{self._title}, {task.label}", self._trial.id)
        outcomes = self._executor.execute(task, [Side(each.launch, each.setting.expected) for each in due])
        for each, (execution, mismatch) in zip(due, outcomes):
            each.executions.append(execution)
            if mismatch:
                self._void(each, mismatch)
            else:
                heartbeats.log(f"{each.title}, {task.label}: {_summary(execution)}")

    def _void(self, account: _Account, problem: str) -> None:
        if account.problem is None:
            account.problem = problem
            self._site.heartbeats.log(f"{account.title} is void. {problem}")

    def _is_in_own_boot(self) -> bool:
        site, boot = self._site, self._site.entry.boot
        if boot is None or boot.purpose != self._trial.id or boot.from_boot_id == site.system.boot_id():
            return False
        wanted = entry_for(site.system, site.entry.state_before, self._setting.switches)
        return was_booted(site.system, wanted, site.state())

    def _finds_exposure(self, compare: Callable[[State, State], list[str]], state: State) -> bool:
        """Says whether a setting that was not meant to weaken the machine has done so, and sets `exposure` if it has.

        Consent was given for what the setting was forecast to do, and a kernel may do otherwise.
        """
        site, switches, before = self._site, self._setting.switches, self._site.entry.state_before
        by_host = site.role == "measured" and site.job.pairing is not None and site.job.pairing.host_weakens
        if by_host or weakens(switches, before) or not (site.may_have_rebooted or changes_machine(switches)):
            return False
        if found := compare(before, state):
            self.exposure = (
                f"{self._setting.name} was not meant to weaken the machine, and has: {'; '.join(found)}. "
                "Nothing was measured in that state."
            )
        return bool(found)

    def _exposed(self, report: TrialReport) -> TrialReport:
        """Marks the machine as weakened, and the report as void."""
        self._site.entry.weakened = True
        self._site.journal.save_if_possible()
        return replace(report, status="void", problem=self.exposure)

    def _require_expected(self, state: State, accounts: list[_Account]) -> None:
        if not changes_machine(self._setting.switches):
            _require_unchanged(self._site.entry.state_before, state, "since the run began")
        for each in accounts:
            if unmet := mismatches(each.setting.expected, state):
                self._void(each, f"The setting is not in force: {'; '.join(unmet)}.")
        if all(each.problem for each in accounts):
            raise StateMismatch(accounts[0].problem)

    def _failed(self, problem: str) -> list[TrialReport]:
        report = replace(self._blank_report(), status="failed", problem=problem)
        return [replace(report, trial_id=trial.id) for trial in self._trials]

    def _blank_report(self) -> TrialReport:
        site, now = self._site, time.time()
        observed = site.system.boot_id(), observe_facts(site.system), site.state()
        return TrialReport(self._trial.id, site.entry.attempts, "finished", now, now, *observed)


def _require_unchanged(before: State, after: State, when: str) -> None:
    differences = mitigation_differences(before, after)
    if differences:
        raise StateMismatch(f"The machine's state has changed {when}: {'; '.join(differences)}.")


def _summary(execution: Execution) -> str:
    if execution.problem:
        return f"failed. {execution.problem}"
    problems = [each.problem for each in execution.measurements if each.problem]
    return " ".join([f"done in {execution.seconds:.1f} s.", *problems])
