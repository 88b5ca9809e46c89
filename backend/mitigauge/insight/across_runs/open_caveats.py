"""Finds the caveats of runs that still bear on a view which mixes runs."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import Uuid, any_, func, literal, or_, select
from sqlalchemy.dialects.postgresql import ARRAY

from mitigauge.base.grouping import groups_of
from mitigauge.insight.across_runs.current import RETIRED_AFTER
from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.insight.answers.caveats import concerning, is_a_loss
from mitigauge.insight.answers.marks import Mark
from mitigauge.insight.answers.model import RunCaveat
from mitigauge.store.models.history import TrackedRun
from mitigauge.store.models.runs import Run

# A machine and a run.
Source = tuple[str, uuid.UUID | None]
_TIME = func.coalesce(TrackedRun.measured_at, Run.created_at)


def open_caveats(
    fleet: Fleet, marks: Sequence[Mark], workloads: Sequence[str] = (), everywhere: bool = False
) -> list[RunCaveat]:
    """Lists the runs' caveats that bear on these marks.

    `workloads` narrows them to those workloads, and `everywhere` adds the machines that have no mark.
    """
    found = (each for own in open_caveats_by_source(fleet, marks, workloads, everywhere).values() for each in own)
    return concerning(dict.fromkeys(found), workloads=workloads)


def open_caveats_by_source(
    fleet: Fleet, marks: Sequence[Mark], workloads: Sequence[str] = (), everywhere: bool = False
) -> dict[Source, list[RunCaveat]]:
    """Maps each machine and run behind these marks to its caveats, with the gaps of newer runs that gave no figure.

    A gap is reported until a newer run measures that workload. It also lapses once it is older than `RETIRED_AFTER`,
    unless a still older figure is shown in its place.
    """
    found: dict[Source, list[RunCaveat]] = {each.source: [] for each in marks}
    times = [each.measured_at for each in marks if each.measured_at]
    if not times:
        return found
    shown = {
        (own[0].machine, own[0].workload): own for own in groups_of(marks, lambda each: (each.machine, each.workload))
    }
    sources = {key: {each.source for each in own} for key, own in shown.items()}
    machines = {machine for machine, _ in shown}
    recently = max(times) - RETIRED_AFTER
    # Whoever cancels a run knows what it lacks.
    is_gap = TrackedRun.complete.is_(False) & Run.cancelled_at.is_(None) & (min(recently, *times) <= _TIME)
    is_source = Run.id == any_(literal(list({run_id for _, run_id in found}), ARRAY(Uuid)))
    runs = fleet.db.execute(
        select(Run.id, Run.machines, Run.workloads, TrackedRun.caveats, _TIME.label("time"))
        .join(TrackedRun)
        .where(TrackedRun.caveats != [], or_(is_source, is_gap))
        .order_by(_TIME.desc(), Run.id)
    ).all()
    own_sources = set(found)
    newest = _newest_results(fleet, shown) if runs else {}

    def is_superseded(run: Any, machine: str, workload: str) -> bool:
        return bool(newest.get((machine, workload), run.time) > run.time)

    def sources_lacking(run: Any, machine: str, caveat: RunCaveat) -> Iterator[Source]:
        """Finds the figures that are shown in place of what this run failed to measure."""
        for name in [caveat.workload] if caveat.workload else _workloads_of(fleet, run):
            is_wanted = not workloads or name in workloads
            is_current = (machine, name) in shown or recently <= run.time
            if is_wanted and is_current and not is_superseded(run, machine, name):
                yield from sources.get((machine, name), [(machine, run.id)])

    for run in runs:
        for machine, caveat in _caveats_in(fleet, run):
            workload = caveat.workload or ""
            if (machine, run.id) in sources.get((machine, workload), own_sources):
                is_elsewhere = workloads and workload and workload not in workloads
                if not (is_elsewhere and is_superseded(run, machine, workload)):
                    found[machine, run.id].append(caveat)
            elif (everywhere or machine in machines) and is_a_loss(caveat) and _is_one_machine(fleet, machine):
                for source in sources_lacking(run, machine, caveat):
                    found.setdefault(source, []).append(caveat)
    return found


def _newest_results(fleet: Fleet, shown: dict[tuple[str, str], list[Mark]]) -> dict[tuple[str, str], datetime]:
    """Gives, for each machine and workload, the time of the newest figure shown, or else of its newest result."""

    def of_holdings() -> dict[tuple[str, str], datetime]:
        return {each[:2]: each.newest for each in sorted(fleet.holdings(), key=lambda each: each.newest)}

    times = ((key, [each.measured_at for each in own if each.measured_at]) for key, own in shown.items())
    return fleet.once("newest results", of_holdings) | {key: max(own) for key, own in times if own}


def _caveats_in(fleet: Fleet, run: Any) -> Iterator[tuple[str, RunCaveat]]:
    """Gives each caveat once for each machine that it holds for, under the declared names."""
    for each in (RunCaveat(**fields) for fields in run.caveats):
        machine = each.machine and fleet.aliases.name("machine", each.machine)
        workload = each.workload and fleet.aliases.name("workload", each.workload)
        renamed = replace(fleet.quotable(each), machine=machine, workload=workload)
        names = [machine] if machine else (fleet.aliases.name("machine", name) for name in run.machines)
        yield from ((name, renamed) for name in dict.fromkeys(names))


def _workloads_of(fleet: Fleet, run: Any) -> list[str]:
    return [fleet.aliases.name("workload", name) for name in run.workloads]


def _is_one_machine(fleet: Fleet, machine: str) -> bool:
    """Says whether a name stands for a single machine.

    The instances of a declared machine may each run one setting, which is no gap.
    """
    return len(fleet.machines.get(machine, ())) == 1
