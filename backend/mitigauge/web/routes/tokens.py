"""A user's own API tokens."""

from datetime import timedelta

from fastapi import APIRouter
from sqlalchemy import select

from mitigauge.base.errors import Forbidden, NotFound
from mitigauge.control.schedules.ownership import review_schedules_of
from mitigauge.store.accounts.audit import audit
from mitigauge.store.accounts.credentials import digest_of, is_live, issue_token
from mitigauge.store.accounts.roles import require_role
from mitigauge.store.database import now
from mitigauge.store.models.accounts import Token
from mitigauge.web.accounts.schemas import ApiTokenView, IssuedApiToken, NewApiToken
from mitigauge.web.dependencies import Credential, Db, InPerson, Person

router = APIRouter(prefix="/tokens", tags=["accounts"])


@router.get("")
def list_tokens(db: Db, user: Person) -> list[ApiTokenView]:
    own = select(Token).where(Token.user_id == user.id, Token.kind == "api", is_live()).order_by(Token.id)
    return [ApiTokenView.model_validate(each) for each in db.scalars(own)]


@router.post("", status_code=201)
def create_token(body: NewApiToken, db: Db, user: InPerson) -> IssuedApiToken:
    scope, expires_at = body.scope or user.role, now() + timedelta(days=body.days)
    require_role(user.role, scope, "A token of this scope")
    secret = issue_token(db, "api", user_id=user.id, name=body.name, scope=scope, expires_at=expires_at)
    audit(db, user, "token.create", name=body.name, scope=scope)
    stored = db.scalars(select(Token).filter_by(digest=digest_of(secret))).one()
    return IssuedApiToken(token=secret, **ApiTokenView.model_validate(stored).model_dump())


@router.delete("/{token_id}", status_code=204)
def revoke_token(token_id: int, db: Db, user: Person, credential: Credential) -> None:
    """Also ends its sessions and links, and pauses its schedules. A personal API token may revoke only itself."""
    if credential.scope and credential.id != token_id:
        raise Forbidden("An API token may revoke only itself. Sign in to revoke another.")
    token = db.scalar(select(Token).filter_by(id=token_id, user_id=user.id, kind="api", revoked_at=None))
    if token is None:
        raise NotFound(f"You have no token {token_id}.")
    token.revoked_at = now()
    audit(db, user, "token.revoke", name=token.name or "")
    review_schedules_of(db, user)
