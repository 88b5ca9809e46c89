"""Finds the state and the facts that hold for a result: its file's own, or those of the nearest state file."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from mitigauge.base.digests import content_id
from mitigauge.ingest.imports.manifests import Manifest
from mitigauge.ingest.imports.sources import Source
from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsed import ParsedFile, ParsedResult
from mitigauge_core.protocol import Caution, Facts, State

_Folder = tuple[str, ...]
_UNVERIFIED = "These results count as unverified. Keep one state beside each set of results."
_OBSERVED_FACTORS = ("pti", "pcid", "smt")
UNKNOWN_FACTS = Facts(hostname="", system="", architecture="", cpus=0, memory_bytes=0)


@dataclass(frozen=True)
class Evidence:
    """The state and the machine's facts that hold for one result."""

    # None unless it names a vulnerability.
    state: State | None = None
    facts: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def key(self) -> str:
        return str(content_id(asdict(self.state) if self.state else None, self.facts))


@dataclass(frozen=True)
class _StateFile:
    source: Source
    parsed: ParsedFile
    # The setting that a person gave it.
    setting: str | None = None


class EvidenceFinder:
    """Collects a study's state files, and finds the evidence for each result among them."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._files: dict[_Folder, list[_StateFile]] = {}
        self._settings: list[str] = []
        # The setting that each state file's name holds.
        self._by_name: dict[str, str | None] = {}
        self._found: dict[tuple[_Folder, str, str], Evidence] = {}
        self._served: dict[tuple[str, str], dict[str, None]] = {}
        self._cautions: dict[Caution, None] = {}
        # The host names in the evidence that has been found so far.
        self.host_names: set[str] = set()

    def add(self, source: Source, parsed: ParsedFile) -> None:
        self._files.setdefault(source.folder, []).append(_StateFile(source, parsed))

    def give(self, source: Source, setting: str, folder: _Folder) -> None:
        """Makes a state file that was added hold for one setting only, in `folder` and below."""
        (file,) = (each for each in self._files[source.folder] if each.source == source)
        self._files[source.folder].remove(file)
        self._files.setdefault(folder, []).append(_StateFile(source, file.parsed, setting))
        if setting not in self._settings:
            message = f"{source.shown} was given the setting {setting}, of which there are no results."
            self._warn("unused_state", message, "Give it one of the results' settings, or leave it out.")

    def know_settings(self, names: Iterable[str]) -> None:
        self._settings = sorted(names, key=len, reverse=True)

    def of(self, pieces: Sequence[tuple[Source, ParsedResult]]) -> Evidence:
        """Finds the evidence for one result from the files that were pooled into it.

        It has no state if theirs differ.
        """
        found = [self._of_one(source, result) for source, result in pieces]
        self.host_names.update(name for each in found if (name := each.facts.get("hostname")))
        result = pieces[0][1]
        for (source, _), each in zip(pieces, found, strict=True):
            if each is not found[0] and _mitigations_of(each.state) != _mitigations_of(found[0].state):
                message = f"Files of {result.setting} are pooled whose states differ, such as {source.shown}."
                self._warn("differing_states", message, _UNVERIFIED)
                return Evidence(None, found[0].facts)
        self._check_factors(result, found[0].state)
        return found[0]

    def cautions(self) -> list[Caution]:
        shared = [
            Caution(
                "shared_state",
                f"{path} is the state of several settings: {', '.join(settings)}. It cannot show that they differed.",
                "Keep a state file in each setting's folder, or put the setting's name in its own.",
            )
            for (path, _), settings in self._served.items()
            if len(settings) > 1
        ]
        return list(dict.fromkeys([*self._cautions, *shared]))

    def _of_one(self, source: Source, result: ParsedResult) -> Evidence:
        key = (source.folder, result.machine, result.setting)
        if key not in self._found:
            self._found[key] = self._from_folders(*key)
        around = self._found[key]
        if not result.state and not result.facts:
            return around
        state = result.state if result.state and result.state.vulnerabilities else around.state
        return Evidence(state, {**around.facts, **result.facts, **self._declared(result.machine)})

    def _from_folders(self, folder: _Folder, machine: str, setting: str) -> Evidence:
        facts: dict[str, Any] = {}
        nearest: list[_StateFile] = []
        for depth in range(len(folder) + 1):
            files = self._files.get(folder[:depth], [])
            general, own = ([each for each in files if self._named(each) == name] for name in (None, setting))
            for group in (general, own):
                facts |= {name: value for each in group for name, value in each.parsed.facts.items()}
                nearest = group if any(map(_names_vulnerabilities, group)) else nearest
        for each in filter(_names_vulnerabilities, nearest):
            self._served.setdefault((each.source.shown, machine), {})[setting] = None
        return Evidence(self._merged(nearest), facts | self._declared(machine))

    def _merged(self, files: Sequence[_StateFile]) -> State | None:
        if not files:
            return None
        from mitigauge_core.state.merging import merged  # results with no state need not wait for it to load

        try:
            return merged([each.parsed.state for each in files if each.parsed.state])
        except FormatError as error:
            names = " and ".join(each.source.shown for each in files[:3])
            self._warn("differing_states", f"{names} disagree: {error}", _UNVERIFIED)
            return None

    def _named(self, file: _StateFile) -> str | None:
        """Finds the setting that a state file was given, or that its name holds, as in off1.state or lscpu-off.txt."""
        if file.setting:
            return file.setting
        name = file.source.name.name.casefold()
        if name not in self._by_name:
            end = r"(?:(?<![0-9])[0-9]+)?(?![^\W_])"
            within = (each for each in self._settings if each.casefold() in name)
            holds = (each for each in within if re.search(rf"(?<![^\W_]){re.escape(each.casefold())}{end}", name))
            self._by_name[name] = next(holds, None)
        return self._by_name[name]

    def _declared(self, machine: str) -> dict[str, Any]:
        declared = self._manifest.machines.get(machine)
        return declared.model_dump(exclude_none=True) if declared else {}

    def _check_factors(self, result: ParsedResult, state: State | None) -> None:
        for factor in _OBSERVED_FACTORS:
            level, observed = result.factors.get(factor), getattr(state, factor, None)
            if level and observed is not None and observed != (level == "on"):
                message = f"{result.setting} on {result.machine} should have {factor} {level}, but its state does not."
                self._warn("state_mismatch", message, "The setting may not have been in force. Check its state file.")

    def _warn(self, code: str, message: str, advice: str) -> None:
        self._cautions[Caution(code, message, advice)] = None


def _names_vulnerabilities(file: _StateFile) -> bool:
    return bool(file.parsed.state and file.parsed.state.vulnerabilities)


def _mitigations_of(state: State | None) -> object:
    if state is None:
        return None
    return (state.vulnerabilities, state.kernel, state.microcode, state.pti, state.pcid, state.smt)
