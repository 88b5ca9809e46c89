"""Reads files that hold states and no results as one state for each machine, for the inventory."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from pydantic import TypeAdapter, ValidationError

from mitigauge.base.errors import UserError
from mitigauge.base.spelling import list_briefly
from mitigauge.ingest.imports.evidence import UNKNOWN_FACTS
from mitigauge.ingest.imports.files import Unknown, state_text
from mitigauge.ingest.imports.instances import split_by_instance
from mitigauge.ingest.imports.intake import File
from mitigauge.ingest.imports.study import Study
from mitigauge.store.machines.schemas import MOST_AHEAD, NewLabel, NewName, SavedState
from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsed import ParsedFile
from mitigauge_core.protocol import State, Vulnerability
from mitigauge_core.state.classify import CUT
from mitigauge_core.state.merging import merged
from mitigauge_core.state.saved import read_saved

_NAME, _LABELS = TypeAdapter(NewName), TypeAdapter(list[NewLabel])
_PORT = re.compile(r":[0-9]+$")
# Linux has reported on these three since it reports on any.
_IN_EVERY_KERNEL = ("meltdown", "spectre_v1", "spectre_v2")
_NO_STATUS = "names no vulnerability. `grep . /sys/devices/system/cpu/vulnerabilities/*` lists them."


@dataclass
class SavedFleet:
    states: list[SavedState] = field(default_factory=list)
    # Each of these names a file, and says why it cannot be read, why it was passed over, or what is doubtful in it.
    faults: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Capture:
    """What one file says of one machine."""

    place: str
    machine: str
    label: str | None
    saved: ParsedFile
    date: datetime


def holds_states_alone(study: Study) -> bool:
    """Says whether the files are meant as states. A damaged one among them may look like a file of results."""
    files = study.intake.files
    if study.intake.has_results:
        return False
    states = sum(file.format is None and (file.account.format is not None or _is_refused_state(file)) for file in files)
    return states > sum(file.format is not None for file in files)


def read_fleet(study: Study, machine: str | None, labels: Sequence[str], date: datetime | None) -> SavedFleet:
    """Reads the study's files. `machine` is for those that name none, and `date` takes the place of their own."""
    fleet, labels = SavedFleet(), _checked(_LABELS, labels, "A label has 1 to 100 characters")
    captures: defaultdict[str, list[_Capture]] = defaultdict(list)
    spoiled = set()
    for file in study.intake.files:
        shown, has_layouts = file.source.shown, bool(study.mapping.layouts)
        if file.source.why_skipped or (has_layouts and file.match is None):
            if file.source.why_skipped not in ("is hidden", "is ignored"):
                fleet.skipped.append(f"{shown}: {file.source.why_skipped or 'matches no layout'}.")
            continue
        try:
            for each in _captures(file, machine, fleet):
                captures[each.machine].append(each)
        except FormatError as error:
            is_stray = isinstance(error, Unknown) and not (has_layouts or file.source.named or file.format)
            (fleet.skipped if is_stray else fleet.faults).append(f"{shown}: {error}")
            spoiled.add(file.match.values.get("machine") if file.match else None)
    for name, own in captures.items():
        try:
            if name not in spoiled:  # what is left of its files may lack the report of a hole
                fleet.states.append(_saved_state(own, labels, date, fleet))
        except FormatError as error:
            fleet.faults.append(f"{list_briefly(each.place for each in own)}: {error}")
    return fleet


def _is_refused_state(file: File) -> bool:
    """Says whether a file was refused only because it holds more than one boot, as a listing of many machines does."""
    try:
        text = state_text(file.source)
        return bool(split_by_instance(text)) or read_saved(text) is not None
    except FormatError as error:
        return not isinstance(error, Unknown) and file.account.status == "failed"


def _captures(file: File, machine: str | None, fleet: SavedFleet) -> Iterator[_Capture]:
    source, values = file.source, file.match.values if file.match else {}
    text = state_text(source)
    assert source.location
    date = datetime.fromtimestamp(source.location.stat().st_mtime, UTC)
    listed = split_by_instance(text)
    if len(listed) < 2:
        # Prometheus's JSON is read as the lines that it stands for.
        is_json = listed and text.lstrip().startswith("{")
        saved = _read(next(iter(listed.values())).text if is_json else text, source.shown, fleet)
        own_name = saved.facts.get("hostname") or _PORT.sub("", next(iter(listed), ""))
        if not (name := values.get("machine") or machine or own_name):
            raise UserError(
                f"{source.shown}: does not say which machine it is of. If the file is named after its machine, "
                f"give --layout '{{machine}}{source.name.suffix}'."
            )
        sampled = next((each.sampled_at for each in listed.values()), None)
        yield _Capture(source.shown, name, values.get("label"), saved, sampled or date)
        return
    read = {}
    for instance, own in listed.items():
        try:
            read[instance] = _read(own.text, f"{source.shown}, instance {instance}", fleet)
        except FormatError as error:
            fleet.faults.append(f"{source.shown}, instance {instance}: {error}")
    for instance, name in _names_of({key: each.facts.get("hostname") for key, each in read.items()}).items():
        place = f"{source.shown}, instance {instance}"
        yield _Capture(place, name, values.get("label"), read[instance], listed[instance].sampled_at or date)


def _read(text: str, place: str, fleet: SavedFleet) -> ParsedFile:
    saved = read_saved(text)
    if saved is None:
        raise Unknown("holds no state." if text.strip() else "is empty.")
    fleet.warnings += [f"{place}: {each.message} {each.advice}".strip() for each in saved.cautions]
    return saved


def _names_of(host_names: dict[str, str | None]) -> dict[str, str]:
    """Names each instance by its host name, as an agent would join. Where that is missing or shared, by its address."""
    names = {instance: name or _PORT.sub("", instance) for instance, name in host_names.items()}
    shared = Counter(names.values())
    return {instance: name if shared[name] == 1 else instance for instance, name in names.items()}


def _saved_state(
    captures: Sequence[_Capture], labels: Sequence[str], date: datetime | None, fleet: SavedFleet
) -> SavedState:
    first, states = captures[0], [each.saved.state for each in captures if each.saved.state]
    state: State = states[0] if len(states) == 1 else merged(states)
    if not state.vulnerabilities:
        raise FormatError(_NO_STATUS)
    if "vm.pmap.pti" not in state.knobs and (
        lost := [name for name in _IN_EVERY_KERNEL if name not in state.vulnerabilities]
    ):
        fleet.warnings.append(f"{first.place}: seems to be cut, since it has no report on {list_briefly(lost)}.")
        unknown = dict.fromkeys(lost, Vulnerability("unknown", f"Not listed{CUT}"))
        state = replace(state, vulnerabilities=state.vulnerabilities | unknown)
    observed_at = date or min(each.date for each in captures)
    if observed_at > datetime.now(UTC) + MOST_AHEAD:
        raise FormatError(f"is dated {observed_at:%Y-%m-%d}, in the future.")
    facts = {name: value for each in reversed(captures) for name, value in each.saved.facts.items()}
    try:
        name = _checked(_NAME, first.machine, "A machine's name has 1 to 200 characters")
        own = _checked(_LABELS, [each.label for each in captures if each.label], "A label has 1 to 100 characters")
    except UserError as error:
        raise FormatError(str(error)) from None
    return SavedState(
        machine=name,
        observed_at=observed_at,
        facts=replace(UNKNOWN_FACTS, **facts),
        state=state,
        labels=sorted({*labels, *own}),
    )


def _checked(kind: TypeAdapter[Any], value: object, rule: str) -> Any:
    try:
        return kind.validate_python(value)
    except ValidationError:
        raise UserError(f"{rule}, and no control character.") from None
