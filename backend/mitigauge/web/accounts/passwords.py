"""Checks and sets passwords, and limits how often they can be guessed."""

import threading
import unicodedata
from datetime import timedelta
from functools import cache

from pwdlib import PasswordHash
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from mitigauge.base.errors import NotFound, TooManyRequests
from mitigauge.control.schedules.ownership import review_schedules_of
from mitigauge.store.accounts.audit import audit
from mitigauge.store.accounts.credentials import digest_of, find_token, new_secret, revoke_tokens
from mitigauge.store.database import now
from mitigauge.store.models.accounts import FailedSignIn, Token, User

_WINDOW = timedelta(minutes=15)
# The failures allowed for one name from one address, from one address, and for one name. So a stranger who guesses at
# a name locks out only their own address, unless they guess from many.
_MOST_FOR_BOTH, _MOST_FOR_ADDRESS, _MOST_FOR_NAME = 5, 30, 100
# The first of the two keys of an advisory lock; the second is the name.
_LOCKS = 3
_HASHER = PasswordHash.recommended()
# Each argon2 hash takes 64 MB.
_hashing = threading.BoundedSemaphore(2)


def check_password(db: Session, name: str, password: str, address: str) -> User | None:
    """Returns the user if the password is right, and otherwise None.

    A failure counts towards the limits only if the caller lets the transaction commit.
    """
    name_digest = digest_of(name)
    _require_attempts_left(db, name_digest, address)
    user = db.scalar(select(User).filter_by(name=name, disabled_at=None))
    stored = user.password_hash if user else None
    with _hashing:
        # An unknown name takes as long as a wrong password.
        matches = _HASHER.verify(_normalised(password), stored or _decoy_hash())
    if user and stored and matches:
        db.execute(delete(FailedSignIn).filter_by(name_digest=name_digest, address=address))
        return user
    db.add(FailedSignIn(name_digest=name_digest, address=address))
    if user:
        audit(db, user, "session.refuse", address=address)
    return None


def set_password(db: Session, user: User, password: str, keeping: Token | None = None) -> None:
    """Sets the password, and ends the user's sessions, sign-in links and invitations, except for `keeping`.

    Their API tokens stay.
    """
    with _hashing:
        user.password_hash = _HASHER.hash(_normalised(password))
    user.password_set_at = now()
    ended = Token.kind.in_(("session", "sign-in", "invitation"))
    revoke_tokens(db, Token.user_id == user.id, ended, Token.id.is_distinct_from(keeping.id if keeping else None))
    db.execute(delete(FailedSignIn).filter_by(name_digest=digest_of(user.name)))
    audit(db, user, "password.set")


def invited_user(db: Session, secret: str) -> User:
    token = find_token(db, secret, lock=True)
    if token is None or token.kind != "invitation" or token.user is None:
        raise NotFound("This invitation has expired or was already used. Ask an admin for another.")
    return token.user


def accept_invitation(db: Session, secret: str, password: str) -> User:
    """Sets the invited user's password. It revokes their personal API tokens, which a thief may have made."""
    user = invited_user(db, secret)
    revoke_tokens(db, Token.user_id == user.id, Token.scope.is_not(None))
    review_schedules_of(db, user)
    set_password(db, user, password)
    return user


def forget_old_failures(db: Session) -> None:
    db.execute(delete(FailedSignIn).where(FailedSignIn.at < now() - _WINDOW))


def _require_attempts_left(db: Session, name_digest: str, address: str) -> None:
    refusal = TooManyRequests("Too many failed attempts. Try again in 15 minutes.", _WINDOW.total_seconds())
    # Only one guess at a name may run at a time. Otherwise a thousand at once would each see no failure yet.
    if not db.scalar(select(func.pg_try_advisory_xact_lock(_LOCKS, int(name_digest[:7], 16)))):
        raise TooManyRequests("Another attempt with this name is under way. Try again.", 1)
    by_name, by_address = FailedSignIn.name_digest == name_digest, FailedSignIn.address == address
    counts = select(*(func.count().filter(each) for each in (by_name & by_address, by_address, by_name)))
    failures = db.execute(counts.where(FailedSignIn.at > now() - _WINDOW)).one()
    limits = (_MOST_FOR_BOTH, _MOST_FOR_ADDRESS, _MOST_FOR_NAME)
    if any(count >= limit for count, limit in zip(failures, limits, strict=True)):
        raise refusal


def _normalised(password: str) -> bytes:
    """Encodes a password so that the same characters give the same bytes from any keyboard."""
    return unicodedata.normalize("NFKC", password).encode()


@cache
def _decoy_hash() -> str:
    """Returns the hash of a random password, which stands in for a user who has none."""
    return _HASHER.hash(new_secret())
