"""Checks the workloads of a request against what a machine offers."""

from collections.abc import Sequence

from mitigauge.base.errors import UserError
from mitigauge.control.runs.schemas import NotApplicable
from mitigauge.control.settings.resolution import MachineOffer
from mitigauge.store.models.machines import Machine
from mitigauge_core.errors import unknown_name
from mitigauge_core.protocol import Catalogue, Params, Setting, WorkloadOffer, WorkloadRequest
from mitigauge_core.workloads.needs import needs_of, why_lacking
from mitigauge_core.workloads.parameters import ParameterError, check_params, defaults_of, identifying, members


def _workload_offer(name: str, catalogue: Catalogue, machine: Machine) -> WorkloadOffer:
    offer = next((offer for offer in catalogue.workloads if offer.name == name), None)
    if offer is None:
        known = (offer.name for offer in catalogue.workloads)
        raise UserError(unknown_name("workload", name, known, f" on {machine.name}"))
    return offer


def _require_tools(machine: Machine, wanted: list[tuple[WorkloadOffer, Params]]) -> None:
    """Refuses workloads that cannot run. If several lack tools, one message gives one command for them all."""
    lacking = [(offer.name, need) for offer, params in wanted for need in needs_of(offer, params) if not need.found]
    names = list(dict.fromkeys(name for name, _ in lacking))
    if len(names) > 1:
        needs = list({need.name: need for _, need in lacking}.values())
        raise UserError(f"The workloads {', '.join(names)} are unavailable on {machine.name}. {why_lacking(needs)}")
    for offer, params in wanted:
        if reason := _why_unavailable(offer, params):
            raise UserError(f"The workload {offer.name} is unavailable on {machine.name}. {reason}")


def _why_unavailable(offer: WorkloadOffer, params: Params) -> str | None:
    """Gives the agent's own reason, unless that names only the missing tools which every use of the workload needs."""
    if offer.unavailable and offer.unavailable != why_lacking(needs_of(offer, {})):
        return offer.unavailable
    return why_lacking(needs_of(offer, params))


def check_workloads(
    machine: Machine, catalogue: Catalogue, wanted: list[WorkloadRequest], own: Sequence[WorkloadRequest]
) -> tuple[list[WorkloadRequest], list[WorkloadOffer], list[set[str]]]:
    """Returns the workloads with their parameters checked and filled in.

    For each it also returns the machine's offer, and the names of the parameters that the user gave. `own` are those of
    `wanted` that the user wrote or chose for their exact values.
    """
    given: list[set[str]] = []
    workloads: list[WorkloadRequest] = []
    offers: list[WorkloadOffer] = []
    measured: list[tuple[str, Params, str]] = []
    asked = [(_workload_offer(request.name, catalogue, machine), request) for request in wanted]
    # Tools are checked before parameters, since a parameter may have no choices only because a tool is missing.
    _require_tools(machine, [(offer, defaults_of(offer.parameters) | request.params) for offer, request in asked])
    for offer, request in asked:
        try:
            checked = WorkloadRequest(offer.name, check_params(offer.name, offer.parameters, request.params))
        except ParameterError as error:
            raise UserError(str(error)) from None
        _require_tools(machine, [(offer, checked.params)])
        names = set(request.params) if request in own else set()
        if checked in workloads:
            given[workloads.index(checked)] |= names
            continue
        yields = [(offer.name, identifying(offer, checked.params), case) for case in cases(offer, checked.params)]
        if any(each in measured for each in yields):
            raise UserError(f"{offer.name} is listed twice in a way that measures the same thing. Keep one.")
        measured += yields
        workloads.append(checked)
        offers.append(offer)
        given.append(names)
    return workloads, offers, given


def all_compiled(offer: MachineOffer, wanted: list[WorkloadRequest]) -> bool:
    return all(_workload_offer(each.name, offer.catalogue, offer.machine).compiled for each in wanted)


def applies(setting: Setting, offer: WorkloadOffer) -> bool:
    return offer.compiled or not setting.compiled_only


def not_applicable(machine: str, settings: Sequence[Setting], offers: Sequence[WorkloadOffer]) -> list[NotApplicable]:
    pairs = [(setting.name, offer.name) for setting in settings for offer in offers if not applies(setting, offer)]
    return [
        NotApplicable(
            machine=machine,
            setting=setting,
            workload=workload,
            reason=f"{setting} is not applicable to {workload}, which the agent does not compile.",
        )
        for setting, workload in dict.fromkeys(pairs)
    ]


def cases(offer: WorkloadOffer, params: Params) -> list[str]:
    """Lists the cases that the workload measures with these parameters. One without cases has a single empty name."""
    schema = next((schema for schema in offer.parameters if schema.name == offer.cases), None)
    return members(schema, params) if schema else [""]
