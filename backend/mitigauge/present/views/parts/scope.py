"""Chooses what the views of one machine's workload show: one run's ratios, or the newest costs of all runs."""

import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import func, select

from mitigauge.base.reader_time import local_time
from mitigauge.base.spelling import count, list_briefly
from mitigauge.insight.across_runs.current import current_costs, current_levels
from mitigauge.insight.across_runs.fleet import Fleet, Holding
from mitigauge.insight.across_runs.open_caveats import open_caveats
from mitigauge.insight.analyses.service import analysis_of
from mitigauge.insight.answers.addresses import address
from mitigauge.insight.answers.answer import answer_for, no_comparison
from mitigauge.insight.answers.caveats import concerning
from mitigauge.insight.answers.classes import OLAP, OLTP
from mitigauge.insight.answers.marks import Mark, level_mark
from mitigauge.insight.answers.model import Answer, RunCaveat
from mitigauge.insight.answers.titles import titles_of
from mitigauge.present.charts.style import Slots
from mitigauge.present.views.model import Entry, OptionSearch
from mitigauge.present.views.parts.choosing import ALL, Chooser
from mitigauge.present.views.parts.colours import slots_of
from mitigauge.stats.model import Options
from mitigauge.stats.summaries.levels import levels_of
from mitigauge.store.models.history import Point, Track
from mitigauge.store.models.machines import AliasKind, Machine
from mitigauge.store.models.results import Series
from mitigauge.store.models.runs import Run
from mitigauge.store.results.observations import observations_of

MACHINE_AND_WORKLOAD: tuple[AliasKind, ...] = ("machine", "workload")
_PAGES = {OLTP: "/oltp", OLAP: "/olap"}
_IF_SHARED = "shared"
_SKIPS = {
    _IF_SHARED: "set aside if both sides share it",
    "0": "counted",
    "1": "first set aside",
    "2": "first 2 set aside",
    "3": "first 3 set aside",
}
_COLD_NOTES = {
    "shared_cold_sample": "Ratios leave out a cold first sample that both sides share. Absolute values count it.",
    "cold_first_sample": "Some trials begin with a cold sample that still counts.",
}
MIXED_RUNS = (
    "Each figure is the newest of its kind, from whichever run, and shows the more protected setting against the less "
    "protected."
)


@dataclass(frozen=True)
class Scope:
    fleet: Fleet
    machine: str
    workload: str
    # None for the newest of all runs.
    run: Run | None
    ratios: list[Mark]
    run_caveats: list[RunCaveat]
    skip_first: int | None = None

    def levels(self) -> list[Mark]:
        """Gives the absolute values, each with a link to a comparison that it takes part in."""
        if self.run is None:
            levels = current_levels(self.fleet, *self.fleet.of(self.machine, self.workload))
        else:
            own = Series.machine_id == select(Machine.id).filter_by(name=self.machine).scalar_subquery()
            observations = observations_of(self.fleet.db, self.run, own, Series.workload == self.workload)
            levels = [
                replace(level_mark(each), run_id=self.run.id, machine=self.fleet.published(self.machine))
                for each in levels_of(observations, self.skip_first)
            ]
        links = {
            (each.key_in_workload, side, each.run_id): each.link
            for each in self.ratios
            for side in (each.against, each.setting)
        }
        return [
            replace(each, link=links.get((each.key_in_workload, each.setting, each.run_id), each.link))
            for each in levels
        ]

    def answer(self, ratios: Sequence[Mark], drawn: Sequence[Mark], details: Sequence[str] = ()) -> Answer:
        if not ratios:
            return no_comparison(drawn, self.run_caveats)
        # A setting that a filter hides is not missing from this page, but one that gave no figure is.
        hidden = {each.setting for each in self.ratios} - {
            side for each in ratios for side in (each.setting, each.against)
        }
        return answer_for(ratios, [each for each in self.run_caveats if each.setting not in hidden], details=details)

    def slots(self, marks: Sequence[Mark]) -> Slots:
        return slots_of(self.fleet.db, [*self.ratios, *marks], self.run.settings if self.run else ())

    def described(self, marks: Sequence[Mark]) -> dict[str, Any]:
        """Gives the subtitle, links and sources of a view of this scope."""
        shown = self.fleet.aliases.name("machine", self.machine)
        cpu = self.fleet.processor(shown).name
        subtitle = [
            self.fleet.marked_if_guest(shown, self.fleet.published(self.machine)),
            cpu if cpu != "unknown" else None,
            self.workload,
        ]
        workload = self.fleet.aliases.name("workload", self.workload)
        links = [
            Entry("History", address("/history", machine=shown, workload=workload)),
            Entry("Other CPUs", address("/cross-cpu", workload=workload)),
        ]
        if self.run:
            subtitle.append(f"measured by {self.fleet.retold(self.run.credit)}" if self.run.credit else None)
            links.insert(0, Entry("The run", address(f"/runs/{self.run.id}", machine=self.machine)))
        return {"subtitle": " · ".join(filter(None, subtitle)), "links": links, **self.fleet.sources(marks)}


def page_of(fleet: Fleet, mark: Mark) -> str:
    """Gives the address of the page that shows one machine's costs of this workload in full."""
    page = _PAGES.get(fleet.class_of(mark), "/workloads")
    return address(page, machine=mark.machine, workload=mark.workload, run=ALL)


def choose_holding(
    fleet: Fleet, chooser: Chooser, holdings: Sequence[Holding], workload_class: str | None = None
) -> tuple[str, str]:
    """Chooses a machine and one of its workloads."""
    # The pages of runs and machines link here with their own names.
    asked = chooser.asked
    shown = {kind: fleet.aliases.name(kind, asked[kind]) for kind in MACHINE_AND_WORKLOAD if kind in asked}
    chooser.asked = {**asked, **{str(kind): name for kind, name in shown.items()}}
    likeliest = next((each for each in holdings if each.workload == chooser.asked.get("workload")), holdings[0])
    machines = sorted({each.machine for each in holdings})
    resets = ["run", "baseline", "skip", "setting", "case"]
    machine = chooser.pick(
        "machine", "Machine", machines, likeliest.machine, resets, search=OptionSearch(workload_class)
    )
    own = [each.workload for each in holdings if each.machine == machine]
    resets = ["run", "baseline", "skip", "setting", "metric", "case", "along", "param."]
    return machine, chooser.pick("workload", "Workload", sorted(set(own)), own[0], resets)


def choose_scope(fleet: Fleet, chooser: Chooser, workload_class: str | None = None) -> Scope | None:
    holdings = fleet.holdings(workload_class)
    if not holdings:
        return None
    machine, workload = choose_holding(fleet, chooser, holdings, workload_class)
    alike = {each.machine for each in holdings if each.workload == workload and not each.is_example}
    if len(alike) > 1 and machine in alike and not fleet.pseudonyms:
        chooser.notices.append(
            f"This is {machine} alone, of {len(alike):,} machines that ran {workload}. See Cross-CPU for others."
        )
    parts = _runs(fleet, machine, workload)
    several = len({each.machine_id for each in parts.values()}) > 1
    labels = {key: f"{local_time(each.measured_at)} · {each.name}" for key, each in parts.items()}
    if several:
        labels = {key: f"{label} · {fleet.members[parts[key].machine_id].name}" for key, label in labels.items()}
    options = {ALL: "the newest of all runs"} | labels
    has_cost = any(each.has_cost for each in holdings if (each.machine, each.workload) == (machine, workload))
    usual = _usual_run(parts, has_cost, chooser.asked.get("baseline"))
    chosen = chooser.pick("run", "Run", options, usual, ["baseline", "setting", "skip"])
    run = None if chosen == ALL else fleet.db.get(Run, parts[chosen].run_id)
    if run is None:
        chooser.notes.append(MIXED_RUNS)
        if undirected := fleet.undirected_runs(Run.id.in_([each.run_id for each in parts.values()])):
            names = list_briefly(fleet.retold(name) for _, name in undirected)
            chooser.notices.append(f"Not counted, since nothing says which side is protected: {names}.")
        costs = current_costs(fleet, *fleet.of(machine, workload))
        return Scope(fleet, machine, workload, None, costs, open_caveats(fleet, costs, [workload]))

    machine, workload = fleet.members[parts[chosen].machine_id].name, parts[chosen].workload
    baseline = chooser.pick("baseline", "Baseline", titles_of(run.settings), run.baseline, ["setting"], folded=True)

    def scope(skip: int | None) -> Scope:
        found = analysis_of(fleet.db, run, baseline, Options(skip_first=skip))
        own = (each for each in found.comparisons if (each.machine, each.workload) == (machine, workload))
        caveats = fleet.published_caveats(concerning(found.run_caveats, machine, workloads=[workload]))
        return Scope(fleet, machine, workload, run, fleet.published_marks(own, run, skip), caveats, skip)

    by_default = scope(None)
    notes = [note for code, note in _COLD_NOTES.items() if any(code in each.caveats for each in by_default.ratios)]
    chosen = (
        chooser.pick("skip", "Cold samples", _SKIPS, folded=True) if notes or "skip" in chooser.asked else _IF_SHARED
    )
    if chosen == _IF_SHARED:
        chooser.notes += notes
        return by_default
    skip = int(chosen)
    chooser.notices.append(
        f"{count(skip, 'sample')} set aside at the start of each trial." if skip else "Every sample counts."
    )
    return scope(skip)


def _usual_run(parts: dict[str, Any], has_cost: bool, baseline: str | None) -> str:
    """Picks the run to show when the address names none.

    A baseline belongs to one run, so an address that names only a baseline means the first run that had it.
    """
    if with_baseline := [key for key, each in parts.items() if baseline in each.settings]:
        return with_baseline[-1]
    key, newest = next(iter(parts.items()), (ALL, None))
    return ALL if has_cost and (len(parts) > 1 or not newest or newest.has_occasions) else key


def _runs(fleet: Fleet, machine: str, workload: str) -> dict[str, Any]:
    """Lists the runs of this machine and workload, newest first.

    A run that holds several of the machine's instances is listed once for each.
    """
    newest = func.max(Point.measured_at).label("measured_at")
    rows = fleet.db.execute(
        select(Point.run_id, Run.name, Run.settings, Track.machine_id, Track.workload, newest)
        .add_columns(func.bool_or(Point.occasion.is_not(None)).label("has_occasions"))
        .select_from(Point)
        .join(Track)
        .join(Run)
        .where(*fleet.of(machine, workload))
        .group_by(Point.run_id, Run.name, Run.settings, Track.machine_id, Track.workload)
        .order_by(newest.desc(), Point.run_id, Track.machine_id, Track.workload)
    )
    parts: dict[str, Any] = {}
    seen: Counter[uuid.UUID] = Counter()
    for row in rows:
        parts[f"{row.run_id}.{seen[row.run_id]}".removesuffix(".0")] = row
        seen[row.run_id] += 1
    return parts
