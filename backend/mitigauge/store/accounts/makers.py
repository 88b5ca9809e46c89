"""Says why a link or a schedule has ended. It lasts only as long as the rights of its maker and their token."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.store.accounts.roles import reaches
from mitigauge.store.database import now
from mitigauge.store.models.accounts import Token, User


def api_token_behind(db: Session, credential: Token) -> Token | None:
    """Returns the credential itself, or the API token that its session was opened with.

    Any other session stands for the user. What they make with it outlasts signing out.
    """
    token = db.get_one(Token, credential.parent_id) if credential.parent_id else credential
    return token if token.kind == "api" else None


def why_user_has_no_rights(user: User) -> str | None:
    if user.disabled_at:
        return f"{user.name} was disabled."
    return None if reaches(user.role, "runner") else f"{user.name} was made a viewer."


def why_token_has_ended(db: Session, token_ids: Sequence[int], *, expiry_counts: bool) -> str | None:
    for token in db.scalars(select(Token).where(Token.id.in_(token_ids))).all() if token_ids else []:
        if token.revoked_at:
            return "The API token that made it was revoked."
        if expiry_counts and token.expires_at and token.expires_at <= now():
            return "The API token that made it has expired."
    return None
