"""Takes one workload through its phases. Whatever goes wrong in them fails that workload, in that trial alone."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from mitigauge_agent.host.children import Children
from mitigauge_agent.host.cpus import usable_cores
from mitigauge_agent.host.kit import installed_kit
from mitigauge_agent.observing.sections import SectionCounter
from mitigauge_agent.observing.windows import CannotCount, Means, find_means
from mitigauge_agent.runner.turns import Contender, fault_of, keeps_switches, slice_seconds, take_turns
from mitigauge_agent.state.conditions import Meter
from mitigauge_agent.state.facts import usable_cpus
from mitigauge_agent.switches.base import Launch
from mitigauge_agent.workloads.base import Sliced, Workload
from mitigauge_agent.workloads.bench import Bench, Monitor, NoMonitor
from mitigauge_agent.workloads.load import bottleneck_cautions
from mitigauge_agent.workloads.prepared import DRAFT
from mitigauge_agent.workloads.registry import workload_of_job
from mitigauge_agent.workloads.slices import Place
from mitigauge_agent.workloads.workspace import Workspace
from mitigauge_core.errors import StateMismatch
from mitigauge_core.host.kernel import IS_LINUX
from mitigauge_core.protocol import Conditions, Execution, Measurement, Params, TrialMethod, WorkloadRequest
from mitigauge_core.rates import Rates

logger = logging.getLogger(__name__)

# The share that one check finds swings by a tenth with the machine's speed, and a wrong "no" widens every interval.
_MOST_PINNING_CHECKS = 3


@dataclass(frozen=True)
class Task:
    """One of a job's workloads."""

    position: int
    request: WorkloadRequest
    resolved: Params
    method: TrialMethod = field(default_factory=TrialMethod)

    def workload(self) -> Workload:
        return workload_of_job(self.request.name)({**self.request.params, **self.resolved, **self.method.lengths})

    @property
    def label(self) -> str:
        telling = [f"{name} {self.request.params[name]}" for name in ("mode", "scale") if name in self.request.params]
        return f"{self.request.name} ({', '.join(telling)})" if telling else self.request.name


@dataclass(frozen=True)
class Side:
    """What one trial's setting means for a workload: how to start its programs, and what must be seen of them."""

    launch: Launch
    expected: Mapping[str, str]


_UNCHANGED = Side(Launch(), {})


class Outcome(NamedTuple):
    execution: Execution
    # How the observed state differed from the expected one, which voids the trial.
    mismatch: str | None = None


class Executor:
    def __init__(self, workspace: Workspace, children: Children, monitor: Monitor) -> None:
        self._workspace = workspace
        self._children = children
        self._monitor = monitor
        self._unprepared: dict[int, Execution] = {}
        # These two are by position, and are decided once in a job.
        self._may_pin: dict[int, bool] = {}
        self._agreed: dict[int, dict[str, float]] = {}

    def prepare(self, task: Task) -> str | None:
        """Prepares the task's data. Returns the problem, if any, and each execution of the task then fails with it."""
        bench, workload = Bench(self._workspace, self._children, self._monitor, Launch(), {}), task.workload()
        try:
            fault = fault_of(bench, lambda: workload.prepare(bench))
        finally:
            self._children.end_all()
            self._tidy(workload.clean_up)
            self._tidy(lambda tidying: tidying.remove(DRAFT))
        if fault is None:
            return None
        problem = f"Its data could not be prepared. {fault}"
        self._unprepared[task.position] = Execution(task.position, "failed", 0, [], problem, bench.transcript())
        return problem

    def execute(self, task: Task, sides: Sequence[Side]) -> list[Outcome]:
        """Sets up, measures and cleans up the task once for each side: in turns if its method says so."""
        if task.position in self._unprepared:
            return [Outcome(self._unprepared[task.position]) for _ in sides]
        if not task.method.sliced:
            return [outcome for side in sides for outcome in self._measure(task, [side], Place())]
        if task.position not in self._may_pin:
            self._may_pin[task.position] = self._pinning_is_harmless(task)
        place = Place(
            trials=len(sides),
            sliced=True,
            cores=usable_cores() if self._may_pin[task.position] else [],
            slice_seconds=slice_seconds(side.launch for side in sides),
            agreed=self._agreed.setdefault(task.position, {}),
        )
        return self._measure(task, sides, place)

    def _pinning_is_harmless(self, task: Task) -> bool:
        """Tries the workload briefly with and without pinning, unless the job or the workload settles the question."""
        workload = task.workload()
        if task.method.pinned is not None:
            return task.method.pinned
        if not (isinstance(workload, Sliced) and workload.pinning_moves_switches):
            return True
        self._monitor.doing("checking what pinning does to it")
        brief = replace(task, method=TrialMethod(sliced=True, lengths=workload.lengths_of_a_check))
        for _ in range(_MOST_PINNING_CHECKS):
            free, pinned = (
                self._measure(brief, [_UNCHANGED], Place(sliced=True, cores=cores))[0].execution.usage
                for cores in ([], usable_cores())
            )
            if not (free and pinned):
                return False
            if keeps_switches(free, pinned):
                return True
        return False

    def _measure(self, task: Task, sides: Sequence[Side], place: Place) -> list[Outcome]:
        """Measures the sides, whose programs are all alive together."""
        # A window would slow whichever side had its turn, and the turns are too short to be counted apart.
        counter = SectionCounter(self._monitor, None if place.sliced else self._means)
        contenders = [
            Contender(task.workload(), self._bench(side, replace(place, number=number), counter))
            for number, side in enumerate(sides)
        ]
        try:
            for each in contenders:
                each.set_up()
            meter = Meter()
            with counter.timed() if place.sliced else nullcontext():
                take_turns(contenders, self._monitor)
            conditions = meter.conditions()
        finally:
            for each in contenders:
                each.give_up()
            self._children.end_all()
            for each in contenders:
                with each.timed():
                    self._tidy(each.workload.clean_up, each.bench.place)
        return [_outcome(task, each, conditions, counter.rates()) for each in contenders]

    def _tidy(self, step: Callable[[Bench], None], place: Place | None = None) -> None:
        """Runs a step of cleaning up, which cannot be cancelled and whose failure is ignored."""
        bench = Bench(self._workspace, self._children, NoMonitor(), Launch(), {}, place)
        try:
            fault_of(bench, lambda: step(bench))
        finally:
            self._children.end_all()

    def _bench(self, side: Side, place: Place, counter: SectionCounter) -> Bench:
        return Bench(self._workspace, self._children, counter, side.launch, side.expected, place, counter.wait)

    @cached_property
    def _means(self) -> Means | None:
        try:
            return find_means() if IS_LINUX else None
        except CannotCount as reason:
            logger.info("System calls are not counted. %s", reason)
            return None


def _outcome(task: Task, contender: Contender, conditions: Conditions, rates: Rates | None) -> Outcome:
    bench, measured, fault = contender.bench, contender.measured, contender.fault
    is_void = isinstance(fault, StateMismatch)
    execution = Execution(
        task.position,
        "failed",
        contender.seconds,
        problem=str(fault) if fault and not is_void else None,  # the trial states why it is void
        output=bench.transcript(),
        resolved=task.resolved,
        processes=bench.evidence.processes(),
        thunks=bench.evidence.thunks,
        method=replace(task.method, pinned=bench.place.is_pinned),
    )
    if measured and not fault:
        kit = installed_kit() if bench.used_kit else None
        execution = replace(
            execution,
            status="finished",
            measurements=[_checked(each) for each in measured.measurements],
            tool_version=measured.tool_version + (f"; kit {kit}" if kit else ""),
            usage=replace(contender.usage, by_role=measured.cpu_uses, rates=rates),
            conditions=conditions,
            cautions=[*measured.cautions, *bottleneck_cautions(measured.cpu_uses, usable_cpus())],
        )
    return Outcome(execution, str(fault) if is_void else None)


def _checked(measurement: Measurement) -> Measurement:
    """Fails a measurement unless all of its samples are positive and finite."""
    if all(0 < sample < math.inf for sample in measurement.samples):
        return measurement
    problem = f"The samples of {measurement.metric} are not all positive numbers: {measurement.samples!r:.200}"
    return replace(measurement, samples=[], status="failed", problem=problem)
