"""Reads the poll of an agent of any protocol version, and decides how one of another version is answered."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, PlainValidator, TypeAdapter, ValidationError, field_validator

from mitigauge.store.models.machines import Machine
from mitigauge_core.protocol import PROTOCOL_VERSION, Poll

_POLL = TypeAdapter(Poll)
# The names of the machines with an agent of version 1 that this process has answered.
_answered: set[str] = set()


class AgentVersion(BaseModel):
    """The part of a poll that can be read whatever its version."""

    protocol: int = Field(ge=0, lt=2**31)
    agent_version: str = "unknown"

    @field_validator("agent_version", mode="before")
    @classmethod
    def _unknown_unless_text(cls, value: object) -> object:
        return value if isinstance(value, str) else "unknown"


def _read_poll(body: Any) -> Poll | AgentVersion:
    """Reads the whole poll if it can. Of another version's poll that it cannot read, it keeps only the version."""
    version = AgentVersion.model_validate(body)
    try:
        return _POLL.validate_python(body)
    except ValidationError:
        if version.protocol == PROTOCOL_VERSION:
            raise
        return version


PollOfAnyVersion = Annotated[Poll | AgentVersion, PlainValidator(_read_poll, json_schema_input_type=Poll)]


def needs_ordinary_reply_first(machine: Machine) -> bool:
    """Says whether to answer this poll with "no job" instead of a refusal. That is so once for an agent of version 1.

    Such an agent logs only the first failure after a success. That is usually the outage in which the service was
    upgraded, so without one success in between, the reason for the refusals would never reach its log.
    """
    if machine.protocol != 1 or machine.name in _answered:
        return False
    _answered.add(machine.name)
    return True
