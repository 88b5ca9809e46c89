"""Inspects the switches that change the whole machine, and so need its owner's consent and a way back."""

from __future__ import annotations

from collections.abc import Iterable

from mitigauge_core.protocol import Job, Pairing, Switch

BOOT, KERNEL, RUNTIME = MACHINE_KINDS = ("boot", "kernel", "runtime")


def values_of(switches: Iterable[Switch], kind: str) -> dict[str, str] | None:
    return next((switch.values for switch in switches if switch.kind == kind), None)


def kernel_of(switches: Iterable[Switch]) -> str | None:
    return (values_of(switches, KERNEL) or {}).get("version")


def needs_boot(switches: Iterable[Switch]) -> bool:
    return any(switch.kind in (BOOT, KERNEL) for switch in switches)


def changes_machine(switches: Iterable[Switch]) -> bool:
    return any(switch.kind in MACHINE_KINDS for switch in switches)


def goes_down_with_host(pairing: Pairing | None) -> bool:
    return pairing is not None and pairing.role == "measured" and pairing.host_reboots


def disrupts(job: Job) -> bool:
    """Says whether a job changes the machine or its host.

    Such a job keeps to maintenance windows, drains the machine, and ends with a full proof.
    """
    by_host = job.pairing is not None and (job.pairing.host_reboots or job.pairing.host_weakens)
    return by_host or job.mechanism is not None or any(changes_machine(each.switches) for each in job.settings)


def untouched(as_found: dict[str, str], switches: list[Switch]) -> dict[str, str]:
    """Returns the part of `as_found` that is still expected under these switches.

    A change to the machine may change what every process starts with, so it drops the keys about processes.
    """
    changed = changes_machine(switches)
    return {key: level for key, level in as_found.items() if not (changed and key.startswith("process."))}
