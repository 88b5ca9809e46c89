"""Gives the postures of the snapshots that trials were measured in."""

from collections.abc import Collection

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from mitigauge.insight.inventory.postures import Posture, posture_of, postures_of
from mitigauge.store.machines.profiles import derive_profiles
from mitigauge.store.models.machines import Snapshot


def postures_of_snapshots(db: Session, snapshot_ids: Collection[int]) -> dict[int, Posture]:
    known = select(Snapshot.id, Snapshot.profile_id).where(Snapshot.id == func.any(list(snapshot_ids)))
    profile_ids = {snapshot_id: profile_id for snapshot_id, profile_id in db.execute(known) if profile_id}
    stored = postures_of(db, set(profile_ids.values()))
    derived = derive_profiles(db, [each for each in snapshot_ids if each not in profile_ids])
    return {each: stored[key] for each, key in profile_ids.items()} | {
        each: posture_of(profile) for each, profile in derived.items()
    }
