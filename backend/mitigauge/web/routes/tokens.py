"""Routes for a user's own API tokens."""

from fastapi import APIRouter

from mitigauge.web.accounts import api_tokens
from mitigauge.web.accounts.schemas import ApiTokenView, IssuedApiToken, NewApiToken
from mitigauge.web.dependencies import Credential, Db, InPerson, Person

router = APIRouter(prefix="/tokens", tags=["accounts"])


@router.get("")
def list_tokens(db: Db, user: Person) -> list[ApiTokenView]:
    return api_tokens.tokens_of(db, user)


@router.post("", status_code=201)
def create_token(body: NewApiToken, db: Db, user: InPerson) -> IssuedApiToken:
    return api_tokens.create_token(db, body, user)


@router.delete("/{token_id}", status_code=204)
def revoke_token(token_id: int, db: Db, user: Person, credential: Credential) -> None:
    """Revokes one of your tokens, ends its sessions and share links, and pauses its schedules.

    A personal API token may revoke only itself.
    """
    api_tokens.revoke_token(db, token_id, user, credential)
