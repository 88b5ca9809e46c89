"""Describes what a run would do, as the API reports it before the run starts."""

from pydantic import BaseModel, Field

from mitigauge.control.runs.schemas import LeftOut, NotApplicable
from mitigauge_core.protocol import Caution, Params, Switch


class Detectable(BaseModel):
    workload: str
    cost: float | None = Field(
        description="The smallest cost that the plan finds four times in five. Null while the noise is unknown."
    )


class ExpectedInterval(BaseModel):
    """Half the width that a workload's intervals stay within four times in five, such as 0.02 for ±2%."""

    workload: str
    params: Params
    narrowest: float | None = Field(description="That of its steadiest primary metric. Null if it cannot be known yet.")
    widest: float | None = Field(description="That of its noisiest primary metric.")


class Summary(BaseModel):
    """What to expect of the run on one machine, in words."""

    time: str
    precision: str
    method: str


class SettingPreview(BaseModel):
    name: str
    switches: list[Switch] = Field(description="The switches of a guest's host have `host:` before their `mechanism`.")
    weakens: bool
    changes_nothing: str | None = Field(description="Why its state is expected to be the baseline's or the default's.")
    chosen_because: str | None = Field(default=None, description="In a run for a use, why it is measured.")


class MachinePreview(BaseModel):
    machine: str
    rounds: int
    trials: int
    seconds: float
    expected_seconds: float | None = Field(description="With the stages that the data adds. Null if that is unknown.")
    least_seconds: float = Field(description="That, or else the first stage, if later trials are at their shortest.")
    intervals: list[ExpectedInterval]
    summary: Summary
    mechanism: str | None
    reboots: int
    proof_reboots: int = Field(
        description="How many of the reboots only prove that a one-shot boot entry lasts for one boot."
    )
    replaced_arguments: str = Field(description="The machine's own mitigation arguments, which boot settings replace.")
    host: str | None
    host_reboots: int
    settings: list[SettingPreview]
    detectable: list[Detectable]
    disk_bytes: float = Field(description="The most disk that its workloads need, if none of their data is there yet.")
    free_disk_bytes: int | None


class RunPreview(BaseModel):
    seconds: float = Field(description="The duration for all machines, without queueing and closed windows.")
    expected_seconds: float | None = Field(description="With the stages that the data adds. Null if that is unknown.")
    least_seconds: float = Field(description="That, or else the first stage, if later trials are at their shortest.")
    max_parallel: int | None
    left_out: list[LeftOut]
    machines: list[MachinePreview]
    not_applicable: list[NotApplicable]
    warnings: list[Caution]
