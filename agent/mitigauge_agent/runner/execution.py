"""Takes one workload through its phases. Whatever goes wrong in them fails that workload alone."""

from __future__ import annotations

import math
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from mitigauge_agent.host.children import Children
from mitigauge_agent.host.kit import installed_kit
from mitigauge_agent.state.conditions import Meter
from mitigauge_agent.state.facts import usable_cpus
from mitigauge_agent.switches.base import Launch
from mitigauge_agent.workloads.base import Workload
from mitigauge_agent.workloads.bench import Bench, Monitor, NoMonitor
from mitigauge_agent.workloads.load import bottleneck_cautions
from mitigauge_agent.workloads.prepared import DRAFT
from mitigauge_agent.workloads.registry import workload_of_job
from mitigauge_agent.workloads.workspace import Workspace
from mitigauge_core.errors import Cancelled, StateMismatch, WorkloadError
from mitigauge_core.formats.base import FormatError
from mitigauge_core.protocol import Execution, Measurement, Params, TrialMethod, WorkloadRequest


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


class Voided(StateMismatch):
    """The observed state was not the expected one. It carries the execution that shows this."""

    def __init__(self, execution: Execution) -> None:
        super().__init__(execution.problem)
        self.execution = replace(execution, problem=None)  # the trial states the problem


class Executor:
    def __init__(self, workspace: Workspace, children: Children, monitor: Monitor) -> None:
        self._workspace = workspace
        self._children = children
        self._monitor = monitor
        self._unprepared: dict[int, Execution] = {}

    def prepare(self, task: Task) -> str | None:
        """Prepares the task's data. Returns the problem, if any, and each execution of the task then fails with it."""
        bench, workload = self._bench(Launch(), {}), task.workload()
        try:
            fault = self._attempt(bench, lambda: workload.prepare(bench))
        finally:
            self._clean_up(workload)
            self._tidy(lambda tidying: tidying.remove(DRAFT))
        if fault is None:
            return None
        problem = f"Its data could not be prepared. {fault}"
        self._unprepared[task.position] = Execution(task.position, "failed", 0, [], problem, bench.transcript())
        return problem

    def execute(self, task: Task, launch: Launch, expected: Mapping[str, str]) -> Execution:
        """Sets up, measures and cleans up the task once. Raises Voided if the state is not the `expected` one."""
        if task.position in self._unprepared:
            return self._unprepared[task.position]
        bench, workload, started = self._bench(launch, expected), task.workload(), time.monotonic()
        execution = Execution(task.position, "failed", 0, resolved=task.resolved, method=task.method)

        def measure() -> None:
            nonlocal execution
            workload.set_up(bench)
            meter = Meter()
            measured = workload.measure(bench)
            bench.evidence.require_complete()
            kit = installed_kit() if bench.used_kit else None
            execution = replace(
                execution,
                status="finished",
                measurements=[_checked(each) for each in measured.measurements],
                tool_version=measured.tool_version + (f"; kit {kit}" if kit else ""),
                usage=replace(meter.usage(), by_role=measured.cpu_uses),
                conditions=meter.conditions(),
                cautions=[*measured.cautions, *bottleneck_cautions(measured.cpu_uses, usable_cpus())],
            )

        try:
            fault = self._attempt(bench, measure)
        finally:
            self._clean_up(workload)
        execution = replace(
            execution,
            seconds=time.monotonic() - started,
            problem=str(fault) if fault else None,
            output=bench.transcript(),
            processes=bench.evidence.processes(),
            thunks=bench.evidence.thunks,
        )
        if isinstance(fault, StateMismatch):
            raise Voided(execution)
        return execution

    def _clean_up(self, workload: Workload) -> None:
        self._tidy(workload.clean_up)

    def _tidy(self, step: Callable[[Bench], None]) -> None:
        """Runs a step of cleaning up, which cannot be cancelled and whose failure is ignored."""
        bench = Bench(self._workspace, self._children, NoMonitor(), Launch(), {})
        self._attempt(bench, lambda: step(bench))

    def _bench(self, launch: Launch, expected: Mapping[str, str]) -> Bench:
        return Bench(self._workspace, self._children, self._monitor, launch, expected)

    def _attempt(self, bench: Bench, phase: Callable[[], None]) -> Exception | None:
        """Runs one phase and then ends all its processes. Returns its fault, if it had one."""
        try:
            phase()
        except Cancelled:
            raise
        except (WorkloadError, FormatError, StateMismatch) as fault:
            return fault
        except Exception as fault:
            bench.keep(traceback.format_exc())
            return WorkloadError(f"The agent met an error of its own: {fault!r}")
        finally:
            self._children.end_all()
        return None


def _checked(measurement: Measurement) -> Measurement:
    """Fails a measurement unless all of its samples are positive and finite."""
    if all(0 < sample < math.inf for sample in measurement.samples):
        return measurement
    problem = f"The samples of {measurement.metric} are not all positive numbers: {measurement.samples!r:.200}"
    return replace(measurement, samples=[], status="failed", problem=problem)
