"""Checks a change against a host's policy. Each `why_…` returns the reason for refusing, or None if it is allowed."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase

from mitigauge_core.protocol import Pairing, Policy, State, Switch
from mitigauge_core.settings.arguments import spell
from mitigauge_core.settings.extras import extras_among, usable_extras
from mitigauge_core.settings.switches import BOOT, goes_down_with_host, kernel_of, values_of
from mitigauge_core.settings.weakening import weakens

MANUAL = "manual"


def why_switches_forbidden(policy: Policy, switches: list[Switch], state: State) -> str | None:
    kernel = kernel_of(switches)
    if kernel and (refusal := why_kernel_forbidden(policy, kernel, state)):
        return refusal
    allowed = usable_extras(policy.extra_arguments)
    for name, value in extras_among(values_of(switches, BOOT) or {}).items():
        if (name, value) not in allowed:
            word = spell({name: value})
            return _needs(f"{word} is not on the allow-list", f'extra_arguments = ["{word}"]')
    if weakens(switches, state) and not policy.allow_weakening:
        return _needs("It counts as weakening the machine", "allow_weakening = true")
    return None


def why_kernel_forbidden(policy: Policy, kernel: str, state: State) -> str | None:
    if kernel == state.kernel or _matches(kernel, policy.kernels):
        return None
    return _needs(f"{kernel} is not the running kernel", f'kernels = ["{kernel}"]')


def why_mechanism_forbidden(policy: Policy, mechanism: str, hosts_service: bool = False) -> str | None:
    if policy.mechanisms and mechanism not in policy.mechanisms:
        return f"The host's policy allows only {', '.join(policy.mechanisms)}."
    # Under `manual` it is a person who reboots, so any opting in will do.
    if not (policy.allow_reboot or (mechanism == MANUAL and (policy.allow_weakening or policy.mechanisms))):
        return _needs("It takes a reboot", "allow_reboot = true")
    return None if mechanism == MANUAL else why_service_forbids(policy, hosts_service)


def why_service_forbids(policy: Policy, hosts_service: bool) -> str | None:
    if hosts_service and not policy.allow_reboot_of_service:
        return _needs("A reboot would take down the mitigauge service", "allow_reboot_of_service = true")
    return None


def why_guests_forbid(
    policy: Policy, mechanism: str | None, running_guests: int, pairing: Pairing | None
) -> str | None:
    one_is_in_the_run = pairing is not None and pairing.role == "host"
    others = running_guests - 1 if one_is_in_the_run else running_guests
    reboots = mechanism not in (None, MANUAL) or goes_down_with_host(pairing)
    if others <= 0 or not reboots or policy.allow_reboot_with_guests:
        return None
    guests = "a guest that is" if others == 1 else f"{others} guests that are"
    return _needs(f"A reboot would take down {guests} not part of the run", "allow_reboot_with_guests = true")


def why_guest_refuses(policy: Policy, pairing: Pairing, hosts_service: bool = False) -> str | None:
    """Checks what is done to a host against its guest's policy, since the guest is affected too."""
    if pairing.host_reboots and not policy.allow_reboot:
        return _needs("Rebooting its host takes the guest down", "allow_reboot = true")
    if pairing.host_weakens and not policy.allow_weakening:
        return _needs("Weakening its host exposes the guest", "allow_weakening = true")
    return why_service_forbids(policy, hosts_service and pairing.host_reboots)


def _matches(kernel: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(kernel, pattern) for pattern in patterns)


def _needs(cause: str, line: str) -> str:
    return f"{cause}, which needs `{line}` in that machine's /etc/mitigauge/policy.toml."


OBSERVING_FORBIDDEN = _needs("Its owner has not agreed to observing", "allow_observing = true")
