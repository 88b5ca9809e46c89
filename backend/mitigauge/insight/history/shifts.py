"""Keeps each machine's lasting shifts in step with its points. Names that were declared the same share a history."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import delete, func, select, tuple_, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge.base.grouping import groups_of
from mitigauge.insight.history.methods import comparable_parts
from mitigauge.insight.history.shift_alerts import alert_of_new_shifts, clear_cost_shifts
from mitigauge.insight.history.situations import States, changes_along, datable, load_states, one_per_run
from mitigauge.insight.states.changes import Change
from mitigauge.stats.summaries.shifts import find_shifts
from mitigauge.store.history.holdings import renew_holdings
from mitigauge.store.machines.aliases import Aliases, load_aliases
from mitigauge.store.models.history import Point, StoredShift, Track, TrackedRun
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.runs import Run
from mitigauge_core.formats.units import normalise

_KEY = ("track_id", "measured_at", "run_id")
# The first of the two keys of an advisory lock; the second is the machine.
_LOCKS = 1
# A case, its setting, what that is against, and for a level its kind of unit and its better direction.
Identity = tuple[tuple[str, ...], str, str | None, tuple[str, ...]]


def search_due_machines(db: Session) -> bool:
    """Searches the machines of one run that awaits it for shifts, and returns whether there was such a run.

    The search also serves every other waiting run on those machines.
    """
    due = select(Run.id, Run.machines).join(TrackedRun).where(TrackedRun.shifts_due)
    # At random, so that a search that fails holds up no other.
    first = db.execute(due.order_by(func.random()).limit(1)).first()
    if first is None:
        return False
    aliases = load_aliases(db)
    names = [name for each in first.machines for name in aliases.stored_names("machine", aliases.name("machine", each))]
    # One search of a machine at a time, and none while an import of it is undone.
    named = select(Machine.id, Machine.name).where(Machine.name.in_(names)).order_by(Machine.name)
    machines = db.execute(named.with_for_update(read=True, key_share=True)).all()
    for machine in machines:
        db.execute(select(func.pg_advisory_xact_lock(_LOCKS, machine.id % 2**31)))
    covered = due.where(Run.machines.contained_by(names)).with_only_columns(Run.id)
    # In key order, as `reconsider_shifts` locks them, or the two could deadlock.
    covered = covered.order_by(Run.id).with_for_update(of=TrackedRun, key_share=True)
    claim = update(TrackedRun).where(TrackedRun.run_id.in_(covered)).values(shifts_due=False)
    if db.scalars(claim.returning(TrackedRun.run_id)).all():
        aliases = load_aliases(db)  # a declaration may have come, and made these due, while this waited
        for instances in groups_of(machines, lambda each: aliases.name("machine", each.name)):
            _search(db, [each.id for each in instances], aliases)
        renew_holdings(db, [each.id for each in machines])
    return True


def _search(db: Session, machine_ids: Sequence[int], aliases: Aliases) -> None:
    """Replaces the stored shifts of one machine, or of all instances that share its name, and alerts of new ones."""
    own = Track.machine_id.in_(machine_ids)
    points = db.execute(
        select(Point.track_id, Point.measured_at, Point.run_id, Point.value, Point.state_id, Point.circumstances)
        .add_columns(Point.is_dated, Point.occasion, Point.method, Point.caveats, Track.unit)
        .join(Track)
        .where(own, Point.is_primary)
        .order_by(Point.measured_at, Point.run_id, Point.track_id)
    ).all()
    identities = {track.id: _identity(track, aliases) for track in db.scalars(select(Track).where(own))}
    histories = [
        (identities[group[0].track_id], one_per_run(part))
        for group in groups_of(points, lambda each: identities[each.track_id])
        for part in comparable_parts(datable(group))
    ]
    shifts = list(_shifts_of(histories, load_states(db, (each.state_id for each in points))))
    standing = tuple_(*(getattr(StoredShift, name) for name in _KEY)).in_(
        [tuple(shift[name] for name in _KEY) for shift in shifts]
    )
    known = clear_cost_shifts(db, own)
    db.execute(delete(StoredShift).where(StoredShift.track_id.in_(select(Track.id).where(own)), ~standing))
    if shifts:
        adding = insert(StoredShift)
        figures = {name: adding.excluded[name] for name in shifts[0] if name not in _KEY}
        db.execute(adding.on_conflict_do_update(index_elements=_KEY, set_=figures), shifts)
        alert_of_new_shifts(db, known, clear_cost_shifts(db, own))


def _identity(track: Track, aliases: Aliases) -> Identity:
    """Returns the key of a track's history. It outlasts a change of unit: a cost has none, and a level converts."""
    case = (aliases.name("workload", track.workload), repr(track.params), track.metric)
    scale = () if track.against else (normalise(track.unit)[0], track.better)
    against = aliases.name("setting", track.against) if track.against else track.against
    return case, aliases.name("setting", track.setting), against, scale


def _shifts_of(histories: Sequence[tuple[Identity, Sequence[Any]]], states: States) -> Iterator[dict[str, Any]]:
    """Yields a row for each shift in the histories, with what was seen to change at its start."""
    changes = [changes_along(points, states) for _, points in histories]
    of_levels: dict[tuple[object, ...], list[Change]] = {
        (case, setting, points[index].run_id, points[index].occasion): own
        for ((case, setting, against, _), points), along in zip(histories, changes, strict=True)
        for index, own in along.items()
        if against is None
    }
    for ((case, _, against, _), points), along in zip(histories, changes, strict=True):
        causes = {index: [each.text for each in own] for index, own in along.items()}
        # A cost also moves when its less protected side does.
        if against:
            for index, point in enumerate(points):
                of_other = of_levels.get((case, against, point.run_id, point.occasion), [])
                if added := _not_among(of_other, causes.get(index, []), against):
                    causes[index] = [*causes.get(index, []), *added]
        sizes = [1.0 if against else normalise(each.unit)[1] for each in points]
        for shift in find_shifts([each.value * size for each, size in zip(points, sizes, strict=True)], causes):
            yield {
                **{name: getattr(points[shift.index], name) for name in _KEY},
                "earlier_run_id": points[shift.index - 1].run_id,
                "before": shift.before / sizes[shift.index],
                "after": shift.after / sizes[shift.index],
                "is_clear": shift.is_clear,
                "causes": causes.get(shift.index, []),
            }


def _not_among(changes: Sequence[Change], known: Sequence[str], setting: str) -> list[str]:
    return [f"{each.text} under {setting}" for each in changes if each.text not in known]
