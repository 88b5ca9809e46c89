"""Reads what the kernels' own code decided, as the states that the agent would observe.

The machines are synthetic: cpus.py describes their CPUs, and no boot was made on hardware.

    for each in machines():
        state = each.boot("mitigations=off").state
"""

import json
import lzma
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path, PurePath
from types import SimpleNamespace

from mitigauge_agent.state.facts import observe_facts
from mitigauge_agent.state.live import observe_state
from mitigauge_core.host.system import System
from tests.oracle.cpus import CPUS

RECORDING = Path(__file__).parent / "recording.json.xz"


@dataclass(frozen=True)
class _Files(System):
    """A machine whose files are in memory."""

    files: dict = field(default_factory=dict, compare=False)

    def read(self, absolute):
        return self.files.get(str(absolute))

    def path(self, absolute):
        inside = [PurePath(name) for name in self.files if name.startswith(f"{absolute}/")]
        return SimpleNamespace(exists=lambda: False, glob=lambda pattern: [f for f in inside if f.match(pattern)])


class Boot:
    def __init__(self, machine, line, printed):
        self.machine, self.line = machine, line
        self._printed = [each.partition(":")[::2] for each in sorted(printed)]
        # What is really in force, whether or not a file shows it.
        self.uses = frozenset(self._words("uses"))

    @cached_property
    def files(self):
        """The files of /proc and /sys, by path."""
        cpu = CPUS[self.machine.cpu]
        if cpu.architecture == "amd64":
            fields = dict(zip(("vendor_id", "cpu family", "model", "stepping"), cpu.identity, strict=True))
            fields["flags"] = " ".join(self._words("flag"))
        else:
            fields = {"CPU implementer": hex(cpu.identity[0]), "CPU part": hex(cpu.identity[1])}
            fields["Features"] = " ".join(self._words("flag"))
        return {
            **{name: text for name, text in self._printed if name.startswith("/")},
            "/proc/cpuinfo": "".join(f"{name}\t: {value}\n" for name, value in {"processor": 0, **fields}.items()),
            "/proc/cmdline": f"ro {self.line.partition(' | ')[0]}".strip(),
            "/proc/kallsyms": "".join(f"{0:016x} t {name}\n" for name in self._words("symbol")),
            "/proc/sys/kernel/osrelease": self.machine.version,
            "/proc/sys/kernel/arch": {"amd64": "x86_64", "arm64": "aarch64"}[cpu.architecture],
            "/sys/class/dmi/id/sys_vendor": "QEMU" if self.machine.is_guest else "Synthetic",
        }

    @cached_property
    def state(self):
        return observe_state(_Files(files=self.files))

    @cached_property
    def facts(self):
        return replace(observe_facts(_Files(files=self.files)), hostname=self.machine.cpu, system="Linux")

    def _words(self, kind):
        return [text for name, text in self._printed if name == kind]


class Machine:
    """One CPU with one kernel. `kernel` is 6.1, 6.12 or newest."""

    def __init__(self, kernel, version, cpu, recorded):
        self.kernel, self.version, self.cpu = kernel, version, cpu
        self.architecture = CPUS[cpu].architecture
        self.is_guest = "HYPERVISOR" in CPUS[cpu].features
        self.lines = [line for line in recorded["differences"] if " | " not in line]
        self._recorded = recorded
        self._boots = {}

    def __repr__(self):
        return f"{self.cpu}-{self.kernel}"

    def boot(self, line=""):
        """Raises KeyError for a line that is not recorded. Add it to lines.py, and record afresh."""
        if line not in self._boots:
            printed = set(self._recorded["plain"]) ^ set(self._recorded["differences"][line])
            self._boots[line] = Boot(self, line, printed)
        return self._boots[line]


def machines():
    """Those with current microcode, which a hypervisor passes on whole."""
    return [each for each in all_machines() if "sparse" not in each.cpu]


@cache
def all_machines():
    kernels = json.loads(lzma.decompress(RECORDING.read_bytes()))
    return [
        Machine(kernel, recorded["version"], cpu, boots)
        for kernel, recorded in kernels.items()
        for cpu, boots in recorded["machines"].items()
    ]


def machine(cpu, kernel="newest"):
    return next(each for each in all_machines() if (each.cpu, each.kernel) == (cpu, kernel))
