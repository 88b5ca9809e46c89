"""Says whether a machine's agent speaks another protocol version than this service, and what to do about it."""

from mitigauge.store.machines.schemas import Upgrade
from mitigauge.store.models.machines import Machine
from mitigauge_core.protocol import PROTOCOL_VERSION

# It prints the joining command, which upgrades an agent that is already installed.
_UPGRADE_COMMAND = "mitigauge add-machine"


def upgrade_needed(machine: Machine) -> Upgrade | None:
    """Returns None for an agent of this version, and for a machine whose agent has not polled."""
    if machine.protocol is None or machine.protocol == PROTOCOL_VERSION:
        return None
    versions = f"it speaks protocol {machine.protocol}, and the service speaks {PROTOCOL_VERSION}"
    if machine.protocol > PROTOCOL_VERSION:
        message = (
            f"The service needs an upgrade, because the agent on {machine.name} is newer: {versions}. "
            "Until then that agent gets no new job, and what is shown of its machine may be out of date."
        )
        return Upgrade(of="service", message=message, command=None)
    message = (
        f"The agent on {machine.name} needs an upgrade, and gets no new job until then: {versions}. "
        f"Run `{_UPGRADE_COMMAND}` as an admin, and run the command that it prints as root on {machine.name}."
    )
    return Upgrade(of="agent", message=message, command=_UPGRADE_COMMAND)
