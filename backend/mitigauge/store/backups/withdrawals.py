"""Keeps a restore from giving back the tokens, links, roles and old passwords that were taken away since the backup.

Withdrawals that this backup does not know of are kept too, in case a newer backup is restored next. A removed
user's password hash is not kept, since it would be in every later backup.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import CompoundSelect, any_, select, union_all, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge.store.accounts.roles import ROLES
from mitigauge.store.backups.users import Users
from mitigauge.store.database import now
from mitigauge.store.models.accounts import FormerUser, Revocation, Token, User
from mitigauge.store.models.sharing import Share

_USER_COLUMNS = FormerUser.__table__.columns.keys()


@dataclass(frozen=True)
class Withdrawals:
    revocations: Sequence[dict[str, Any]]
    users: Sequence[FormerUser]


def read_withdrawals(db: Session) -> Withdrawals:
    # A link of an earlier release may outlast its API token's expiry, so that token's revocation still matters.
    expired = (Token.kind != "api") & Token.expires_at.is_not(None) & (Token.expires_at < now())
    revoked: CompoundSelect[Any] = union_all(
        select(Revocation.digest, Revocation.at),
        select(Token.digest, Token.revoked_at).where(Token.revoked_at.is_not(None), ~expired),
        select(Share.digest, Token.revoked_at).where(Token.id == any_(Share.token_ids), Token.revoked_at.is_not(None)),
    )
    users = union_all(*(select(*(getattr(kind, name) for name in _USER_COLUMNS)) for kind in (User, FormerUser)))
    return Withdrawals(
        [row._asdict() for row in db.execute(revoked)],
        [FormerUser(**row._asdict()) for row in db.execute(users)],
    )


def apply_withdrawals(db: Session, withdrawals: Withdrawals, replaced: Users, restored: Users) -> None:
    """Takes the same things away again. `replaced` are the users before the restore, `restored` those after it."""
    if withdrawals.revocations:
        db.execute(insert(Revocation).on_conflict_do_nothing(), withdrawals.revocations)
    for kind in (Token, Share):
        revoked = update(kind).where(kind.digest == Revocation.digest, kind.revoked_at.is_(None))
        db.execute(revoked.values(revoked_at=Revocation.at))
    for before in withdrawals.users:
        key = (before.name, before.created_at)
        if key in restored:
            _limit(restored[key], before, replaced[key].password_hash if key in replaced else None)
        else:
            db.merge(before)


def _limit(user: User, before: FormerUser, password_hash: str | None) -> None:
    """Gives the user the lesser rights and the newer password of the two, or none if that was not kept."""
    user.role = min(user.role, before.role, key=ROLES.index)
    user.disabled_at = user.disabled_at or before.disabled_at
    user.rights_regained_at = max(filter(None, (user.rights_regained_at, before.rights_regained_at)), default=None)
    if before.password_set_at and (user.password_set_at is None or user.password_set_at < before.password_set_at):
        user.password_hash, user.password_set_at = password_hash, before.password_set_at
