"""Defines the request for more rounds."""

from pydantic import BaseModel, ConfigDict, Field

from mitigauge.stats.model import MAX_ROUNDS


class MoreRounds(BaseModel):
    model_config = ConfigDict(extra="forbid")

    rounds: int | None = Field(
        default=None, ge=1, le=MAX_ROUNDS, description="How many rounds to add. With `until`, the most to add."
    )
    until: float | None = Field(
        default=None,
        ge=0.001,
        le=0.5,
        description="Add rounds until every primary interval is within this, such as 0.02 for ±2%.",
    )
