"""Defines a saved setting as the API takes and shows it."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

Kernel = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]


class SettingDefinition(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
    arguments: str = Field(default="", max_length=2000, description="They replace the machine's mitigation arguments.")
    kernel: Kernel | None = Field(default=None, description="running, newest or a version.")
    description: str = Field(default="", max_length=500)
