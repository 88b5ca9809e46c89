"""Defines version 1 of the archive, field by field.

Nothing here comes from the database's models or the agent's protocol, so that neither can alter the format. Archives
that exist must always open: a field may be added with a default, and any other change is a new version.
"""

import uuid
from datetime import UTC, datetime
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, FiniteFloat, model_validator

VERSION = 1


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        raise ValueError("is out of range") from None


Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
# Short enough for a database index in any script.
Name = Annotated[Text, Field(min_length=1, max_length=600)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Rate = Annotated[FiniteFloat, Field(ge=0)]
Moment = Annotated[AwareDatetime, AfterValidator(_in_utc)]
Params = dict[Text, bool | int | FiniteFloat | Text]
# Tells the records of one member apart, and means nothing outside its archive.
Key = Annotated[str, Field(max_length=64)]


class Part(BaseModel):
    # A sample may be NaN, for which JSON has no number.
    model_config = ConfigDict(ser_json_inf_nan="strings", from_attributes=True)


class Record(Part):
    """One line of a member."""

    member: ClassVar[str]


class Version(Part):
    """What the header of every version holds."""

    format: Literal["mitigauge-archive"]
    version: int = Field(ge=1, strict=True)


class Header(Version):
    written_by: Text
    # By this an instance knows that it has the run already.
    digest: uuid.UUID
    lines: dict[str, Count]


class Caution(Part):
    code: Text
    message: Text
    advice: Text = ""


class LeftOut(Part):
    machine: Text
    setting: Text | None
    reason: Text


class KnownNoise(Part):
    machine: Name
    workload: Text
    params: Params
    metric: Text
    deviation: Annotated[FiniteFloat, Field(gt=0)]


class Run(Record):
    member = "run.jsonl"

    name: Text
    state: Literal["finished", "cancelled", "failed", "lost"]
    baseline: Name | None
    protected: list[Name] = []
    rounds: Count | None
    stopping: Literal["fixed", "until", "screening", "extended"] = "fixed"
    known_noise: list[KnownNoise] = []
    seed: Annotated[int, Field(ge=0, lt=2**63)] | None
    suite: Text | None
    machines: list[Name] = Field(min_length=1)
    settings: list[Name]
    workloads: list[Text]
    notes: Text
    tags: list[Text]
    credit: Text | None
    cautions: list[Caution]
    max_parallel: Count | None
    left_out: list[LeftOut]
    created_at: Moment
    started_at: Moment | None
    finished_at: Moment
    cancelled_at: Moment | None

    @model_validator(mode="after")
    def _baseline_is_a_setting(self) -> Self:
        if self.baseline is not None and self.baseline not in self.settings:
            raise ValueError("the baseline is none of the settings")
        return self


class Vulnerability(Part):
    status: Literal["mitigated", "partial", "vulnerable", "not-affected", "unknown"]
    raw: Text


class Observed(Part):
    vulnerabilities: dict[Text, Vulnerability]
    raw: Text = ""
    kernel: Text | None = None
    cmdline: Text | None = None
    microcode: Text | None = None
    pti: bool | None = None
    pcid: bool | None = None
    smt: bool | None = None
    knobs: dict[Text, Text] = {}


class State(Record):
    member = "states.jsonl"

    key: Key
    observed: Observed


class Facts(Part):
    hostname: Text
    system: Text
    architecture: Text
    cpus: int
    memory_bytes: int
    distribution: Text | None = None
    cpu_vendor: Text | None = None
    cpu_name: Text | None = None
    cpu_family: Text | None = None
    cpu_model: Text | None = None
    cpu_stepping: Text | None = None
    cpu_flags: list[Text] = []
    guest: bool | None = None
    container: bool = False


class Snapshot(Record):
    member = "snapshots.jsonl"

    key: Key
    machine: Name
    taken_at: Moment
    facts: Facts
    state: Key | None


class Switch(Part):
    mechanism: Text
    values: dict[Text, Text]


class Setting(Record):
    member = "settings.jsonl"

    key: Key
    machine: Name
    name: Name
    factors: dict[Text, Text]
    switches: list[Switch]
    expected: dict[Text, Text]


class Check(Part):
    subject: Text
    passed: bool
    detail: Text


class Job(Record):
    member = "jobs.jsonl"

    key: Key
    machine: Name
    role: Literal["measured", "host"]
    outcome: Literal["finished", "cancelled", "failed", "unrestored", "released"]
    mechanism: Text | None
    disrupts: bool
    weakens: bool
    problem: Text | None
    conclusion: Text | None = None
    created_at: Moment
    started_at: Moment | None
    ended_at: Moment | None
    restored: bool | None
    checks: list[Check]
    state_before: Key | None
    state_after: Key | None


class LogLine(Record):
    member = "log.jsonl"

    job: Key
    at: Moment
    text: Text


class Trial(Record):
    member = "trials.jsonl"

    key: Key
    setting: Key
    job: Key | None
    round: Count | None
    position: Count
    status: Literal["finished", "unconfirmed", "void", "failed", "skipped"]
    attempt: Count | None
    problem: Text | None
    boot_id: Text | None
    boot_seconds: FiniteFloat | None
    started_at: Moment | None
    finished_at: Moment | None
    excluded_at: Moment | None
    exclusion_reason: Text | None
    snapshot: Key | None
    state: Key | None
    host_state: Key | None


class Process(Part):
    name: Text
    count: int
    controls: dict[Text, Text]
    raw: dict[Text, Text]
    seccomp: Text | None = None
    container: bool | None = None


class CpuUse(Part):
    role: Text
    name: Text
    user_seconds: FiniteFloat
    system_seconds: FiniteFloat
    elapsed_seconds: FiniteFloat
    threads: int | None = None


class Rates(Part):
    syscalls: Rate | None = None
    context_switches: Rate | None = None
    page_faults: Rate | None = None
    interrupts: Rate | None = None
    vm_exits: Rate | None = None
    kernel_cpus: Rate | None = None
    busy_cpus: Rate | None = None


class Usage(Part):
    user_seconds: FiniteFloat
    system_seconds: FiniteFloat
    voluntary_switches: int
    involuntary_switches: int
    minor_faults: int
    major_faults: int
    by_role: list[CpuUse] = []
    rates: Rates | None = None


class Conditions(Part):
    other_load: FiniteFloat | None = None
    load_average: FiniteFloat | None = None
    steal_fraction: FiniteFloat | None = None
    governor: Text | None = None
    turbo: bool | None = None
    throttle_events: int | None = None
    on_battery: bool = False


class Method(Part):
    sliced: bool
    pinned: bool | None
    lengths: Params


class Execution(Record):
    member = "executions.jsonl"

    key: Key
    trial: Key
    position: Count
    workload: Text
    params: Params
    status: Literal["finished", "failed"]
    problem: Text | None
    seconds: FiniteFloat | None
    tool_version: Text | None
    resolved: Params
    processes: list[Process]
    thunks: list[Text] | None
    usage: Usage | None
    conditions: Conditions | None
    cautions: list[Caution]
    output: Text | None
    workload_class: Text | None = None
    method: Method | None = None


class Summary(Part):
    n: Annotated[Count, Field(ge=1)]
    mean: float
    stddev: float


class Result(Record):
    member = "results.jsonl"

    trial: Key
    execution: Key | None
    workload: Name
    params: Params
    metric: Text
    unit: Text
    better: Literal["higher", "lower"]
    primary: bool
    measured_at: Moment
    status: Literal["ok", "timed-out", "failed"]
    problem: Text | None
    samples: list[float]
    summary: Summary | None
    resolution: FiniteFloat | None
    last_digit: FiniteFloat | None
    answer: Text | None
    plan: Text | None

    @model_validator(mode="after")
    def _samples_or_summary(self) -> Self:
        if self.samples and self.summary:
            raise ValueError("has both samples and a summary")
        return self
