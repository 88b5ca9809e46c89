"""Reads history's points as marks, under the names that aliases declare. It never reads a sample."""

import uuid
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, cached_property, partial
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar, cast

from sqlalchemy import ColumnElement, FromClause, Select, func, select, true, tuple_
from sqlalchemy.orm import Session

from mitigauge.base.grouping import groups_of
from mitigauge.insight.answers.addresses import address, comparison_address
from mitigauge.insight.answers.classes import class_of
from mitigauge.insight.answers.marks import Mark, dearest, leading, ratio_mark
from mitigauge.insight.answers.model import Finding, RunCaveat
from mitigauge.insight.fleet.processors import Processor, processor_of
from mitigauge.stats.trial_methods import UsedMethod
from mitigauge.store.history.holdings import newest_point
from mitigauge.store.machines.aliases import load_aliases
from mitigauge.store.models.history import Point, StoredHolding, Track, TrackedRun
from mitigauge.store.models.machines import Machine, Snapshot
from mitigauge.store.models.runs import Run
from mitigauge.store.results.classes import declared_classes
from mitigauge.store.visibility import machine_is_shown

IS_COST, IS_LEVEL = Track.against.is_not(None), Track.against.is_(None)
# The facts that tell a machine's group. Thousands of machines have the same.
_KIND = ("cpu_vendor", "cpu_name", "cpu_model", "cpu_flags", "guest")
Remembered = TypeVar("Remembered")


class Member(NamedTuple):
    """One machine as it is stored. Aliases may declare several of them to be one machine."""

    id: int
    name: str
    shown_as: str
    host_id: int | None


class Kind(NamedTuple):
    processor: Processor
    is_guest: bool


class Holding(NamedTuple):
    """Says that a machine has results of a workload."""

    machine: str
    workload: str
    workload_class: str
    has_cost: bool
    is_example: bool
    newest: datetime


@dataclass(frozen=True)
class Source:
    """Says which run a figure comes from, and which of that run's machines."""

    run_id: uuid.UUID
    machine: str


@dataclass(frozen=True)
class Discretion:
    """What a share link keeps from its reader. By default that is nothing."""

    pseudonyms: Mapping[str, str] = field(default_factory=dict)
    # Whether caveats may quote agents and tools.
    quotes: bool = True
    # Hides names in a text that a person or a tool wrote, before it becomes part of one of our sentences.
    retold: Callable[[str], str] = str


NOTHING_HIDDEN = Discretion()


class Fleet:
    def __init__(self, db: Session, discretion: Discretion = NOTHING_HIDDEN) -> None:
        self._quotes, self.retold = discretion.quotes, discretion.retold
        self.is_for_a_share_link = discretion is not NOTHING_HIDDEN
        self.db, self.aliases, self.pseudonyms = db, load_aliases(db), discretion.pseudonyms
        for name, shown_as in [(name, self.aliases.name("machine", name)) for name in self.pseudonyms]:
            self.aliases.declared["machine", name] = self.pseudonyms.get(shown_as, "another machine")
        self._classes = {self.aliases.name("workload", name): each for name, each in declared_classes(db).items()}
        self._kinds: dict[int, Kind] = {}
        self._remembered: dict[Hashable, object] = {}

    @cached_property
    def members(self) -> dict[int, Member]:
        shown = select(Machine.id, Machine.name, Machine.host_id).where(machine_is_shown()).order_by(Machine.name)
        rows = self.db.connection().execute(shown).all()
        return {key: Member(key, name, self.aliases.name("machine", name), host) for key, name, host in rows}

    @cached_property
    def machines(self) -> dict[str, list[Member]]:
        return {group[0].shown_as: group for group in groups_of(self.members.values(), lambda each: each.shown_as)}

    def once(self, key: Hashable, make: Callable[[], Remembered]) -> Remembered:
        """Makes something only once for this key, so that several views of one fleet share it. Do not change it."""
        if key not in self._remembered:
            self._remembered[key] = make()
        return cast(Remembered, self._remembered[key])

    def published(self, machine: str) -> str:
        """Gives the name under which the reader may see a machine that a run names."""
        return self.pseudonyms.get(machine, machine)

    def published_marks(self, findings: Iterable[Finding], run: Run, skip_first: int | None = None) -> list[Mark]:
        marks = [ratio_mark(each, run.id, skip_first) for each in findings]
        return [replace(each, machine=self.published(each.machine)) for each in marks] if self.pseudonyms else marks

    def published_caveats(self, caveats: Iterable[RunCaveat]) -> list[RunCaveat]:
        return [replace(self.quotable(each), machine=each.machine and self.published(each.machine)) for each in caveats]

    def quotable(self, caveat: RunCaveat) -> RunCaveat:
        """Drops the agent's or tool's words from a caveat, if the reader may not see them."""
        return replace(caveat, reason=self.retold(caveat.reason) if self._quotes else "")

    def undirected_runs(self, *only: ColumnElement[bool]) -> list[tuple[uuid.UUID, str]]:
        """Lists the id and name of each run in which the protected side of a difference is unknown, newest first."""
        undirected = TrackedRun.caveats.contains([{"code": "direction_unknown"}])
        runs = select(Run.id, Run.name).join(TrackedRun).where(undirected, *only).order_by(Run.created_at.desc())
        return [(run_id, name) for run_id, name in self.db.execute(runs)]

    def of(self, machine: str, workload: str | None = None) -> list[ColumnElement[bool]]:
        """Gives the conditions that select one machine's tracks, or those of one of its workloads."""
        own = Track.machine_id.in_([each.id for each in self.machines.get(machine, [])])
        return [own, *([Track.workload.in_(self.aliases.stored_names("workload", workload))] if workload else [])]

    def holdings(self, workload_class: str | None = None) -> list[Holding]:
        """Lists which machine has results of which workload, of one class or of all.

        The team's own come before the examples, then those with a cost, then the newest.
        """
        only = [self.holds_class(workload_class)] if workload_class else []
        return self.once(("holdings", workload_class), lambda: self._holdings(only))

    def holds_class(self, workload_class: str) -> ColumnElement[bool]:
        """Gives the condition that selects the stored holdings of one class of workloads."""
        columns = (StoredHolding.workload, StoredHolding.has_query)
        held = self.db.execute(select(*columns).distinct())
        return tuple_(*columns).in_([tuple(each) for each in held if self._shown(*each)[1] == workload_class])

    def _shown(self, stored_workload: str, has_query: bool) -> tuple[str, str]:
        """Gives the name that a workload is shown by, and its class."""
        workload = self.aliases.name("workload", stored_workload)
        return workload, class_of(workload, {"query": ""} if has_query else {}, self._classes.get(workload))

    def _holdings(self, only: Sequence[ColumnElement[bool]]) -> list[Holding]:
        stored, shown = StoredHolding.__table__.c, cache(self._shown)
        rows = self.db.connection().execute(
            select(
                stored.machine_id, stored.workload, stored.has_query, stored.has_cost, stored.is_example, stored.newest
            )
            .where(*only)
            .order_by(stored.tracks.desc(), stored.workload, stored.machine_id)
            .execution_options(binary=True)
        )
        holdings = [
            Holding(self.members[machine_id].shown_as, *shown(workload, has_query), *rest)
            for machine_id, workload, has_query, *rest in rows.all()
            if machine_id in self.members
        ]
        return sorted(holdings, key=lambda each: (each.is_example, not each.has_cost, -each.newest.toordinal()))

    def newest(self, *only: ColumnElement[bool], primary: bool = False, with_baseline: bool = False) -> list[Any]:
        """Loads each track's newest point, and sorts them from the oldest."""
        of_compared_runs = Point.run_id.in_(select(Run.id).where(Run.baseline.is_not(None)).correlate(None))
        point = newest_point(of_compared_runs) if with_baseline else newest_point()
        query = _tracks_with(point).join(point, true()).join(Run, Run.id == point.c.run_id)
        wanted = [point.c.is_primary] if primary else []
        return self._rows(
            query.where(*only, *wanted).order_by(point.c.is_dated, point.c.measured_at, Run.created_at, Track.id)
        )

    def all_points(self, *only: ColumnElement[bool]) -> list[Any]:
        point = select(Point).subquery()
        query = _tracks_with(point).join(point, point.c.track_id == Track.id).join(Run, Run.id == point.c.run_id)
        return self._rows(query.where(*only).order_by(point.c.measured_at, point.c.run_id, Track.id))

    def mark(self, point: Any) -> Mark:
        member = self.members[point.machine_id]
        if point.against is None:
            link = partial(address, f"/runs/{point.run_id}", machine=member.name)
        else:
            setting = point.against if point.setting == point.baseline else point.setting
            case = (member.name, point.workload, point.params, point.metric)
            link = partial(comparison_address, point.run_id, *case, setting, point.baseline, None, point.occasion)
        return Mark(
            machine=member.shown_as,
            workload=self.aliases.name("workload", point.workload),
            params=dict(sorted(point.params.items())),
            metric=point.metric,
            unit=point.unit,
            better=point.better,
            primary=point.is_primary,
            setting=self.aliases.name("setting", point.setting),
            against=point.against and self.aliases.name("setting", point.against),
            value=point.value,
            low=point.low,
            high=point.high,
            outcome=point.outcome,
            widening=point.widening,
            caveats=tuple(point.caveats) if point.is_dated else (*point.caveats, "undated"),
            by_round={int(number): ratio for number, ratio in (point.by_round or {}).items()},
            breadth=tuple(point.breadth or ()),
            method=UsedMethod.of_point(point.method),
            measured_at=point.measured_at,
            run_id=point.run_id,
            link=link,
        )

    def sources(self, marks: Sequence[Mark], answered: Sequence[Mark] = ()) -> dict[str, Any]:
        """Gives the `machines`, `run_ids` and `dearest` of a view that shows these marks.

        `answered` holds the marks that its answer is about, if those are not all.
        """
        return {**self.origins(marks), "dearest": self.dearest_source(answered or marks)}

    def origins(self, marks: Sequence[Mark]) -> dict[str, Any]:
        """Gives the `machines` and `run_ids` of a view that shows these marks."""
        shown = dict.fromkeys(each.machine for each in marks)
        joined: dict[str, list[str]] = {}
        for (kind, stored), same in self.aliases.declared.items():
            if kind == "machine":
                joined.setdefault(same, []).append(stored)
        return {
            "machines": [name for each in shown for name in (each, *joined.get(each, ()))],
            "run_ids": list(dict.fromkeys(each.run_id for each in marks if each.run_id)),
        }

    def dearest_source(self, marks: Sequence[Mark]) -> Source | None:
        ratios = [each for each in leading(marks) if each.against and not each.is_noise]
        if not ratios or not (mark := dearest(ratios)).run_id:
            return None
        names = [mark.machine, *self.aliases.stored_names("machine", mark.machine)]
        of_run = self.db.scalars(select(Run.machines).filter_by(id=mark.run_id)).first() or []
        return next((Source(mark.run_id, name) for name in names if name in of_run), None)

    def class_of(self, mark: Mark) -> str:
        return class_of(mark.workload, mark.params, self._classes.get(mark.workload))

    def is_guest(self, machine: str) -> bool:
        return any(each.host_id or self._kind_of(each).is_guest for each in self.machines[machine])

    def marked_if_guest(self, machine: str, label: str) -> str:
        return f"{label} (guest)" if self.is_guest(machine) else label

    def processor(self, machine: str) -> Processor:
        return self._kind_of(self.machines[machine][0]).processor

    def _kind_of(self, member: Member) -> Kind:
        """Loads a machine's kind. A view is about one machine or about all, so asking for a second loads them all."""
        if member.id not in self._kinds:
            only = [] if self._kinds else [Machine.id == member.id]
            self._kinds |= dict.fromkeys([member.id] if only else self.members, Kind(processor_of({}), False))
            facts = [Snapshot.facts[name].label(name) for name in _KIND]
            alike = select(func.array_agg(Machine.id), *facts).join(Machine.snapshot).where(*only).group_by(*facts)
            for keys, *values in self.db.execute(alike):
                known = dict(zip(_KIND, values, strict=True))
                self._kinds |= dict.fromkeys(keys, Kind(processor_of(known), bool(known["guest"])))
        return self._kinds[member.id]

    def _rows(self, query: Select[*tuple[Any, ...]]) -> list[Any]:
        result = self.db.connection().execute(query.execution_options(binary=True))
        # These are several times quicker to read than SQLAlchemy's rows.
        names = list(result.keys())
        points = (SimpleNamespace(**dict(zip(names, row, strict=True))) for row in result.all())
        # A machine that was added since this fleet was read waits for the next request.
        return [each for each in points if each.machine_id in self.members]


def _tracks_with(point: FromClause) -> Select[*tuple[Any, ...]]:
    of_track = (each for each in Track.__table__.c if each.name != "id")
    return select(*of_track, *point.c, Run.baseline).select_from(Track)
