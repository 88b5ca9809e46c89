"""Reads the policy file, in which the host's owner says what is allowed. The service cannot change it."""

from __future__ import annotations

import logging
import os
from dataclasses import fields
from functools import lru_cache
from pathlib import Path

from mitigauge_agent.host.decoding import decode_file
from mitigauge_core.consent.windows import longest_seconds
from mitigauge_core.errors import AgentError, unknown_name
from mitigauge_core.host.system import System
from mitigauge_core.protocol import Policy
from mitigauge_core.settings.extras import split_extra
from mitigauge_core.toml_tables import parse_toml
from mitigauge_core.wire import decode

logger = logging.getLogger(__name__)

POLICY_FILE = Path("/etc/mitigauge/policy.toml")
CLOSED_POLICY = """\
# What the service may ask of this host. Only root can change it. A change applies at once, also to a run in progress.
allow_reboot = false
allow_weakening = false
allow_observing = false                # counting how often this host and its services enter the kernel

# allow_reboot_of_service = true       # although the mitigauge service runs here
# allow_reboot_with_guests = true      # although virtual machines run here
# kernels = ["6.1.*"]                  # others than the running one that may be booted
# mechanisms = ["kexec"]               # the ways of booting that may be used, the preferred first
# extra_arguments = ["nokaslr"]        # kernel arguments beyond the allow-list; each counts as weakening
# windows = ["Mon-Fri 22:00-06:00"]    # when, in local time
# drain = ["/usr/local/sbin/drain"]    # run before the first change
# undrain = ["/usr/local/sbin/undrain"]
# deadline_minutes = 20                # a dead agent's changes are undone within this time
# settle_seconds = 30                  # the least wait between a boot and measuring
"""
MECHANISMS = ("grub", "bls", "systemd-boot", "nextboot", "kexec", "manual")


def read_policy(path: Path = POLICY_FILE, owner: int = 0) -> Policy:
    """Reads and checks the policy file. With no file, no reboot, weakening or observing is allowed."""
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            if status.st_uid != owner or status.st_mode & 0o022:
                raise AgentError(f"{path} must belong to root, and be writable by nobody else.")
            return _checked(parse_toml(decode_file(file.read())))
    except FileNotFoundError:
        return Policy()
    except (OSError, ValueError) as error:
        raise AgentError(f"{path} cannot be read: {str(error).rstrip('.')}.") from None


def policy_in_force(system: System) -> Policy:
    """Returns the host's policy, or one that allows nothing if the file is faulty.

    It does not raise, since a faulty file must not keep the agent from restoring the machine.
    """
    try:
        return read_policy(system.path(POLICY_FILE), system.owner)
    except AgentError as error:
        _complain_once(str(error))
        return Policy()


@lru_cache(maxsize=1)
def _complain_once(problem: str) -> None:
    logger.error("%s Until that is mended, it allows nothing.", problem)


def _checked(table: dict[str, object]) -> Policy:
    keys = [field.name for field in fields(Policy)]
    if unknown := table.keys() - keys:
        raise ValueError(unknown_name("key", min(unknown), keys))
    policy = decode(Policy, table)
    if unknown := set(policy.mechanisms) - set(MECHANISMS):
        raise ValueError(unknown_name("mechanism", min(unknown), MECHANISMS))
    # These two are called only to raise ValueError for what they cannot read.
    longest_seconds(policy.windows)
    for word in policy.extra_arguments:
        split_extra(word)
    for command in filter(None, (policy.drain, policy.undrain)):
        if not command[0].startswith("/"):
            raise ValueError(f"{command[0]!r} must be a program's full path, followed by its arguments")
    if not 1 <= policy.deadline_minutes <= 24 * 60:
        raise ValueError("deadline_minutes must be from 1 to 1440")
    if not 0 <= policy.settle_seconds <= 3600:
        raise ValueError("settle_seconds must be from 0 to 3600")
    return policy
