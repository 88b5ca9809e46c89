"""`doctor`: shows what this host can run and, for what it cannot, what to do."""

from __future__ import annotations

import argparse
import json
import textwrap
from collections.abc import Sequence
from dataclasses import asdict

from mitigauge_agent.catalogue import build_catalogue
from mitigauge_agent.commands.folders import workspace_of
from mitigauge_agent.host.programs import workload_account
from mitigauge_agent.policy import POLICY_FILE, read_policy
from mitigauge_agent.runner.proofs import proven_mechanisms
from mitigauge_agent.workloads.registry import custom_folder
from mitigauge_core.protocol import CLASSES, MechanismOffer, Setting, WorkloadOffer
from mitigauge_core.workloads.needs import disk_bytes, why_lacking
from mitigauge_core.workloads.parameters import defaults_of


def doctor(arguments: argparse.Namespace) -> None:
    policy, account = read_policy(), workload_account()
    catalogue = build_catalogue(proven=proven_mechanisms(arguments.data_dir))
    if arguments.json:
        print(json.dumps({**asdict(catalogue), "policy": asdict(policy)}, indent=2))
        return
    _print_workloads(catalogue.workloads)
    _print_entries("Settings", catalogue.settings)
    _print_entries("Mechanisms", catalogue.mechanisms)
    workspace = workspace_of(arguments)
    print(f"Workloads run as {account.name if account else 'you'}, in {workspace.folder}", end=", ")
    print(f"which has {workspace.free_bytes() / 1e9:,.1f} GB free.\nYour own workloads go in {custom_folder()}.")
    reboots = "allows" if policy.allow_reboot else "forbids"
    weakening = "allows" if policy.allow_weakening else "forbids"
    observing = "allows" if policy.allow_observing else "forbids"
    print(f"The policy ({POLICY_FILE}) {reboots} reboots and {weakening} weakening.")
    print(f"It {observing} observing by the service (allow_observing).")


def _print_workloads(offers: list[WorkloadOffer]) -> None:
    print("Workloads, with their class and the disk that their defaults need")
    for offer in offers:
        disk = disk_bytes(offer, defaults_of(offer.parameters))
        status = "unavailable" if offer.unavailable else "ready"
        size = f"{disk / 1e6:,.0f} MB" if disk >= 1e6 else ""
        print(f"  {offer.name:17} {status:13}{CLASSES[offer.category]:10}{size}".rstrip())
        _print_reason(offer.unavailable)
        for need in offer.needs:
            if need.when and not need.found:
                values = ",".join(f"{name}={value}" for name, value in need.when.items())
                _print_reason(f"For {values}: {why_lacking([need])}")
    print()


def _print_reason(reason: str | None) -> None:
    if reason:
        print(textwrap.indent(textwrap.fill(reason, 74, break_on_hyphens=False, break_long_words=False), " " * 6))


def _print_entries(title: str, entries: Sequence[Setting | MechanismOffer]) -> None:
    """Prints each entry's status. Those that are unavailable for the same reason are grouped above it."""
    print(title)
    for reason in dict.fromkeys(entry.unavailable for entry in entries):
        for entry in entries:
            if entry.unavailable == reason:
                print(f"  {entry.name:18}{'unavailable' if reason else 'ready'}")
        _print_reason(reason)
    print()
