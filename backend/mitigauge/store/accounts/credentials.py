"""Issues, finds and revokes tokens. Sessions, sign-in links and invitations are tokens too."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import chain, count

from sqlalchemy import ColumnElement, and_, or_, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge.store.accounts.audit import audit
from mitigauge.store.database import now
from mitigauge.store.models.accounts import Revocation, Role, Token, TokenKind, User

LIFETIMES: dict[TokenKind, timedelta] = {
    "session": timedelta(days=30),
    "sign-in": timedelta(hours=24),
    "invitation": timedelta(days=7),
    "enrolment": timedelta(hours=24),
}


def first_admin(db: Session) -> User:
    """Returns the oldest admin who is not disabled, and creates one if there is none."""
    admin = db.scalar(select(User).filter_by(role="admin", disabled_at=None).order_by(User.id).limit(1))
    if admin is None:
        # After a restore, the user of that name may be one who stays disabled.
        taken = set(db.scalars(select(User.name)))
        names = chain(["admin"], (f"admin-{number}" for number in count(2)))
        admin = User(name=next(name for name in names if name not in taken), role="admin")
        db.add(admin)
        db.flush()
    return admin


def new_secret() -> str:
    return f"mg_{secrets.token_hex(24)}"


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="backslashreplace")).hexdigest()


def issue_token(
    db: Session,
    kind: TokenKind,
    *,
    user_id: int | None = None,
    machine_id: int | None = None,
    labels: Sequence[str] = (),
    name: str | None = None,
    scope: Role | None = None,
    expires_at: datetime | None = None,
    traded_for: Token | None = None,
    issued_by: User | None = None,
) -> str:
    """Stores a new token, and returns its secret. One that is `traded_for` another gets that one's user and scope."""
    secret = new_secret()
    token = Token(kind=kind, digest=digest_of(secret), user_id=user_id, machine_id=machine_id, labels=list(labels))
    token.name, token.scope, token.issued_by = name, scope, issued_by.id if issued_by else None
    token.expires_at = expires_at or (now() + LIFETIMES[kind] if kind in LIFETIMES else None)
    if traded_for:
        token.user_id, token.scope = traded_for.user_id, traded_for.scope
        token.parent_id = traded_for.parent_id or (None if traded_for.kind == "sign-in" else traded_for.id)
        parents_end = db.scalar(select(Token.expires_at).filter_by(id=token.parent_id))
        token.expires_at = min(filter(None, (token.expires_at, parents_end)), default=None)
    db.add(token)
    return secret


def is_live() -> ColumnElement[bool]:
    return and_(Token.revoked_at.is_(None), or_(Token.expires_at.is_(None), Token.expires_at > now()))


def find_token(db: Session, secret: str, *, lock: bool = False) -> Token | None:
    """Returns the secret's token, unless it is unknown, expired or revoked, or its user is disabled."""
    query = select(Token).where(Token.digest == digest_of(secret), is_live())
    token = db.scalar(query.with_for_update() if lock else query)
    if token is None or (token.user and token.user.disabled_at):
        return None
    return None if token.parent_id and db.get_one(Token, token.parent_id).revoked_at else token


def revoke_tokens(db: Session, *which: ColumnElement[bool]) -> None:
    db.execute(update(Token).where(Token.revoked_at.is_(None), *which).values(revoked_at=now()))


def remember_revocation(db: Session, digest: str) -> None:
    """Records that a link, a destination or an agent's token has ended, so that no restore brings it back."""
    db.execute(insert(Revocation).values(digest=digest).on_conflict_do_nothing())


def sign_in_link(db: Session, user: User, base_url: str, traded_for: Token | None = None) -> str:
    secret = issue_token(db, "sign-in", user_id=user.id, traded_for=traded_for)
    return f"{base_url.rstrip('/')}/api/v1/auth/link/{secret}"


def open_session(db: Session, secret: str) -> str | None:
    """Opens a session with an API token or a sign-in link, and returns its secret. A link works only once."""
    token = find_token(db, secret, lock=True)
    if token is None or token.kind not in ("sign-in", "api"):
        return None
    if token.kind == "sign-in":
        token.revoked_at = now()
    audit(db, token.user, "session.open", by="a link" if token.kind == "sign-in" else "an API token")
    return issue_token(db, "session", traded_for=token)
