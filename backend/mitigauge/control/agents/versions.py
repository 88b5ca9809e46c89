"""Reads the poll of an agent of any protocol version."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, PlainValidator, TypeAdapter, ValidationError, field_validator

from mitigauge_core.protocol import PROTOCOL_VERSION, LightPoll, Poll

_POLL, _LIGHT_POLL = TypeAdapter(Poll), TypeAdapter(LightPoll)


class AgentVersion(BaseModel):
    """The part of a poll that can be read whatever its version."""

    protocol: int = Field(ge=0, lt=2**31)
    agent_version: str = "unknown"

    @field_validator("agent_version", mode="before")
    @classmethod
    def _unknown_unless_text(cls, value: object) -> object:
        return value if isinstance(value, str) else "unknown"


def _read_poll(body: Any) -> Poll | LightPoll | AgentVersion:
    """Reads the whole poll if it can. Of another version's poll that it cannot read, it keeps only the version."""
    version = AgentVersion.model_validate(body)
    if version.protocol == PROTOCOL_VERSION and "digest" in body:
        return _LIGHT_POLL.validate_python(body)
    try:
        return _POLL.validate_python(body)
    except ValidationError:
        if version.protocol == PROTOCOL_VERSION:
            raise
        return version


PollOfAnyVersion = Annotated[
    Poll | LightPoll | AgentVersion, PlainValidator(_read_poll, json_schema_input_type=Poll | LightPoll)
]
