"""Reads the private certificate authority that the joining command hands to agents."""

from mitigauge.base.config import config
from mitigauge.base.errors import UserError
from mitigauge_core.connection.authority import read_authority
from mitigauge_core.errors import AgentError


def agents_authority() -> str | None:
    path = config().agent_ca_file
    try:
        return read_authority(path) if path else None
    except AgentError as error:
        raise UserError(f"MITIGAUGE_AGENT_CA_FILE: {error}") from None
