"""Lists what this machine offers, with the reason for each thing that it cannot do."""

from __future__ import annotations

import json
import os
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import asdict, replace

from mitigauge_agent.host.forking import text_from_child
from mitigauge_agent.host.guests import running_guests
from mitigauge_agent.installation.registry import find_manager
from mitigauge_agent.loaders.base import Loader
from mitigauge_agent.loaders.boot_loaders import boot_loader
from mitigauge_agent.loaders.kexec import Kexec
from mitigauge_agent.loaders.proxmox import boot_partition_mounted
from mitigauge_agent.loaders.registry import present_loaders
from mitigauge_agent.policy import policy_in_force
from mitigauge_agent.state.facts import observe_facts, usable_memory
from mitigauge_agent.state.live import observe_state
from mitigauge_agent.switches.registry import offered_settings, with_processes_as_found
from mitigauge_agent.workloads.registry import offered_workloads
from mitigauge_core.consent.availability import why_unavailable
from mitigauge_core.consent.refusals import MANUAL, why_kernel_forbidden, why_mechanism_forbidden, why_service_forbids
from mitigauge_core.errors import AgentError
from mitigauge_core.host.system import THIS_MACHINE, System
from mitigauge_core.protocol import Catalogue, KernelOffer, MechanismOffer, Policy, WorkloadOffer
from mitigauge_core.settings.catalogue import machine_settings
from mitigauge_core.wire import decode

PROOF_BOOTS = 2


def build_catalogue(
    system: System = THIS_MACHINE, proven: Collection[str] = (), hosts_service: bool = False
) -> Catalogue:
    offers = switching_offers(system, proven, hosts_service)
    policy, state = policy_in_force(system), observe_state(system)
    of_machine = [
        replace(with_processes_as_found(setting), unavailable=why_unavailable(setting, offers, policy, state))
        for setting in machine_settings(observe_facts(system), state)
    ]
    return replace(
        offers,
        settings=[*offered_settings(), *of_machine],
        workloads=_workloads_from_child(),
        usable_memory_bytes=usable_memory(),
    )


def switching_offers(system: System, proven: Collection[str] = (), hosts_service: bool = False) -> Catalogue:
    """Returns a catalogue without workloads and settings: the mechanisms, the kernels and what limits them."""
    policy = policy_in_force(system)
    with boot_partition_mounted(system, {}) if policy.allow_reboot else nullcontext():
        return _switching_offers(system, policy, proven, hosts_service)


def _switching_offers(system: System, policy: Policy, proven: Collection[str], hosts_service: bool) -> Catalogue:
    state = observe_state(system)
    powerless = _why_powerless(system)
    loaders = [] if powerless else present_loaders(system)
    mechanisms = [
        MechanismOffer(
            loader.name,
            loader.description,
            why_mechanism_forbidden(policy, loader.name, hosts_service)
            or _why_loader_fails(loader)
            or _why_agent_would_not_return(system),
            # kexec skips the firmware, which not all hardware survives.
            automatic=loader.name != "kexec" or loader.name in policy.mechanisms,
            proof_boots=0 if loader.name in proven else PROOF_BOOTS,
        )
        for loader in loaders
    ]
    mechanisms.append(
        MechanismOffer(
            MANUAL,
            "The run page says what to boot, a person boots it, and the agent verifies it.",
            why_mechanism_forbidden(policy, MANUAL),
            automatic=MANUAL in policy.mechanisms or not policy.allow_reboot,
        )
    )
    if policy.mechanisms:
        mechanisms.sort(key=lambda each: [*policy.mechanisms, each.name].index(each.name))
    # Without consent to reboot, Proxmox's menu is not mounted. kexec's list is the images in /boot.
    versions = (_kernels(loaders[0]) or _kernels(Kexec(system))) if loaders else []
    kernels = [KernelOffer(each, why_kernel_forbidden(policy, each, state)) for each in versions or [system.kernel()]]
    host_reboot_unavailable = (
        why_service_forbids(policy, hosts_service)
        or _why_agent_would_not_return(system)
        or _why_plain_boot_differs(system)
    )
    return Catalogue([], [], mechanisms, kernels, powerless, running_guests(system), host_reboot_unavailable)


def _workloads_from_child() -> list[WorkloadOffer]:
    """Lists the workloads in a child process if it can, so that the idle agent does not keep their modules loaded."""
    found = text_from_child(lambda: json.dumps([asdict(offer) for offer in offered_workloads()]))
    return decode(list[WorkloadOffer], json.loads(found)) if found else offered_workloads()


def _why_powerless(system: System) -> str | None:
    """Says why the agent can neither boot nor switch knobs on this machine, if it cannot."""
    if os.geteuid() != system.owner:
        return "The agent does not run as root."
    if observe_facts(system).container:
        return "The agent runs in a container, whose kernel is its host's. Install an agent on the host."
    if find_manager(system.root) is None:
        return "Neither systemd nor FreeBSD's rc.d runs here, so nothing could undo the change if the agent died."
    return None


def _why_agent_would_not_return(system: System) -> str | None:
    manager = find_manager(system.root)
    if manager and manager.starts_agent_at_boot():
        return None
    return "Nothing starts the agent after a reboot. Install it with the command from the Add machine page."


def _why_loader_fails(loader: Loader) -> str | None:
    try:
        return loader.why_unusable() or loader.why_default_differs()
    except (AgentError, OSError) as error:
        return f"Its configuration cannot be read: {error}"


def _why_plain_boot_differs(system: System) -> str | None:
    """Says why an ordinary reboot would not bring the machine back as it is now, if it would not."""
    try:
        loader = boot_loader(system)
        return (loader.why_taken() or loader.why_default_differs()) if loader else None
    except (AgentError, OSError) as error:
        return f"Its boot configuration cannot be read: {error}"


def _kernels(loader: Loader) -> list[str]:
    try:
        return loader.kernels()
    except (AgentError, OSError):
        return []
