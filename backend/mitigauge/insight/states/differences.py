"""Decides how two observed states differ. Every table, summary and alert about states starts from this."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import list_briefly
from mitigauge.insight.states.kernel_lines import NO_ARGUMENTS
from mitigauge_core.protocol import State
from mitigauge_core.settings.verification import meets, mismatches, observations
from mitigauge_core.state.differences import differing_levels, knob_key, knob_levels, own_arguments, switch_levels
from mitigauge_core.state.texts import NOT_LISTED

ARGUMENTS, NOT_OBSERVED = "kernel arguments", "not observed"
STATUSES = {"partial": "partly mitigated", "not-affected": "not affected"}
_HOST, _THUNKS = "host: ", "thunks"


@dataclass(frozen=True)
class Observed:
    """All that was observed in a trial."""

    state: State | None
    host: State | None = None
    # The levels that its processes' controls and its binaries' thunks had.
    controls: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class StateRow:
    name: str
    # One text for each side.
    texts: list[str]
    differs: bool


def differences(before: State, after: State) -> dict[str, tuple[str, str]]:
    """Maps each thing that differs to its text before and after.

    Whatever is unknown on a side, or varies by itself, does not count as a difference.
    """
    earlier, later = _booted(before), _booted(after)
    found = {name: (earlier[name], text) for name, text in later.items() if earlier.get(name, text) != text}
    for name, sides in differing_levels(before, after).items():
        is_report = name in before.vulnerabilities or name in after.vulnerabilities
        if is_report or not ({"unknown", NOT_LISTED} & set(sides) or name == knob_key("smt")):
            found[name] = sides
    for name in sorted(before.vulnerabilities.keys() | after.vulnerabilities.keys()):
        was, now = (each.vulnerabilities.get(name) for each in (before, after))
        if was and now and was.status != now.status:
            found.setdefault(name, (was.raw, now.raw))
        # A newer kernel lists more vulnerabilities, most of which do not concern this CPU.
        elif not after.vulnerabilities or {each.status for each in (was, now) if each} == {"not-affected"}:
            found.pop(name, None)
    return found


def controls_of(executions: Iterable[Any]) -> dict[str, list[str]]:
    """Collects the levels that were seen for each process control and for the binaries' thunks."""
    seen: dict[str, set[str]] = {}
    for execution in executions:
        for name, level in (pair for process in execution.processes for pair in process["controls"].items()):
            seen.setdefault(name, set()).add(level)
        if execution.thunks is not None:
            seen.setdefault(_THUNKS, set()).add("on" if execution.thunks else "off")
    return {name: sorted(levels) for name, levels in seen.items()}


def side_by_side(sides: Sequence[Observed]) -> list[StateRow]:
    """Makes a row for everything that any side observed, in the kernel's own words."""
    texts = list(map(_texts, sides))
    first, *others = [each for each in sides if each.state] or [Observed(None)]
    differing = {name for other in others for name in _differing(first, other)}
    return [
        StateRow(name, [each.get(name, NOT_LISTED) if each else NOT_OBSERVED for each in texts], name in differing)
        for name in dict.fromkeys(name for each in texts for name in each)
    ]


def summary_of(own: Observed, baseline: Observed | None) -> list[str]:
    """Lists in a few words each how a trial differs from the baseline.

    With no baseline, it lists the levels of the trial's controls.
    """
    usual = baseline.controls if baseline else {}
    controls = [f"{name} {'/'.join(levels)}" for name, levels in own.controls.items() if usual.get(name) != levels]
    if baseline is None:
        return controls
    of_host = (f"host {each}" for each in _briefly(baseline.host, own.host))
    return [*_briefly(baseline.state, own.state), *of_host, *controls]


def against_expected(expected: Mapping[str, str], own: Observed) -> list[StateRow]:
    """Sets what a setting should have brought about beside what was observed, and judges it as the agent does."""
    rows = []
    for key, wanted in expected.items():
        scope, _, name = key.partition(".")
        if scope in ("process", "binary"):
            levels = own.controls.get(name, [])
            seen, differs = "/".join(levels) or NOT_OBSERVED, not all(meets(wanted, each) for each in levels)
        else:
            state, name = (own.host, name) if scope == "host" else (own.state, key)
            seen = observations(state).get(name, NOT_LISTED) if state else NOT_OBSERVED
            differs = bool(state and mismatches({name: wanted}, state))
        rows.append(StateRow(key, [wanted, seen], differs))
    return rows


def _booted(state: State) -> dict[str, str]:
    """Gives the kernel, microcode and arguments, without the arguments that vary by themselves or with the kernel."""
    arguments = own_arguments(state)
    known = {name: text for name, text in (("kernel", state.kernel), ("microcode", state.microcode)) if text}
    return known | ({} if arguments is None else {ARGUMENTS: arguments})


def _differing(first: Observed, second: Observed) -> list[str]:
    own, of_host = (
        differences(one, other) if one and other else {}
        for one, other in ((first.state, second.state), (first.host, second.host))
    )
    controls = (name for name, levels in first.controls.items() if second.controls.get(name, levels) != levels)
    return [*own, *(_HOST + name for name in of_host), *map(_control_name, controls)]


def _texts(observed: Observed) -> dict[str, str]:
    if observed.state is None:
        return {}
    of_host = {_HOST + name: text for name, text in _state_texts(observed.host).items()} if observed.host else {}
    controls = {_control_name(name): " / ".join(levels) for name, levels in observed.controls.items()}
    return _state_texts(observed.state) | of_host | controls


def _control_name(name: str) -> str:
    return "thunks in the binary" if name == _THUNKS else f"process: {name}"


def _state_texts(state: State) -> dict[str, str]:
    cmdline = NO_ARGUMENTS if state.cmdline == "" else state.cmdline  # as an archive leaves it
    booted = {"kernel": state.kernel, ARGUMENTS: cmdline, "microcode": state.microcode}
    reports = {name: each.raw for name, each in sorted(state.vulnerabilities.items())}
    return (
        {name: text or "unknown" for name, text in booted.items()} | switch_levels(state) | reports | knob_levels(state)
    )


def _briefly(before: State | None, after: State | None) -> list[str]:
    """Lists the differences in a few words each. Vulnerabilities with the same new status are named together."""
    if before is None or after is None:
        return []
    words, statuses = [], {}
    for name, (was, now) in differences(before, after).items():
        old, new = (each.vulnerabilities.get(name) for each in (before, after))
        if new and (old is None or old.status != new.status):
            statuses[name] = STATUSES.get(new.status, new.status)
        elif new:
            words.append(
                f"{name} “{'; '.join(part for part in now.split('; ') if part not in was.split('; ')) or now}”"
            )
        elif name != ARGUMENTS:
            words.append(f"{name} {now}")
    return [*words, *(f"{list_briefly(own, len(own))} {statuses[own[0]]}" for own in groups_of(statuses, statuses.get))]
