"""The wire types between agent and service.

The service gives jobs only to an agent of its own protocol version, and an agent refuses a job with a field that it
does not know. So raise the version when a job or a poll changes.

Whatever the version, three things must hold:
- A poll keeps `protocol` and `agent_version`, by which the service knows an agent that needs an upgrade.
- Heartbeats and reports gain only fields with defaults, so that a job under way at an upgrade can still be delivered.
- So do the types that are stored: jobs, catalogues, policies, facts and states.
"""

from dataclasses import dataclass, field
from typing import Literal, Optional, Union

from mitigauge_core.rates import RateObservation, Rates

PROTOCOL_VERSION = 2
MAX_REQUEST_BYTES = 64 * 2**20
MAX_REQUEST_VALUES = 5_000_000
LONGEST_OBSERVATION_SECONDS = 900

Scalar = Union[bool, int, float, str]
Params = dict[str, Scalar]
Better = Literal["higher", "lower"]
Status = Literal["mitigated", "partial", "vulnerable", "not-affected", "unknown"]
# How a job ended. Reports and journals keep it in a field named `outcome`. A job that is `paused` has restored its
# machine, and has trials left for the next maintenance window.
JobEnding = Literal["finished", "cancelled", "failed", "paused"]
# A guest that will make no more trials sends this as its `visit`, followed by its job's ending.
ENDING = "ending/"
# The classes of workload, with the name that people see for each.
CLASSES = {
    "oltp": "OLTP",
    "olap": "OLAP",
    "web": "web",
    "cache": "cache",
    "build": "build",
    "file-io": "file I/O",
    "os": "OS",
    "cpu": "CPU",
    "other": "other",
}


@dataclass(frozen=True)
class Caution:
    """A warning about a figure, with what to do about it."""

    code: str
    message: str
    advice: str = ""


# What a machine is and how it is configured


@dataclass(frozen=True)
class Vulnerability:
    status: Status
    raw: str


@dataclass(frozen=True)
class State:
    """The mitigation state of a machine as it was observed. A field is None if it could not be seen."""

    vulnerabilities: dict[str, Vulnerability]
    raw: str = ""
    kernel: Optional[str] = None
    cmdline: Optional[str] = None
    microcode: Optional[str] = None
    pti: Optional[bool] = None
    pcid: Optional[bool] = None
    smt: Optional[bool] = None
    # The runtime knobs that this kernel has, and FreeBSD's sysctls, by name.
    knobs: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Facts:
    """A machine's hardware and operating system."""

    hostname: str
    system: str
    architecture: str
    cpus: int
    memory_bytes: int
    distribution: Optional[str] = None
    cpu_vendor: Optional[str] = None
    cpu_name: Optional[str] = None
    cpu_family: Optional[str] = None
    cpu_model: Optional[str] = None
    cpu_stepping: Optional[str] = None
    cpu_flags: list[str] = field(default_factory=list)
    guest: Optional[bool] = None
    container: bool = False


@dataclass(frozen=True)
class Policy:
    """What a machine's owner allows the agent to do. The defaults allow no reboot, weakening or observing."""

    allow_reboot: bool = False
    allow_weakening: bool = False
    allow_reboot_of_service: bool = False
    allow_reboot_with_guests: bool = False
    # Patterns for the kernels, other than the running one, that may be booted.
    kernels: list[str] = field(default_factory=list)
    # The ways of booting that may be used, the preferred first. Empty allows all.
    mechanisms: list[str] = field(default_factory=list)
    # When the machine may be changed, in its local time. Empty means always.
    windows: list[str] = field(default_factory=list)
    drain: list[str] = field(default_factory=list)
    undrain: list[str] = field(default_factory=list)
    deadline_minutes: float = 20
    settle_seconds: float = 30
    # Kernel arguments beyond the allow-list, each exactly as it may be given.
    extra_arguments: list[str] = field(default_factory=list)
    # Whether the service may have the agent count how often the machine and its services enter the kernel.
    allow_observing: bool = False


# What a machine offers


@dataclass(frozen=True)
class Parameter:
    """The schema of one workload parameter. With no default, it may be left out."""

    name: str
    kind: Literal["integer", "number", "choice", "size", "list"]
    help: str
    default: Optional[Scalar] = None
    minimum: Optional[float] = None
    maximum: Optional[float] = None
    # All the values of a choice or a list, or the words that may stand in for a number.
    choices: list[str] = field(default_factory=list)
    # About how much each of those words amounts to on this machine, for estimates.
    amounts: dict[str, float] = field(default_factory=dict)
    # A parameter that this one takes the place of.
    replaces: Optional[str] = None
    # False where it changes how much is measured but not what, so that it does not start a new series.
    identifies: bool = True
    advanced: bool = False
    # These two are set where it says only how long a trial measures, and count only if the user gave no value. They
    # are the least that a run may choose, and the value for a trial that takes turns with others.
    shortest: Optional[float] = None
    when_sliced: Optional[float] = None
    # `shortest` counts only where the other parameters have these values. Elsewhere the length is kept.
    shortest_when: Params = field(default_factory=dict)


@dataclass(frozen=True)
class DurationTerm:
    """Seconds, multiplied by the values of some parameters. A workload's terms add up to its estimated duration."""

    seconds: float
    times: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class DiskTerm:
    """Bytes, multiplied by the values of some parameters. A workload's terms add up to the most disk that it needs."""

    bytes: float
    times: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Need:
    """A program, or something else that a workload needs the host to have."""

    name: str
    found: bool
    # The command that installs it on this host.
    install: Optional[str] = None
    # It is needed only where the parameters have these values.
    when: Params = field(default_factory=dict)


@dataclass(frozen=True)
class WorkloadOffer:
    name: str
    description: str
    # Its class: one of CLASSES.
    category: str
    parameters: list[Parameter]
    compiled: bool = False
    trial_duration: list[DurationTerm] = field(default_factory=list)
    preparation_duration: list[DurationTerm] = field(default_factory=list)
    # The list parameter whose every member is a result of its own.
    cases: Optional[str] = None
    unavailable: Optional[str] = None
    needs: list[Need] = field(default_factory=list)
    disk: list[DiskTerm] = field(default_factory=list)
    # Whether a file on the host defines it.
    custom: bool = False
    # A digest of that definition. Rounds are not added to a run that measured another.
    definition: Optional[str] = None
    # It can take turns in slices where its parameters have one of these sets of values. An empty set means always.
    sliced_when: list[Params] = field(default_factory=list)
    # The memory that each of those trials takes for itself.
    sliced_memory: list[DiskTerm] = field(default_factory=list)


@dataclass(frozen=True)
class Switch:
    """One change that a setting makes.

    Three kinds change the machine: `boot` (kernel arguments, where a bare word has the value ""), `kernel` (its
    `version`) and `runtime` (knobs). Two change only the workload: `prctl` and `compiler`.
    """

    # Stored runs and the API name the kind thus. In the code a mechanism is a way of booting, so read `kind`.
    mechanism: str
    values: dict[str, str]

    @property
    def kind(self) -> str:
        return self.mechanism


@dataclass(frozen=True)
class Setting:
    """A named way to configure mitigations, as it applies on one machine."""

    name: str
    description: str = ""
    factors: dict[str, str] = field(default_factory=dict)
    switches: list[Switch] = field(default_factory=list)
    # What must be observed, such as {"process.ssbd": "on", "binary.thunks": "off"}.
    expected: dict[str, str] = field(default_factory=dict)
    compiled_only: bool = False
    unavailable: Optional[str] = None
    # These two are for people. The agent judges for itself what weakens.
    weakens: bool = False
    # Why the state is expected to be the same as without this setting.
    changes_nothing: Optional[str] = None


@dataclass(frozen=True)
class MechanismOffer:
    """A way to boot a setting once."""

    name: str
    description: str
    unavailable: Optional[str] = None
    # Whether it is used without being asked for by name.
    automatic: bool = True
    # The unweakened boots that it still needs in order to prove itself on this machine.
    proof_boots: int = 0


@dataclass(frozen=True)
class KernelOffer:
    version: str
    unavailable: Optional[str] = None


@dataclass(frozen=True)
class Catalogue:
    """All that a machine offers, with the reason for each thing that is unavailable."""

    workloads: list[WorkloadOffer]
    settings: list[Setting]
    mechanisms: list[MechanismOffer] = field(default_factory=list)
    # The installed kernels, the newest last.
    kernels: list[KernelOffer] = field(default_factory=list)
    # Why runtime knobs cannot be switched here.
    knobs_unavailable: Optional[str] = None
    running_guests: int = 0
    # Why this machine must not go down with its host.
    host_reboot_unavailable: Optional[str] = None
    # The room that is left in the work folder.
    free_disk_bytes: Optional[int] = None
    # The installed memory, or a container's limit if that is lower.
    usable_memory_bytes: Optional[int] = None


# Enrolling and polling


@dataclass(frozen=True)
class Enrolment:
    name: str


@dataclass(frozen=True)
class Enrolled:
    machine: str
    token: str


@dataclass(frozen=True)
class Poll:
    """An idle agent's request for a job, with all that the service needs in order to plan one."""

    protocol: int
    agent_version: str
    facts: Facts
    state: State
    policy: Policy
    catalogue: Catalogue
    on_battery: bool
    # What is left of the present maintenance window: 0 outside one, None where the policy names none.
    window_seconds: Optional[float]
    # The id of the ObservationOrder that the agent is working on.
    observing: Optional[str] = None


@dataclass(frozen=True)
class LightPoll:
    """Stands for the last whole poll, while nothing in that has changed except for its last two fields."""

    protocol: int
    agent_version: str
    # From the reply to that poll.
    digest: str
    window_seconds: Optional[float]
    observing: Optional[str] = None


@dataclass(frozen=True)
class WorkloadRequest:
    name: str
    params: Params = field(default_factory=dict)


@dataclass(frozen=True)
class TrialMethod:
    """How a workload is measured. A job asks for a method, and each execution records the one that it used."""

    # Whether the trials of a round take turns in short slices. If not, each is one long block.
    sliced: bool = False
    # Whether its programs have fixed CPUs, which only sliced trials may. None leaves it to the agent's own check.
    pinned: Optional[bool] = False
    # Values that take the place of the parameters that say how long a trial measures. They start no new series.
    lengths: Params = field(default_factory=dict)


@dataclass(frozen=True)
class PlannedTrial:
    id: str
    round: int
    setting: str
    # Positions in the job's list of workloads.
    workloads: list[int]


@dataclass(frozen=True)
class Pairing:
    """Ties a guest's job to its host's. Both have the same trials, and the host holds each setting for the guest."""

    role: Literal["measured", "host"]
    host_reboots: bool
    host_weakens: bool


@dataclass(frozen=True)
class Pace:
    """How long the service expects a round and a boot to take, so that the agent starts only rounds that fit."""

    round_seconds: float
    boot_seconds: float
    budget_seconds: Optional[float] = None


@dataclass(frozen=True)
class Job:
    """One machine's part of a run: an explicit list of trials that the agent can finish without the service."""

    id: str
    protocol: int
    settings: list[Setting]
    workloads: list[WorkloadRequest]
    trials: list[PlannedTrial]
    # The way of booting. If there is one, every trial has a boot of its own.
    mechanism: Optional[str] = None
    pairing: Optional[Pairing] = None
    pace: Optional[Pace] = None
    # One for each workload. With none, every trial is one long block.
    methods: list[TrialMethod] = field(default_factory=list)


@dataclass(frozen=True)
class ObservationOrder:
    """Asks an idle agent to count how often its machine enters the kernel."""

    id: str
    seconds: float


@dataclass(frozen=True)
class PollReply:
    job: Optional[Job]
    poll_seconds: float
    # An agent with the same boot id knows that the service runs on its own machine. None if it cannot be read.
    service_boot_id: Optional[str]
    # What a light poll may send in place of the machine's description. None asks for a whole poll.
    digest: Optional[str] = None
    observation: Optional[ObservationOrder] = None
    # Set if a job has begun on the machine, its host or a guest. The service orders the observation again afterwards.
    stop_observing: bool = False


@dataclass(frozen=True)
class LogLine:
    # Unique to the line, so that a repeated heartbeat stores it once.
    id: str
    time: float
    text: str


@dataclass(frozen=True)
class Heartbeat:
    """What an agent says about once a second during a job."""

    activity: str
    trial_id: Optional[str] = None
    log: list[LogLine] = field(default_factory=list)
    # Whether the machine is weakened now, or will be in the boot that is about to begin.
    weakened: bool = False
    rebooting: bool = False
    # What the operator is to do, under the mechanism `manual`.
    instruction: Optional[str] = None
    # A message for the other job of a pairing. A host sends an id for its present, unbroken stay in the trial's
    # setting. A guest says that it is ready for the trial or, with ENDING, that it will make no more.
    visit: Optional[str] = None
    # An agent does not poll during a job, so this shows that it was upgraded in one. Version 1 does not send it.
    protocol: Optional[int] = None


@dataclass(frozen=True)
class HeartbeatReply:
    cancel: bool
    # The other fields tell how far the other job of a pairing has come with the heartbeat's trial.
    pause: bool = False
    partner_done: bool = False
    # The partner's `visit`. A guest that is ending gets the state of its host's job instead, until that is restored.
    host_visit: Optional[str] = None


# What was measured


@dataclass(frozen=True)
class Measurement:
    """One metric of one case. `params` holds only what sets the case apart, such as its query."""

    metric: str
    unit: str
    better: Better
    samples: list[float]
    params: Params = field(default_factory=dict)
    primary: bool = True
    status: Literal["ok", "timed-out", "failed"] = "ok"
    problem: Optional[str] = None
    # The smallest step that the tool can report, in the metric's unit.
    resolution: Optional[float] = None
    # Digests of the answer that was computed, and of the plan by which it was computed.
    answer: Optional[str] = None
    plan: Optional[str] = None
    # Where one sample covers a long block: the figure in each second of it. It shows the warm-up and the noise within
    # the trial, from which later trials are sized. It never counts as samples.
    course: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class ProcessState:
    """The speculation controls shared by `count` measured processes of one kind."""

    name: str
    count: int
    controls: dict[str, str]
    # The lines of /proc/PID/status that they were read from.
    raw: dict[str, str]
    # It is off, strict or filter. Some kernels switch mitigations on for any process under seccomp.
    seccomp: Optional[str] = None
    # Whether they ran in a container: the agent's, or one of their own.
    container: Optional[bool] = None


@dataclass(frozen=True)
class Conditions:
    """What else went on in the machine while a workload ran. A field is None if it could not be seen."""

    # Cores kept busy by programs other than the workload, on average.
    other_load: Optional[float] = None
    load_average: Optional[float] = None
    steal_fraction: Optional[float] = None
    governor: Optional[str] = None
    turbo: Optional[bool] = None
    throttle_events: Optional[int] = None
    on_battery: bool = False


@dataclass(frozen=True)
class CpuUse:
    """The CPU time that the `server` or the load `generator` used in the timed sections."""

    role: str
    name: str
    user_seconds: float
    system_seconds: float
    elapsed_seconds: float
    threads: Optional[int] = None


@dataclass(frozen=True)
class Usage:
    user_seconds: float
    system_seconds: float
    voluntary_switches: int
    involuntary_switches: int
    minor_faults: int
    major_faults: int
    by_role: list[CpuUse] = field(default_factory=list)
    # The whole machine's rates in the timed sections, counted as an observation counts them.
    rates: Optional[Rates] = None


@dataclass(frozen=True)
class Execution:
    """What one workload gave in one trial."""

    position: int
    status: Literal["finished", "failed"]
    seconds: float
    measurements: list[Measurement] = field(default_factory=list)
    problem: Optional[str] = None
    output: str = ""
    tool_version: Optional[str] = None
    resolved: Params = field(default_factory=dict)
    processes: list[ProcessState] = field(default_factory=list)
    # The thunk symbols in the binary; None if the agent did not compile it.
    thunks: Optional[list[str]] = None
    usage: Optional[Usage] = None
    conditions: Optional[Conditions] = None
    cautions: list[Caution] = field(default_factory=list)
    # None from an agent that knew only long, unpinned blocks.
    method: Optional[TrialMethod] = None


@dataclass(frozen=True)
class TrialReport:
    trial_id: str
    attempt: int
    # A trial is void if the observed state was not the expected one.
    status: Literal["finished", "void", "failed"]
    started: float
    finished: float
    boot_id: Optional[str]
    facts: Facts
    state: State
    executions: list[Execution] = field(default_factory=list)
    problem: Optional[str] = None
    # The time from asking for the reboot until the machine had settled.
    boot_seconds: Optional[float] = None
    host_visit: Optional[str] = None


@dataclass(frozen=True)
class ObservationReport:
    """The answer to an ObservationOrder: what was counted, or why nothing was."""

    state: State
    observation: Optional[RateObservation] = None
    problem: Optional[str] = None


@dataclass(frozen=True)
class Check:
    """One part of the proof that a machine is as it was."""

    subject: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class JobReport:
    """The end of a job, with the evidence that the machine is as it was."""

    outcome: JobEnding
    restored: bool
    state_before: State
    state_after: State
    problem: Optional[str] = None
    log: list[LogLine] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
