"""Recognises a user across a restore."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.store.models.accounts import User

# A name and a time of creation. A name alone would not do, since another instance has an admin of its own.
UserKey = tuple[str, datetime]
Users = dict[UserKey, User]


def users_by_key(db: Session) -> Users:
    return {(user.name, user.created_at): user for user in db.scalars(select(User))}
