"""Takes in a study's files one at a time, and accounts for each."""

import re
import uuid
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from mitigauge.base.errors import UserError
from mitigauge.ingest.imports.batches import Batches
from mitigauge.ingest.imports.copies import concatenation_among, fingerprint
from mitigauge.ingest.imports.echoes import Echoes
from mitigauge.ingest.imports.evidence import EvidenceFinder
from mitigauge.ingest.imports.files import ReadFile, Unknown, read_state
from mitigauge.ingest.imports.layouts import Match
from mitigauge.ingest.imports.mapping import Mapping
from mitigauge.ingest.imports.metrics import Metrics, converted
from mitigauge.ingest.imports.pieces import Figures, joined
from mitigauge.ingest.imports.placement import Placer
from mitigauge.ingest.imports.pool import Collision, Pool
from mitigauge.ingest.imports.report import FileAccount
from mitigauge.ingest.imports.shelf import Shelf
from mitigauge.ingest.imports.sources import Source, unpacked_name
from mitigauge.ingest.imports.spellings import Spellings
from mitigauge.ingest.readers.roles import AmbiguousTable
from mitigauge.ingest.readers.rows import with_samples
from mitigauge.ingest.readers.vocabulary import may_name_a_setting
from mitigauge.stats.model import Stopping
from mitigauge.stats.protection.setting_names import levels_in_name
from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.format import Format
from mitigauge_core.formats.parsed import ParsedResult
from mitigauge_core.protocol import Caution

# Short outputs, such as `time` gives, can be identical by chance.
_SMALLEST_SURE_COPY = 256
_SUFFIXES_OF_RESULTS = ("", ".log", ".txt", ".out", ".csv", ".json")
_LINE = re.compile(r"line ([0-9]+): ")


class Collided(UserError):
    """Two files hold the same result."""

    pass


@dataclass
class File:
    source: Source
    match: Match | None
    account: FileAccount
    format: Format | None = None
    digest: uuid.UUID | None = None
    # The warning that it belongs under, if any.
    remark: str | None = None
    twin: "File | None" = None
    cautions: Sequence[Caution] = ()
    # The parameters that tell its results apart.
    varying: frozenset[str] = frozenset()
    # Whether it holds several settings and names no workload, and whether its own name became that workload.
    is_whole_test: bool = False
    names_its_test: bool = False


@dataclass(frozen=True)
class FailedRuns:
    """The failed runs of one workload in one file."""

    file: int
    place: ParsedResult
    problem: str


class Intake:
    """Reads a study's files into the pool, and keeps an account of what became of each."""

    def __init__(self, mapping: Mapping, machine: str, pool: Pool, shelf: Shelf) -> None:
        self.files: list[File] = []
        self.failures: list[FailedRuns] = []
        self.factors: dict[str, dict[str, str]] = {}
        self.metrics = Metrics()
        self.echoes = Echoes()
        self.evidence_finder = EvidenceFinder(mapping.manifest)
        self.names_settings = self.needs_machine = False
        # Whether the parser of any file worked out its settings.
        self.infers_settings = False
        self.stopping: Stopping = "fixed"
        self.known_noise: list[dict[str, Any]] = []
        self._has_layouts, self._keeps_tests_apart = bool(mapping.layouts), mapping.keeps_tests_apart
        self._placer = Placer(mapping.manifest, machine, mapping.choices)
        self._pool, self._shelf = pool, shelf
        # Whoever drops files on the page often takes all of a folder's, with its README and its pictures.
        self._may_hold_strays = mapping.choices.propose and len(mapping.files) > 1
        self._tables = mapping.for_tables()
        self.spellings = Spellings()
        self._by_digest: dict[uuid.UUID, list[File]] = {}
        self._postponed: list[int] = []
        self._readmes: list[int] = []
        self._originals: dict[uuid.UUID | None, int] = {}
        self._has_originals = self._has_samples = False
        self._first_files: dict[str, int] = {}

    @property
    def has_results(self) -> bool:
        return bool(self._pool.series)

    def take(self, source: Source, match: Match | None) -> None:
        file = File(source, match, FileAccount(source.shown, "skipped", cause=source.why_skipped))
        self.files.append(file)
        if source.why_skipped:
            return
        if source.named and source.name.stem.casefold() == "readme" and not self._is_meant_to_be_read(file):
            self._readmes.append(len(self.files) - 1)
        else:
            self._read_and_account(len(self.files) - 1)

    def finish(self) -> None:
        """Takes the files that may only repeat others, now that the others are known."""
        self._has_originals = self.has_results
        if not all(self.files[number].source.named for number in self._postponed):
            self._find_originals()
        for number in self._postponed:
            self._read_and_account(number)
        self._take_readmes()
        # Only sample numbers let several files hold pieces of one result.
        if self._has_samples:
            self._drop_concatenations()
        self.factors = {name: self.factors[name] for name in sorted(self.factors, key=self._first_files.__getitem__)}
        self.evidence_finder.know_settings(self.factors)
        for file in self.files:
            if (file.remark == "unread_files" or file.source.is_link) and self._is_a_lost_setting(file):
                file.remark = "lost_files"

    def settle(self) -> None:
        """Gives each series what is known only once the reading has ended: its direction and its setting's factors."""
        for series in self._pool.series:
            series.better, series.factors = self.metrics.direction(series), self.factors[series.setting]

    def _take_readmes(self) -> None:
        """Reads a dropped README only if nothing else holds results, since its tables describe the files beside it."""
        for number in self._readmes:
            file = self.files[number]
            if self.has_results:
                file.remark, file.account.cause = "unread_files", "is a README. To read it, drop it by itself."
            else:
                self._read_and_account(number)
                if number in self._postponed:
                    self._read_and_account(number)

    def _find_originals(self) -> None:
        for pieces in self._pool.groups():
            if found := fingerprint(joined(pieces).samples):
                self._originals[found] = self._file_of(pieces[0])

    def _file_of(self, piece: Figures) -> int:
        return self._pool.origin(piece.origins[0]).file

    def _is_a_lost_setting(self, file: File) -> bool:
        """Says whether an unread file would have been a setting of its own, had it been readable."""
        if name := self._placer.setting_in(file.match):
            return name.casefold() not in map(str.casefold, self.factors)
        plain = PurePosixPath(unpacked_name(file.source.name.name).casefold())
        is_unopened = file.source.is_link or plain.name != file.source.name.name.casefold()
        if not is_unopened and not file.source.named and (self._has_layouts or self.names_settings):
            return False
        is_new = not any(re.search(rf"(?<![a-z]){re.escape(name.casefold())}", plain.stem) for name in self.factors)
        is_setting = plain.stem == "default" or bool(levels_in_name(plain.stem))
        is_setting |= file.source.named and may_name_a_setting(plain.stem)
        return plain.suffix in _SUFFIXES_OF_RESULTS and is_new and is_setting

    def _drop_concatenations(self) -> None:
        """Drops each file all of whose results only join the samples of other files."""
        repeating: Counter[int] = Counter()
        for pieces in self._pool.groups():
            repeating.update(concatenation_among([(self._file_of(each), each.samples) for each in pieces]))
        for number, count in repeating.items():
            file = self.files[number]
            if count == file.account.results:
                self._pool.remove(number)
                file.remark, file.account.cause = "derived_files", "repeats the figures of the files beside it"
                file.account.status, file.account.results = "skipped", 0

    def _read_and_account(self, number: int) -> None:
        file = self.files[number]
        try:
            self._read(number, file)
        except FormatError as error:
            is_fault = self._is_meant_to_be_read(file) or not isinstance(error, Unknown)
            located = _LINE.match(str(error))
            file.account.status = "failed" if is_fault else "skipped"
            file.account.line = int(located[1]) if located else None
            file.account.cause = str(error)[located.end() if located else 0 :]
            file.remark = "failed_files" if is_fault else "unread_files"
            if isinstance(error, AmbiguousTable):
                file.account.columns, file.account.readings = error.columns, error.readings

    def _is_meant_to_be_read(self, file: File) -> bool:
        return file.source.named and (not self._may_hold_strays or bool(file.match and file.match.is_chosen))

    def _read(self, number: int, file: File) -> None:
        is_first_look = file.format is None
        found = file.format = file.format or self._shelf.format_of(file.source)
        if found is None:
            state = read_state(file.source)
            self.evidence_finder.add(file.source, state.parsed)
            file.cautions = state.parsed.cautions
            file.account.status, file.account.format = "read", state.format
            return
        file.account.format = found.name
        if self._has_layouts and file.match is None:
            file.account.cause, file.remark = "matches no layout", "unmatched_files"
        elif found.may_be_copy and is_first_look:
            self._postponed.append(number)
        else:
            with Batches() as batches:
                kept = self._shelf.kept(file.source)
                read = batches.take(kept) if kept else batches.read(file.source, found, self._tables)
                file.account.columns = list(read.columns)
                file.account.cause = self._why_a_copy(file, read, batches)
                if file.account.cause is None:
                    self._keep(number, file, read, batches)

    def _why_a_copy(self, file: File, read: ReadFile, batches: Batches) -> str | None:
        if read.parsed.derived and self._has_originals and not file.source.named:
            file.remark = "derived_files"
            return f"is {read.parsed.derived}, made from other files"
        if self._originals and not file.source.named:
            results = with_samples(read.parsed.results, batches)
            originals = [self._originals.get(fingerprint(each.samples)) for each in results]
            if originals and None not in originals:
                file.remark = "derived_files"
                return f"repeats the figures of {self.files[originals[0] or 0].source.shown}"
        earlier = self._by_digest.setdefault(read.digest, [])
        pooled_with = next((each for each in earlier if _differ_only_in_sample(each.match, file.match)), None)
        if earlier:
            file.remark, file.twin = "identical_files", pooled_with or earlier[0]
        if pooled_with and read.size >= _SMALLEST_SURE_COPY:
            return f"is a copy of {pooled_with.source.shown}"
        earlier.append(file)
        return None

    def _keep(self, number: int, file: File, read: ReadFile, batches: Batches) -> None:
        parsed, values = read.parsed, file.match.values if file.match else {}
        if parsed.cautions and any(map(_forms_setting, values)):
            from mitigauge.ingest.imports.mixtures import with_labels_as_parameter  # it loads every parser

            parsed = with_labels_as_parameter(parsed)
        like = parsed.results[0] if parsed.results else ParsedResult(0, workload=read.format)
        failed = [replace(run.printed[0]) if run.printed else replace(like, params={}) for run in parsed.failed_runs]
        own = [*parsed.results, *failed]
        names_settings, names_machines = any(each.setting for each in own), all(each.machine for each in own)
        sample = int(values["sample"]) if "sample" in values else None
        match = file.match or Match({})
        file.is_whole_test = len({each.setting for each in own}) > 1 and not any(each.workload for each in own)
        # Repeats share the name without its number, and have none if their names only count.
        test = file.source.name.stem if sample is None else match.proposed_setting
        if self._keeps_tests_apart and file.is_whole_test and test and "workload" not in values:
            values = values | {"workload": test}
            file.match, file.names_its_test = replace(match, values=values), True
        self._placer.place(own, file.match, match.proposed_setting or file.source.name.stem)
        self._placer.check(batches, failed, file.match)
        # The file is sound, so from here on it may leave traces.
        file.account.names_settings = names_settings
        self.names_settings |= not match.is_chosen and (names_settings or any(map(_forms_setting, values)))
        self.infers_settings |= parsed.infers_settings
        self.needs_machine |= "machine" not in values and not names_machines
        self._has_samples |= sample is not None
        for each in own:
            each.state, each.facts = each.state or parsed.state, parsed.facts | each.facts
            self.spellings.unify(each)
            self._note_factors(each, file)
        for each in parsed.results:
            self.echoes.note(each, file.source.shown)
        settings = list(dict.fromkeys(each.setting for each in own))
        for setting in settings:
            self._first_files[setting] = min(number, self._first_files.get(setting, number))
        file.account.results = self._add(number, sample, parsed.results, batches)
        self._note_failures(number, read, failed)
        file.cautions, self.stopping = parsed.cautions, parsed.stopping or self.stopping
        self.known_noise += parsed.known_noise
        file.digest, file.varying = read.digest, _varying(own)
        file.account.status = "failed" if parsed.failed_runs and not parsed.results else "read"
        file.account.settings, file.account.placeholders = settings, values

    def _add(self, number: int, sample: int | None, series: Sequence[ParsedResult], batches: Batches) -> int:
        """Adds a file's figures to the pool, and counts its results."""
        file = self.files[number]
        name = file.source.name.name
        factors = [self.metrics.admit(each, name) for each in series]
        figures = (converted(self._placer.filled(rows, file.match), factors, file.source.shown) for rows in batches)
        try:
            return self._pool.add(number, sample, series, map(self._key_of, series), figures)
        except Collision as taken:
            raise Collided(
                f"{self.files[taken.other_file].source.shown} (line {taken.other_line}) and {file.source.shown} "
                f"(line {taken.line}) both hold {taken.result}. "
                "Give each its setting, its round or its test, or leave one out."
            ) from None

    def _key_of(self, series: ParsedResult) -> Hashable:
        # The parameters are spelled, since Python holds True and 1 to be equal.
        case = (series.machine, series.workload, repr(series.params), series.metric)
        return (*case, series.setting, series.unit, self.metrics.is_contrary(series))

    def _note_factors(self, result: ParsedResult, file: File) -> None:
        known = self.factors.setdefault(result.setting, {})
        for name, level in result.factors.items():
            if known.setdefault(name, level) != level:
                raise UserError(
                    f"{file.source.shown} (line {result.line}) has {name} {level} in the setting {result.setting}, "
                    f"which has it {known[name]} elsewhere."
                )

    def _note_failures(self, number: int, read: ReadFile, places: list[ParsedResult]) -> None:
        runs, file = read.parsed.failed_runs, self.files[number]
        if not runs:
            return
        given_round = self._placer.round_in(file.match)
        problems: dict[tuple[object, ...], tuple[ParsedResult, list[str]]] = {}
        for run, place in zip(runs, places, strict=True):
            place.round = place.round if given_round is None else given_round
            key = (place.machine, place.setting, place.round, place.workload)
            problems.setdefault(key, (place, []))[1].append(f"line {run.line}: {run.cause}")
        for place, causes in problems.values():
            self.failures.append(FailedRuns(number, place, f"{file.source.shown}: {causes[0]}{_others(len(causes))}"))
        file.account.line, file.account.cause = runs[0].line, runs[0].cause + _others(len(runs))
        file.remark = "failed_runs"


def _varying(results: list[ParsedResult]) -> frozenset[str]:
    return frozenset(name for each in results for name, _ in each.params.items() ^ results[0].params.items())


def _others(count: int) -> str:
    return f" ({count} runs failed)" if count > 1 else ""


def _forms_setting(placeholder: str) -> bool:
    return placeholder == "setting" or placeholder.startswith("factor.")


def _differ_only_in_sample(one: Match | None, other: Match | None) -> bool:
    if one is None or other is None or one.values == other.values or one.proposed_setting != other.proposed_setting:
        return False
    return {**one.values, "sample": ""} == {**other.values, "sample": ""}
