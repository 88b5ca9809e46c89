"""Finds runs by what they measured, where, when and for whom."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from typing import get_args
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, Text, Time, case, cast, func, select
from sqlalchemy.orm import Session

from mitigauge.base.reader_time import BARE_TIMES
from mitigauge.base.time_zones import zone_named
from mitigauge.insight.fleet.processors import short_name
from mitigauge.insight.history.schemas import ListedRun, RunFacets, RunSearch
from mitigauge.store.machines.aliases import load_aliases
from mitigauge.store.models.accounts import User
from mitigauge.store.models.history import TrackedRun
from mitigauge.store.models.machines import AliasKind, Snapshot, StoredState
from mitigauge.store.models.runs import Run, Trial, TrialState
from mitigauge.store.runs.schemas import RunSummary
from mitigauge.store.text_search import folded, holds, words_of
from mitigauge.store.visibility import NOT_DELETED, snapshot_is_shown, state_is_shown

MEASURED_AT = func.coalesce(TrackedRun.measured_at, Run.created_at)
_CPU, _KERNEL = Snapshot.facts["cpu_name"].as_string(), StoredState.observed["kernel"].as_string()
_LISTS = {"machine": Run.machines, "setting": Run.settings, "workload": Run.workloads, "tag": Run.tags}


def find_runs(db: Session, search: RunSearch) -> list[ListedRun]:
    rows = db.execute(
        select(Run, User.name, MEASURED_AT, TrackedRun.complete)
        .outerjoin(User)
        .outerjoin(TrackedRun)
        .where(NOT_DELETED, *_conditions(db, search))
        .order_by(Run.created_at.desc(), Run.id)
        .limit(search.limit)
        .offset(search.offset)
    )
    return [
        ListedRun(**dict(RunSummary.model_validate(run)), author=author, measured_at=measured_at, complete=complete)
        for run, author, measured_at, complete in rows
    ]


def facets(db: Session, with_machines: bool) -> RunFacets:
    return RunFacets(
        **{
            name: sorted(db.scalars(select(func.unnest(each)).where(NOT_DELETED).distinct()))
            if with_machines or name != "machine"
            else []
            for name, each in _LISTS.items()
        },
        cpu=sorted(set(map(short_name, _cpu_names(db)))),
        kernel=sorted(filter(None, db.scalars(select(_KERNEL).where(state_is_shown()).distinct()))),
        author=sorted(db.scalars(select(User.name).where(User.id.in_(select(Run.created_by).where(NOT_DELETED))))),
    )


def _cpu_names(db: Session) -> list[str]:
    return list(filter(None, db.scalars(select(_CPU).where(snapshot_is_shown()).distinct())))


def _conditions(db: Session, search: RunSearch) -> Iterator[ColumnElement[bool]]:
    if search.id_prefix:
        yield cast(Run.id, Text).startswith(search.id_prefix.lower(), autoescape=True)
    if words := words_of(search.q):
        yield from _mentions(words, _cpu_names(db))
    aliases = load_aliases(db)
    for kind in get_args(AliasKind):
        if name := getattr(search, kind):
            yield _LISTS[kind].overlap(aliases.stored_names(kind, name))
    if search.tag:
        yield Run.tags.contains([search.tag])
    if search.cpu:
        yield _ran_on([name for name in _cpu_names(db) if short_name(name) == short_name(search.cpu)])
    if search.kernel:
        yield Run.id.in_(select(Trial.run_id).join(TrialState).join(StoredState).where(_KERNEL.in_([search.kernel])))
    if search.author:
        yield User.name == search.author
    zone = zone_named(search.time_zone)
    if search.since:
        yield _bound(search.since, time.min, zone) <= MEASURED_AT
    if search.until:
        yield _bound(search.until, time.max, zone) >= MEASURED_AT
    if search.live is not None:
        yield Run.finished_at.is_(None) if search.live else Run.finished_at.is_not(None)


def _mentions(words: list[str], cpu_names: list[str]) -> Iterator[ColumnElement[bool]]:
    text = func.concat_ws(
        " ", Run.name, Run.notes, Run.credit, *(func.array_to_string(each, " ") for each in _LISTS.values())
    )
    for word in words:
        cpus = [name for name in cpu_names if word in folded(name)]
        yield holds(text, word) | _ran_on(cpus) if cpus else holds(text, word)


def _ran_on(cpu_names: list[str]) -> ColumnElement[bool]:
    return Run.id.in_(select(Trial.run_id).join(Snapshot).where(_CPU.in_(cpu_names)))


def _bound(day: date, clock: time, zone: ZoneInfo) -> ColumnElement[datetime]:
    """Returns that time of the day in the zone. A date that was given without a time stays on its day."""
    is_bare_date = func.timezone("UTC", MEASURED_AT).cast(Time).in_(BARE_TIMES)
    return case((is_bare_date, datetime.combine(day, clock, UTC)), else_=datetime.combine(day, clock, zone))
