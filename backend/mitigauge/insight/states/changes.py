"""Describes in words what changed between two measurements."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from mitigauge.insight.states.differences import ARGUMENTS, STATUSES, differences
from mitigauge.insight.states.kernel_lines import public_arguments
from mitigauge_core.protocol import State

ChangeKind = Literal["kernel", "microcode", "state", "method", "other"]
_KINDS: dict[str, ChangeKind] = {"kernel": "kernel", "microcode": "microcode"}


@dataclass(frozen=True)
class Change:
    kind: ChangeKind
    text: str


@dataclass(frozen=True)
class Situation:
    circumstances: Mapping[str, str]
    state: State | None


def changes_between(before: Situation, after: Situation) -> list[Change]:
    """Lists what changed. Whatever is unknown on either side is not called a change."""
    changes = [
        Change(_KINDS.get(name.removeprefix("host's "), "other"), f"{name} {before.circumstances[name]} → {value}")
        for name, value in sorted(after.circumstances.items())
        if before.circumstances.get(name, value) != value
    ]
    if before.state and after.state and before.state != after.state:
        changes += (Change("state", text) for text in _of_states(before.state, after.state))
    return sorted(changes, key=lambda change: change.kind == "other")


def _of_states(before: State, after: State) -> Iterator[str]:
    """Describes how two states differ, apart from the kernel and microcode, which are among the circumstances."""
    for name, (was, now) in differences(before, after).items():
        old, new = (each.vulnerabilities.get(name) for each in (before, after))
        if name == ARGUMENTS:
            yield from _of_arguments(before.cmdline or "", after.cmdline or "", set(was.split()) ^ set(now.split()))
        elif new and (old is None or old.status != new.status):
            yield f"{name} now {STATUSES.get(new.status, new.status)}"
        elif old:
            yield f"{name} now reads “{now}”" if new else f"{name} no longer reported"
        elif name not in _KINDS:
            yield f"{name} now {now}"


def _of_arguments(before: str, after: str, differing: set[str]) -> Iterator[str]:
    """Describes a change of the command line.

    It names only mitigation arguments, since these words go into alerts, reports and links.
    """
    had, has = (set(public_arguments(each).split()) for each in (before, after))
    for verb, words in (("gained", has - had), ("lost", had - has)):
        if words:
            yield f"{ARGUMENTS} {verb} {' '.join(sorted(words))}"
    if not all(map(public_arguments, differing)):
        yield f"{ARGUMENTS} other than mitigations changed"
