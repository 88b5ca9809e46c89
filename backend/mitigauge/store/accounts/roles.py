"""Compares roles, and refuses a user whose role is too low."""

from typing import get_args

from mitigauge.base.errors import Forbidden
from mitigauge.store.models.accounts import Role, Token, User

ROLES: tuple[Role, ...] = get_args(Role)


def reaches(role: Role, needed: Role) -> bool:
    return ROLES.index(role) >= ROLES.index(needed)


def require_role(role: Role, needed: Role, deed: str = "This") -> None:
    if not reaches(role, needed):
        raise Forbidden(f"{deed} needs the role {needed}, and you act as {role}.")


def acting_role(user: User, token: Token) -> Role:
    """Returns the user's role, or the token's scope if that is lower."""
    return min(user.role, token.scope or user.role, key=ROLES.index)
