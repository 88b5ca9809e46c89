"""Provides what routes ask for: the request's transaction, and who is calling."""

from collections.abc import Callable, Iterator
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import APIKeyCookie, HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy.orm import Session

from mitigauge.base.config import config
from mitigauge.base.errors import Forbidden, NotAuthenticated
from mitigauge.store.accounts.credentials import find_token
from mitigauge.store.accounts.roles import acting_role, require_role
from mitigauge.store.database import transaction
from mitigauge.store.models.accounts import Role, Token, User
from mitigauge.web.accounts.credentials import SESSION_COOKIE, UNKNOWN_TOKEN
from mitigauge.web.limits.turns import take_turn

# A page on another origin cannot add a header to a request without our consent, which we never give.
SAME_ORIGIN_HEADER = "X-Requested-With"


def _request_transaction(_: Annotated[None, Depends(take_turn, scope="function")]) -> Iterator[Session]:
    with transaction() as db:
        yield db


# With the function scope, the commit comes before the reply. That matters, since an agent deletes what we acknowledge.
Db = Annotated[Session, Depends(_request_transaction, scope="function")]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
_Cookie = Annotated[str | None, Depends(APIKeyCookie(name=SESSION_COOKIE, auto_error=False))]


def _base_url(request: Request) -> str:
    return config().public_url or str(request.base_url).rstrip("/")


# The address with which links to this service begin.
BaseUrl = Annotated[str, Depends(_base_url)]


def _credential(request: Request, db: Db, bearer: _Bearer, cookie: _Cookie) -> Token:
    """Returns the request's valid token or session.

    A change made with a cookie must also show that it is same-origin.
    """
    secret = bearer.credentials if bearer else cookie
    if not secret:
        raise NotAuthenticated("Sign in, or send a token as 'Authorization: Bearer TOKEN'.")
    token = find_token(db, secret)
    if token is None or token.kind in ("sign-in", "invitation"):
        raise NotAuthenticated(UNKNOWN_TOKEN)
    if not bearer and request.method not in ("GET", "HEAD") and SAME_ORIGIN_HEADER not in request.headers:
        raise Forbidden(f"A request that changes something needs a token, or the {SAME_ORIGIN_HEADER} header.")
    return token


Credential = Annotated[Token, Depends(_credential)]


def signed_in_user(token: Credential) -> User:
    if token.kind not in ("api", "session") or token.user is None:
        raise Forbidden(f"An {token.kind} token does not reach this route.")
    return token.user


Person = Annotated[User, Depends(signed_in_user)]


def may_read(request: Request, db: Db, bearer: _Bearer, cookie: _Cookie) -> None:
    """Guards a router. Anyone who is signed in passes, and on a public service so does any GET without a token."""
    if not (config().public_read and request.method == "GET" and bearer is None):
        signed_in_user(_credential(request, db, bearer, cookie))


def _acting_role(user: Person, token: Credential) -> Role:
    return acting_role(user, token)


ActingRole = Annotated[Role, Depends(_acting_role)]


def _at_least(needed: Role) -> Callable[[User, Role], User]:
    def check(user: Person, role: ActingRole) -> User:
        require_role(role, needed)
        return user

    return check


Runner = Annotated[User, Depends(_at_least("runner"))]
Operator = Annotated[User, Depends(_at_least("operator"))]
Admin = Annotated[User, Depends(_at_least("admin"))]


def _in_person(user: Person, token: Credential) -> User:
    """Refuses a personal API token, and any session opened with one, so that a stolen token cannot make credentials."""
    if token.scope:
        raise Forbidden("A personal API token cannot manage users or credentials. Sign in to the dashboard.")
    return user


InPerson = Annotated[User, Depends(_in_person)]


def _admin_in_person(admin: Admin, _: InPerson) -> User:
    return admin


AdminInPerson = Annotated[User, Depends(_admin_in_person)]
