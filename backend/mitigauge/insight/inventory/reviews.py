"""Notices that machines have begun to violate their use, whatever the cause, and raises one alert for all of them."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session, aliased

from mitigauge import __version__
from mitigauge.base.digests import content_id
from mitigauge.control.coverage.uses import label_uses
from mitigauge.insight.inventory.groups import measured_snapshots
from mitigauge.insight.inventory.members import Member, members_where
from mitigauge.insight.inventory.words import violations_in_words
from mitigauge.store.alerts.outbox import raise_alert
from mitigauge.store.machines.profiles import derive_profiles, resting_snapshot_id, store_profiles
from mitigauge.store.models.machines import Machine, Review, Snapshot

_PROFILES_PER_TICK = 5000
_LOCK = content_id("inventory review").int >> 65


def fill_in_profiles(db: Session) -> None:
    """Gives profiles to those snapshots that the inventory reads, and that an import or an earlier release stored."""
    needed = select(resting_snapshot_id()).select_from(Machine).union_all(measured_snapshots())
    lacking = select(Snapshot.id).where(Snapshot.profile_id.is_(None), Snapshot.id.in_(needed))
    ids = db.scalars(lacking.limit(_PROFILES_PER_TICK).with_for_update(skip_locked=True, key_share=True)).all()
    if profiles := derive_profiles(db, ids):
        store_profiles(db, list(profiles.values()))
        db.execute(update(Snapshot), [{"id": key, "profile_id": each.id} for key, each in profiles.items()])


def review_changed_machines(db: Session) -> None:
    """Judges each machine whose state, use, labels or host have changed since its last review."""
    if not db.scalar(select(func.pg_try_advisory_xact_lock(_LOCK))):
        return
    basis = _basis(db)
    changed = select(Machine.id, basis.label("basis"), Review.violations).outerjoin(Review)
    changed = changed.where(Review.basis.is_distinct_from(basis))
    # A machine that is being removed is passed over, and none of these can be removed meanwhile.
    locked = changed.with_for_update(of=Machine, read=True, key_share=True, skip_locked=True)
    due = {row.id: row for row in db.execute(locked)}
    if not due:
        return
    members = {each.id: each for each in members_where(db, Machine.id == func.any(list(due)))}
    found = {key: members[key].violation_names if key in members else [] for key in due}
    adding = insert(Review)
    renewed = {"basis": adding.excluded.basis, "violations": adding.excluded.violations}
    db.execute(
        adding.on_conflict_do_update(index_elements=[Review.machine_id], set_=renewed),
        [{"machine_id": key, "basis": row.basis, "violations": found[key]} for key, row in due.items()],
    )
    if worse := [each for key, each in members.items() if set(found[key]) - set(due[key].violations or ())]:
        _raise_alert(db, worse)


def _basis(db: Session) -> ColumnElement[str]:
    """Digests all that a machine's violations depend on. A new release may know of new vulnerabilities."""
    host = aliased(Machine)
    host_state = select(host.resting_state_id).where(host.id == Machine.host_id).scalar_subquery()
    own = (Machine.resting_state_id, Machine.snapshot_id, Machine.use, Machine.labels)
    return func.md5(func.concat_ws(" ", content_id(__version__, label_uses(db)).hex, *own, host_state))


def _raise_alert(db: Session, members: Sequence[Member]) -> None:
    lines = (f"{each.name}, whose use is {each.use}, is open to {violations_in_words(each)}." for each in members)
    if len(members) == 1:
        raise_alert(db, "use-violated", f"Use violated: {members[0].name}", lines, f"/machines/{members[0].id}")
    else:
        raise_alert(db, "use-violated", f"Use violated: {len(members):,} machines", lines, "/machines?show=violates")
