"""`try`: runs one workload once, here and with no service, and shows what was read."""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import asdict

from mitigauge_agent.commands.folders import workspace_of
from mitigauge_agent.host.children import Children
from mitigauge_agent.observing.words import in_a_second
from mitigauge_agent.runner.execution import Executor, Side, Task
from mitigauge_agent.switches.registry import applied, offered_settings
from mitigauge_agent.workloads.bench import NoMonitor
from mitigauge_agent.workloads.registry import WORKLOADS, custom_folder, offer_of
from mitigauge_core.errors import AgentError, unknown_name
from mitigauge_core.host.processes import Ledger
from mitigauge_core.host.stop_signals import interrupt_on_stop_signals, raise_if_told_to_stop
from mitigauge_core.protocol import Execution, Measurement, Setting, WorkloadOffer, WorkloadRequest
from mitigauge_core.workloads.needs import needs_of, why_lacking
from mitigauge_core.workloads.parameters import ParameterError, check_params
from mitigauge_core.workloads.spec import parse_workload

_MOST_SAMPLES_SHOWN = 8


class _Terminal(NoMonitor):
    def doing(self, activity: str) -> None:
        print(f"{activity[0].upper()}{activity[1:]}", file=sys.stderr)

    def pulse(self) -> float:
        raise_if_told_to_stop()
        return 10.0


def try_workload(arguments: argparse.Namespace) -> None:
    request, offer = _checked(arguments.workload)
    setting = _setting(arguments.setting, offer)
    workspace = workspace_of(arguments)
    workspace.create()
    lock = workspace.try_lock()
    if lock is None:
        raise AgentError(f"A job is using {workspace.folder}. Try again when it has ended.")
    interrupt_on_stop_signals()
    with lock, applied(setting) as launch:
        executor = Executor(workspace, Children(workspace.scratch, Ledger(workspace.ledger_path)), _Terminal())
        task = Task(0, request, WORKLOADS[request.name](request.params).resolve())
        try:
            executor.prepare(task)
            [(execution, mismatch)] = executor.execute(task, [Side(launch, setting.expected)])
        except KeyboardInterrupt:
            raise AgentError("Stopped. No process is left.") from None
    problem = " ".join(filter(None, [mismatch, execution.problem, *(each.problem for each in execution.measurements)]))
    if arguments.json:
        print(json.dumps({"workload": request.name, "params": request.params, **asdict(execution)}, indent=2))
    else:
        _print(request, execution, with_output=arguments.output or bool(problem))
    if problem:
        raise AgentError(problem)


def _checked(spec: str) -> tuple[WorkloadRequest, WorkloadOffer]:
    try:
        asked = parse_workload(spec)
        if asked.name not in WORKLOADS:
            raise AgentError(f"{unknown_name('workload', asked.name, WORKLOADS)} Your own go in {custom_folder()}.")
        offer = offer_of(asked.name)
        if offer.unavailable:
            raise AgentError(offer.unavailable)
        params = check_params(offer.name, offer.parameters, asked.params)
    except ParameterError as error:
        raise AgentError(str(error)) from None
    if lacking := why_lacking(needs_of(offer, params)):
        raise AgentError(lacking)
    return WorkloadRequest(offer.name, params), offer


def _setting(name: str, offer: WorkloadOffer) -> Setting:
    known = {each.name: each for each in offered_settings()}
    if name not in known:
        raise AgentError(unknown_name("setting", name, known, " among those that leave the machine alone"))
    if known[name].compiled_only and not offer.compiled:
        raise AgentError(f"{name} is not applicable to {offer.name}, which the agent does not compile.")
    if reason := known[name].unavailable:
        raise AgentError(reason)
    return known[name]


def _print(request: WorkloadRequest, execution: Execution, with_output: bool) -> None:
    if with_output:
        print(execution.output, end="\n\n")
    params = ", ".join(f"{name}={value}" for name, value in {**request.params, **execution.resolved}.items())
    print(f"{request.name} ({params}) took {execution.seconds:.1f} s.")
    for each in execution.measurements:
        print(f"  {_describe(each)}")
    for use in execution.usage.by_role if execution.usage else []:
        cores = (use.user_seconds + use.system_seconds) / use.elapsed_seconds
        print(f"The {use.role}, {use.name}, kept {cores:.2f} cores busy.")
    if execution.usage and execution.usage.rates:
        print(f"In each timed second, the machine had {in_a_second(execution.usage.rates)}.")
    for process in execution.processes:
        seen = {
            **process.controls,
            "seccomp": process.seccomp,
            "container": "yes" if process.container else None,
        }
        print(
            f"{process.count} × {process.name}: {', '.join(f'{key} {value}' for key, value in seen.items() if value)}."
        )
    for caution in execution.cautions:
        print(f"Warning: {caution.message} {caution.advice}")


def _describe(measurement: Measurement) -> str:
    case = "".join(f" {name}={value}" for name, value in measurement.params.items())
    samples = [f"{each:.6g}" for each in measurement.samples]
    if len(samples) > _MOST_SAMPLES_SHOWN:
        samples = [*samples[:_MOST_SAMPLES_SHOWN], "…"]
    shown = " ".join([*samples, measurement.unit])
    role = f"{measurement.better} is better"
    if measurement.primary:
        role += ", primary"
    return f"{measurement.metric}{case}: " + (f"{shown.strip()} ({role})" if samples else measurement.status)
