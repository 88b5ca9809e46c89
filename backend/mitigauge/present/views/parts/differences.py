"""Lists how two runs differ: in their plans, their machines and what was observed."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import list_briefly
from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.insight.answers.cases import params_order
from mitigauge.insight.answers.method_words import name_change
from mitigauge.insight.history.situations import load_states
from mitigauge.insight.states.changes import Situation, changes_between
from mitigauge.present.views.model import Listing, ListingRow, row
from mitigauge.present.views.parts.evidence import fact_texts, observed_in
from mitigauge.present.views.parts.shifts import case_of
from mitigauge.stats.model import Observation
from mitigauge.stats.trial_methods import UsedMethod, overall
from mitigauge.store.models.runs import Run
from mitigauge.store.results.circumstances import OF_THE_MACHINE

A, B = "run A", "run B"


class SeriesKey(NamedTuple):
    machine: str
    workload: str
    case: Hashable
    setting: str


# The method in run A and that in run B, of each series in which they are not alike.
MethodChanges = Mapping[SeriesKey, tuple[UsedMethod, UsedMethod]]


def series_of(each: Observation) -> SeriesKey:
    return SeriesKey(each.machine, each.workload, each.key_in_workload, each.setting)


def changed_methods(earlier: Sequence[Observation], later: Sequence[Observation]) -> MethodChanges:
    before, after = (
        {series_of(own[0]): overall(each.method for each in own) for own in groups_of(side, series_of)}
        for side in (earlier, later)
    )
    return {key: (before[key], now) for key, now in after.items() if not before.get(key, now).is_like(now)}


def differences(
    fleet: Fleet,
    runs: tuple[Run, Run],
    earlier: Sequence[Observation],
    later: Sequence[Observation],
    changed: MethodChanges,
) -> Listing:
    methods = dict.fromkeys((f"{key.machine}, {key.workload}", name_change(*both)) for key, both in changed.items())
    rows = [
        *_plans(runs, earlier, later),
        *(row(*each) for each in methods),
        *_facts(fleet, runs),
        *_situations(fleet, earlier, later),
    ]
    note = "From run A to run B." if rows else "Nothing that was observed differs."
    return Listing("Differences", note, ["Where", "What"], rows)


def _plans(runs: tuple[Run, Run], earlier: Sequence[Observation], later: Sequence[Observation]) -> Iterator[ListingRow]:
    for name in ("baseline", "rounds"):
        before, after = (getattr(run, name) for run in runs)
        if before != after:
            yield row("the plan", f"{name} {before or 'none'} → {after or 'none'}")
    for label, own, others in ((A, earlier, later), (B, later, earlier)):
        for kind in ("machine", "setting", "workload"):
            if only := {getattr(each, kind) for each in own} - {getattr(each, kind) for each in others}:
                yield row(f"only in {label}", f"{kind} {list_briefly(sorted(only), 8)}")
        cases, workloads = (
            {(each.workload, params_order(each.params)) for each in others},
            {each.workload for each in others},
        )
        extra = (
            each
            for each in own
            if each.workload in workloads and (each.workload, params_order(each.params)) not in cases
        )
        for alike in groups_of(extra, lambda each: each.workload):
            yield row(
                f"only in {label}",
                f"{alike[0].workload} with {list_briefly(f'({case_of(each.params)})' for each in alike)}",
            )


def _facts(fleet: Fleet, runs: tuple[Run, Run]) -> Iterator[ListingRow]:
    before, after = (
        {
            fleet.aliases.name("machine", each.machine): fact_texts(each.facts)
            for each in observed_in(fleet.db, [run.id], run.machines)
            if each.facts
        }
        for run in runs
    )
    pairs = (
        [(*before, *after)] if len(before) == len(after) == 1 else [(name, name) for name in before if name in after]
    )
    for first, second in pairs:
        for name, text in after[second].items():
            if text != before[first][name] and "unknown" not in (text, before[first][name]):
                yield row(" → ".join(dict.fromkeys((first, second))), f"{name} {before[first][name]} → {text}")


def _situations(fleet: Fleet, earlier: Sequence[Observation], later: Sequence[Observation]) -> Iterator[ListingRow]:
    states = load_states(fleet.db, (each.state_id for each in (*earlier, *later)))
    # Two runs of one machine each are set side by side even if the machines differ.
    lone = all(len({each.machine for each in side}) == 1 for side in (earlier, later))

    def keys(each: Observation) -> list[tuple[object, ...]]:
        """Gives the ways to match an observation with one of the other run, from the closest to the loosest."""
        machine = "" if lone else each.machine
        return [(machine, each.setting, each.workload, params_order(each.params)), (machine, each.setting), (machine,)]

    def situation(each: Observation, looseness: int) -> Situation:
        known = {name: value for name, value in each.circumstances.items() if not looseness or name in OF_THE_MACHINE}
        # The facts tell these already, and another setting's state differs on purpose.
        known = {name: value for name, value in known.items() if not name.startswith("CPU")}
        return Situation(known, states.get(each.state_id) if looseness < 2 else None)

    before = {key: each for each in earlier for key in keys(each)}
    found: dict[tuple[str, str], list[Observation]] = {}
    for each in {keys(each)[0]: each for each in later}.values():
        if matches := [(place, key) for place, key in enumerate(keys(each)) if key in before]:
            looseness, key = matches[0]
            for change in changes_between(situation(before[key], looseness), situation(each, looseness)):
                found.setdefault((each.machine, change.text), []).append(each)
    for (machine, text), own in found.items():
        settings, workloads = (
            ""
            if {getattr(each, kind) for each in own} == {getattr(each, kind) for each in later}
            else list_briefly(getattr(each, kind) for each in own)
            for kind in ("setting", "workload")
        )
        under = f"under {settings}" if settings else ""
        yield row(", ".join(filter(None, [machine, workloads, under])), text)
