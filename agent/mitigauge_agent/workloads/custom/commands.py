"""Runs a workload made of the owner's shell commands. Parameters reach them as variables, and are never pasted in."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from operator import sub
from typing import Optional

from mitigauge_agent.host.compiler import compiler_need
from mitigauge_agent.host.definitions import DefinitionError, as_record
from mitigauge_agent.host.folders import kit_folder
from mitigauge_agent.host.freezer import can_freeze
from mitigauge_agent.host.programs import clean_environment
from mitigauge_agent.host.tools import Tool
from mitigauge_agent.state.conditions import usage_of, used_by_children
from mitigauge_agent.state.facts import usable_cpus
from mitigauge_agent.workloads.base import Measured, Sliced
from mitigauge_agent.workloads.bench import Bench, Command, Timing
from mitigauge_agent.workloads.compiling import observe_thunks, required_compiler, setting_flags
from mitigauge_agent.workloads.custom.base import Custom
from mitigauge_agent.workloads.custom.beside import stamps_of_files
from mitigauge_agent.workloads.custom.daemons import daemon_cautions
from mitigauge_agent.workloads.custom.definition import bytes_of, digest_of
from mitigauge_agent.workloads.custom.holding import can_be_held, time_in_slices
from mitigauge_agent.workloads.custom.metrics import Reader
from mitigauge_agent.workloads.custom.patterns import Searcher
from mitigauge_agent.workloads.prepared import prepare_once
from mitigauge_agent.workloads.slices import Pause, Slices
from mitigauge_core.control_characters import has_controls
from mitigauge_core.errors import WorkloadError
from mitigauge_core.protocol import DiskTerm, DurationTerm, Parameter, Params, WorkloadOffer

_FOLDER = "custom-trial"
# Where the shell has it, a command that fails in a pipeline fails the whole.
_STRICT = "set -eu; if (set -o pipefail) 2>/dev/null; then set -o pipefail; fi\n"
_CPUS = "CPUS"
# Among the resolved values, the digest of the files that the commands name.
_FILES = "$HERE"


@dataclass(frozen=True)
class _Recipe:
    run: str
    prepare: Optional[str] = None
    build: Optional[str] = None
    binary: Optional[str] = None
    before_each: Optional[str] = None
    clean_up: Optional[str] = None
    version: Optional[str] = None
    format: Optional[str] = None
    tools: list[str] = field(default_factory=list)
    disk: str = "0MB"
    samples: int = 3
    warmup: int = 1
    timeout: float = 3600
    interleave: Optional[bool] = None

    @property
    def takes_turns(self) -> bool:
        # A `clean_up` hints at things outside the trial's folder, which trials that are alive together would share.
        return self.clean_up is None if self.interleave is None else self.interleave


class Commands(Custom, Sliced):
    _recipe: _Recipe
    _reader: Reader
    _parameters: list[Parameter]

    @classmethod
    def read(cls) -> None:
        table = dict(cls.definition.rest)
        metrics = table.pop("metrics", {})
        recipe = cls._recipe = as_record(_Recipe, table)
        cls._reader = Reader(recipe.format, metrics)
        if (recipe.build is None) != (recipe.binary is None):
            raise DefinitionError("build and binary go together: binary is the file in which the thunks are looked for")
        if not (1 <= recipe.samples <= 1000 and 0 <= recipe.warmup <= 1000 and 0 < recipe.timeout <= 30 * 86_400):
            raise DefinitionError("samples must be from 1 to 1000, warmup from 0 to 1000, timeout at most 30 days")
        if any("\0" in str(each) for each in table.values()) or any(map(has_controls, recipe.tools)):
            raise DefinitionError("a command or a tool's name holds a control character")
        bytes_of(recipe.disk, "disk")
        samples = Parameter("samples", "integer", "Timed runs in a trial.", recipe.samples, 1, 1000, identifies=False)
        cls._parameters = cls.definition.with_parameters([samples])

    @classmethod
    def digest(cls) -> str:
        return cls.definition.digest()

    @classmethod
    def offer(cls) -> WorkloadOffer:
        recipe = cls._recipe
        return WorkloadOffer(
            name=cls.name,
            description=cls.definition.description,
            category=cls.definition.category or "other",
            parameters=cls._parameters,
            compiled=recipe.build is not None,
            # A guess, until the machine has run it once.
            trial_duration=[DurationTerm(5.0 * recipe.warmup), DurationTerm(5, ["samples"])],
            needs=[*([compiler_need()] if recipe.build else []), *(Tool(name).need() for name in recipe.tools)],
            disk=[DiskTerm(bytes_of(recipe.disk, "disk"))],
            custom=True,
            sliced_when=[{}] if recipe.takes_turns and can_freeze() else [],
            sliced_memory=[DiskTerm(bytes_of(recipe.disk, "disk"))],
        )

    def resolve(self) -> Params:
        uses_cpus = any(_mentions(str(each), _CPUS) for each in self.definition.rest.values())
        files = {_FILES: digest_of(stamps)} if (stamps := self._stamps()) else {}
        return {**super().resolve(), **files, **({_CPUS: usable_cpus()} if uses_cpus else {})}

    def require_unchanged(self) -> None:
        super().require_unchanged()
        if _FILES in self.params and self.params[_FILES] != digest_of(self._stamps()):
            raise WorkloadError(f"A file that {self.name} names under $HERE has changed since the run began.")

    def prepare(self, bench: Bench) -> None:
        self.require_unchanged()
        if self._recipe.prepare:
            self.remove_outdated_data(bench, self._preparing_digest())
            needed = bytes_of(self._recipe.disk, "disk")
            env = {**self._surroundings(), **self._preparing_variables()}
            prepare_once(bench, self._data(), needed, lambda draft: self._run(bench, "prepare", env, draft))

    def set_up(self, bench: Bench) -> None:
        self.require_unchanged()
        recipe, env = self._recipe, self._environment(bench)
        bench.remove(_folder(bench))
        bench.run(["mkdir", _folder(bench)], 60)
        self._versions = []
        if recipe.build:
            compiler = required_compiler()
            self._run(bench, "build", {**env, "CC": compiler.path, "CFLAGS": " ".join(setting_flags(bench, compiler))})
            observe_thunks(bench, f"{_folder(bench)}/{recipe.binary}")
            self._versions.append(compiler.version)
        if recipe.version:
            self._versions += self._run(bench, "version", env).strip().splitlines()[:1]
        bench.end_children()  # what these left running is not under the setting

    def slices(self, bench: Bench) -> Slices[Measured]:
        recipe, count = self._recipe, int(self.params["samples"])
        searcher = Searcher(bench.monitor, recipe.timeout)
        if recipe.build and bench.place.sliced:  # a later trial's build may have replaced a file that they share
            observe_thunks(bench, f"{_folder(bench)}/{recipe.binary}")
        only_computes = False
        for _ in range(recipe.warmup):
            before = used_by_children()
            run, left_nothing = self._run_whole(bench, "warming up")
            usage = usage_of(map(sub, used_by_children(), before))
            only_computes = left_nothing and can_be_held(run, usage, bench.place.trials)
            self._reader.read([run], searcher)  # so that a wrong pattern shows at once
            yield Pause.MEET
        may_be_held = self._reader.reads_only_the_clock and not recipe.before_each and not _sets_a_timer(recipe.run)
        is_held = bench.place.sliced and may_be_held and bench.place.agree("held", only_computes)
        runs = []
        for number in range(1, count + 1):
            activity = f"sample {number} of {count}"
            runs.append(
                (yield from self._run_held(bench, activity)) if is_held else self._run_whole(bench, activity)[0]
            )
            yield Pause.MEET
        version = "; ".join(self._versions) or f"definition {self.digest()}"
        cautions = [*self._reader.cautions(runs), *daemon_cautions(bench.launch, recipe.before_each, recipe.run)]
        return Measured(self._reader.read(runs, searcher), version, cautions)

    def clean_up(self, bench: Bench) -> None:
        try:
            if self._recipe.clean_up and bench.succeeds(["test", "-d", _folder(bench)]):
                self._run(bench, "clean_up", self._environment(bench))
        finally:
            bench.remove(_folder(bench))

    def _run_whole(self, bench: Bench, activity: str) -> tuple[Timing, bool]:
        """Times one run without a pause, and says whether it left nothing running."""
        recipe, env = self._recipe, self._environment(bench)
        bench.monitor.doing(activity)
        command, folder = _shell(recipe.run), _folder(bench)
        try:
            if recipe.before_each:
                self._run(bench, "before_each", env, measured=True)  # it may start the server that does the work
            run = bench.measure(command, recipe.timeout, env=env, folder=folder, observe_children=True, name="run")
            left_nothing = not bench.end_background()
        finally:
            bench.end_children()  # or the next trial would measure the server of one that failed
        bench.keep(f"That took {run.real:.4f} s.")
        return run, left_nothing

    def _run_held(self, bench: Bench, activity: str) -> Slices[Timing]:
        """Times one run that takes turns with the other trials' runs, and is held still in between."""
        bench.monitor.doing(activity)
        command, env, cpus = _shell(self._recipe.run), self._environment(bench), bench.place.pin_alone()
        child = bench.start(command, measured=True, env=env, folder=_folder(bench), name="run", cpus=cpus)
        run = yield from time_in_slices(bench, child, self._recipe.timeout)
        bench.keep(f"That took {run.real:.4f} s, without the time for which it was held still.")
        yield Pause.MEET
        bench.end_children()
        return run

    def _run(
        self, bench: Bench, key: str, env: dict[str, str], folder: str | None = None, measured: bool = False
    ) -> str:
        folder = folder or _folder(bench)
        child = bench.start(_shell(getattr(self._recipe, key)), measured=measured, env=env, folder=folder, name=key)
        return bench.finish(child, self._recipe.timeout)

    def _data(self) -> str:
        return f"{self.data_name(self._preparing_digest())}-{digest_of(self._preparing_variables())}"

    def _preparing_digest(self) -> str:
        script = self._recipe.prepare or ""
        return digest_of(script, *stamps_of_files(self.definition.path.parent, script))

    def _stamps(self) -> list[tuple[str, str]]:
        scripts = (self._recipe.prepare, self._recipe.build, self._recipe.before_each, self._recipe.run)
        return stamps_of_files(self.definition.path.parent, "\n".join(filter(None, scripts)))

    def _environment(self, bench: Bench) -> dict[str, str]:
        data = {"DATA": str(bench.workspace.scratch / self._data())} if self._recipe.prepare else {}
        own = dict.fromkeys(("HOME", "TMPDIR"), str(bench.workspace.scratch / _folder(bench)))
        return {**self._surroundings(), **self._variables(), **data, **own}

    def _surroundings(self) -> dict[str, str]:
        tools = [str(found.parent) for name in self._recipe.tools if (found := Tool(name).find())]
        folders = dict.fromkeys([str(kit_folder() / "bin"), *clean_environment()["PATH"].split(":"), *tools])
        return {"PATH": ":".join(folders), "HERE": str(self.definition.path.parent)}

    def _variables(self) -> dict[str, str]:
        cpus = {_CPUS: self.params[_CPUS]} if _CPUS in self.params else {}
        return {name: str(value) for name, value in {**self.own_values(), **cpus}.items()}

    def _preparing_variables(self) -> dict[str, str]:
        """Returns the variables that `prepare` mentions. The others' values then share one set of data."""
        return {name: value for name, value in self._variables().items() if _mentions(self._recipe.prepare or "", name)}


def _folder(bench: Bench) -> str:
    return bench.place.own(_FOLDER)


def _shell(script: str) -> Command:
    bash = Tool("bash").find()  # Debian's sh has no pipefail
    return [*([bash, "--posix"] if bash else ["/bin/sh"]), "-c", _STRICT + script, "sh"]


def _sets_a_timer(script: str) -> bool:
    """Says whether a script names a timer, which would run on while the command is held still."""
    return _mentions(script, "timeout") or _mentions(script, "sleep")


def _mentions(script: str, variable: str) -> bool:
    return re.search(rf"(?<!\w){variable}\b", script) is not None
