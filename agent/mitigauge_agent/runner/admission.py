"""Decides whether a job is fully understood, and allowed. Nothing of a job is done before that."""

from __future__ import annotations

from mitigauge_agent.runner.site import why_policy_refuses
from mitigauge_agent.state.facts import observe_facts
from mitigauge_agent.switches.registry import check_setting
from mitigauge_agent.workloads.registry import WORKLOADS
from mitigauge_core.errors import SettingError
from mitigauge_core.protocol import PROTOCOL_VERSION, Catalogue, Facts, Job, Policy, Setting, State
from mitigauge_core.settings.resolve import check_switch
from mitigauge_core.settings.switches import (
    BOOT,
    KERNEL,
    RUNTIME,
    disrupts,
    goes_down_with_host,
    kernel_of,
    needs_boot,
    values_of,
)
from mitigauge_core.wire import NotUnderstood, decode
from mitigauge_core.workloads.parameters import ParameterError, check_params
from mitigauge_core.workloads.slicing import can_be_sliced, sets_length


def admit(order: object, facts: Facts | None = None) -> Job:
    """Decodes an order and checks its settings, workloads and trials. Raises NotUnderstood if any is in doubt."""
    job = decode(Job, order)
    if job.protocol != PROTOCOL_VERSION:
        raise NotUnderstood(f"it uses protocol {job.protocol}, and this agent {PROTOCOL_VERSION}")
    for setting in job.settings:
        check_setting(setting)
        _check_machine_switches(setting, facts or observe_facts())
        if needs_boot(setting.switches) and job.mechanism is None:
            raise NotUnderstood(f"{setting.name} needs a boot, and the job names no mechanism")
    for request in job.workloads:
        if request.name not in WORKLOADS:
            raise NotUnderstood(f"the workload {request.name!r} is unknown")
        offer = WORKLOADS[request.name].offer()
        if offer.custom and offer.unavailable:
            raise NotUnderstood(offer.unavailable.rstrip("."))
        try:
            checked = check_params(request.name, offer.parameters, request.params)
        except ParameterError as error:
            raise NotUnderstood(str(error).rstrip(".")) from None
        if checked != request.params:
            raise NotUnderstood(f"this agent reads the parameters of {request.name} as {checked}")
    _check_methods(job)
    settings = {setting.name for setting in job.settings}
    for trial in job.trials:
        if trial.setting not in settings or not set(trial.workloads) <= set(range(len(job.workloads))):
            raise NotUnderstood(f"trial {trial.id} names a setting or workload that the job lacks")
    return job


def why_not_allowed(job: Job, offers: Catalogue, policy: Policy, state: State) -> str | None:
    """Says why the policy forbids the job, or why the machine cannot do it now. Returns None if it may run."""
    refusals = [why_policy_refuses(job, policy, state, offers.running_guests)]
    if job.mechanism:
        mechanisms = {each.name: each.unavailable for each in offers.mechanisms}
        refusals.append(mechanisms.get(job.mechanism, f"This machine has no mechanism {job.mechanism!r}."))
    if goes_down_with_host(job.pairing):
        refusals.append(offers.host_reboot_unavailable)
    installed = {state.kernel, *(each.version for each in offers.kernels)}
    for setting in job.settings:
        if (kernel := kernel_of(setting.switches)) and kernel not in installed:
            refusals.append(f"The kernel {kernel!r} is not installed.")
        if values_of(setting.switches, RUNTIME):
            refusals.append(offers.knobs_unavailable)
    return next(filter(None, refusals), None)


def _check_methods(job: Job) -> None:
    """Allows slices and pinning only where all settings share one state of the machine, SMT included."""
    if job.methods and len(job.methods) != len(job.workloads):
        raise NotUnderstood("it does not name one method for each workload")
    for request, method in zip(job.workloads, job.methods):
        offer = WORKLOADS[request.name].offer()
        if method.sliced and (disrupts(job) or job.pairing or not can_be_sliced(offer, request.params)):
            raise NotUnderstood(f"{request.name} cannot take turns in this job")
        if method.pinned is not False and not method.sliced:
            raise NotUnderstood(f"{request.name} can be pinned only if it takes turns")
        if stray := method.lengths.keys() - {each.name for each in offer.parameters if sets_length(each)}:
            raise NotUnderstood(f"{min(stray)} does not say how long {request.name} measures")
        try:
            check_params(request.name, offer.parameters, {**request.params, **method.lengths})
        except ParameterError as error:
            raise NotUnderstood(str(error).rstrip(".")) from None


def _check_machine_switches(setting: Setting, facts: Facts) -> None:
    kinds = [switch.kind for switch in setting.switches]
    if len(set(kinds)) < len(kinds):
        raise NotUnderstood(f"{setting.name} has two switches of one kind")
    for switch in setting.switches:
        if switch.kind == KERNEL and switch.values.keys() != {"version"}:
            raise NotUnderstood(f"{setting.name} names a kernel by something other than its version")
        if switch.kind in (BOOT, RUNTIME):
            try:
                check_switch(switch, facts, with_extras=True)  # why_not_allowed asks the policy
            except SettingError as error:
                raise NotUnderstood(f"{setting.name} is not allowed: {str(error).rstrip('.')}") from None
