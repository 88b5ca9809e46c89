"""Lists, makes and revokes a user's personal API tokens."""

from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.base.errors import Forbidden, NotFound
from mitigauge.control.schedules.ownership import review_schedules_of
from mitigauge.store.accounts.audit import audit
from mitigauge.store.accounts.credentials import digest_of, is_live, issue_token
from mitigauge.store.accounts.roles import require_role
from mitigauge.store.database import now
from mitigauge.store.models.accounts import Token, User
from mitigauge.web.accounts.schemas import ApiTokenView, IssuedApiToken, NewApiToken


def tokens_of(db: Session, user: User) -> list[ApiTokenView]:
    own = select(Token).where(Token.user_id == user.id, Token.kind == "api", is_live()).order_by(Token.id)
    return [ApiTokenView.model_validate(each) for each in db.scalars(own)]


def create_token(db: Session, wanted: NewApiToken, user: User) -> IssuedApiToken:
    scope, expires_at = wanted.scope or user.role, now() + timedelta(days=wanted.days)
    require_role(user.role, scope, "A token of this scope")
    secret = issue_token(db, "api", user_id=user.id, name=wanted.name, scope=scope, expires_at=expires_at)
    audit(db, user, "token.create", name=wanted.name, scope=scope)
    stored = db.scalars(select(Token).filter_by(digest=digest_of(secret))).one()
    return IssuedApiToken(token=secret, **ApiTokenView.model_validate(stored).model_dump())


def revoke_token(db: Session, token_id: int, user: User, credential: Token) -> None:
    """Revokes one of the user's tokens. `credential` is the token or session with which they ask."""
    if credential.scope and credential.id != token_id:
        raise Forbidden("An API token may revoke only itself. Sign in to revoke another.")
    token = db.scalar(select(Token).filter_by(id=token_id, user_id=user.id, kind="api", revoked_at=None))
    if token is None:
        raise NotFound(f"You have no token {token_id}.")
    token.revoked_at = now()
    audit(db, user, "token.revoke", name=token.name or "")
    review_schedules_of(db, user)
