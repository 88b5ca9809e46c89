"""Routes for signing in and out, and for passwords."""

import logging
from typing import Annotated

from fastapi import APIRouter, Cookie, Request, Response
from fastapi.responses import RedirectResponse

from mitigauge.base.config import config
from mitigauge.base.errors import Forbidden, NotAuthenticated
from mitigauge.store.accounts.credentials import LIFETIMES, open_session, sign_in_link
from mitigauge.store.database import now
from mitigauge.web.accounts import passwords, single_sign_on, users
from mitigauge.web.accounts.credentials import SESSION_COOKIE
from mitigauge.web.accounts.schemas import Acceptance, Link, Me, PasswordChange, PasswordSignIn, SignIn, SignInOptions
from mitigauge.web.dependencies import ActingRole, BaseUrl, Credential, Db, InPerson, Person
from mitigauge.web.faults import refusal_of

logger = logging.getLogger(__name__)
router = APIRouter(prefix="/auth", tags=["accounts"])
_VERIFIER_COOKIE = "mitigauge_verifier"
_VERIFIER_SECONDS = 600


@router.get("/options")
def read_sign_in_options() -> SignInOptions:
    """Says whether single sign-on is set up, and whether anyone may read without signing in."""
    return SignInOptions(single_sign_on=config().oidc_issuer is not None, public_read=config().public_read)


@router.get("/link/{token}", status_code=303)
def follow_sign_in_link(token: str, request: Request, db: Db) -> RedirectResponse:
    """Uses up a sign-in link, opens a session, and redirects to the dashboard."""
    session = open_session(db, token)
    response = RedirectResponse("/" if session else "/?link=expired", status_code=303)
    if session:
        _set_cookie(request, response, session)
    return response


@router.post("/links", status_code=201)
def create_sign_in_link(db: Db, user: Person, token: Credential, base_url: BaseUrl) -> Link:
    """Makes a link that signs one browser in. That session has the scope of your token, and ends with it."""
    return Link(url=sign_in_link(db, user, base_url, traded_for=token))


@router.post("/session", status_code=204)
def sign_in(body: SignIn | PasswordSignIn, request: Request, db: Db) -> Response:
    """Opens a session, given either an API token or a name and a password."""
    if isinstance(body, SignIn):
        session = open_session(db, body.token.strip())
        if session is None:
            raise NotAuthenticated("This token is unknown, expired or revoked.")
    elif user := passwords.check_password(db, body.name, body.password, _address(request)):
        session = users.start_session(db, user, "a password")
    else:
        # Raising this would roll the transaction back, and the failure would not be counted.
        return refusal_of(NotAuthenticated("The name or the password is wrong."))
    return _set_cookie(request, Response(status_code=204), session)


@router.delete("/session", status_code=204)
def sign_out(token: Credential, response: Response) -> None:
    if token.kind == "session":
        token.revoked_at = now()
    response.delete_cookie(SESSION_COOKIE)


@router.get("/me")
def who_am_i(user: Person, role: ActingRole, token: Credential) -> Me:
    """Returns the calling user, and the role with which they act."""
    return Me(
        name=user.name,
        role=role,
        token_id=token.id if token.kind == "api" else None,
        has_password=user.password_hash is not None,
        manages_credentials=token.scope is None,
    )


@router.post("/invitation")
def read_invitation(body: SignIn, db: Db) -> Me:
    """Says whom an invitation is for, without using it up."""
    user = passwords.invited_user(db, body.token)
    return Me(name=user.name, role=user.role, has_password=user.password_hash is not None)


@router.put("/invitation", status_code=204)
def accept_invitation(body: Acceptance, request: Request, response: Response, db: Db) -> None:
    """Sets the password and signs in. It revokes the user's personal API tokens, which a thief may have made."""
    user = passwords.accept_invitation(db, body.token, body.password)
    _set_cookie(request, response, users.start_session(db, user, "an invitation"))


@router.put("/password", status_code=204)
def change_password(body: PasswordChange, request: Request, db: Db, user: InPerson, token: Credential) -> Response:
    """Changes your password, and ends your other sessions."""
    if user.password_hash and not passwords.check_password(db, user.name, body.current or "", _address(request)):
        return refusal_of(Forbidden("The current password is wrong."))
    passwords.set_password(db, user, body.new, keeping=token)
    return Response(status_code=204)


@router.get("/oidc", status_code=303)
def begin_single_sign_on(request: Request, base_url: BaseUrl) -> RedirectResponse:
    """Redirects to the provider's sign-in page."""
    try:
        address, verifier = single_sign_on.begin(_callback(base_url))
    except single_sign_on.Refused as error:
        return _back_to_sign_in(error)
    response = RedirectResponse(address, status_code=303)
    _set_cookie(request, response, verifier, _VERIFIER_COOKIE, _VERIFIER_SECONDS)
    return response


@router.get("/oidc/callback", status_code=303)
def finish_single_sign_on(
    request: Request,
    db: Db,
    base_url: BaseUrl,
    state: str = "",
    code: str = "",
    verifier: Annotated[str | None, Cookie(alias=_VERIFIER_COOKIE)] = None,
) -> RedirectResponse:
    """Takes the provider's reply, opens a session, and redirects to the dashboard."""
    try:
        if not code:
            raise single_sign_on.Refused("provider", "The provider sent no code.")
        user = single_sign_on.user_of(db, single_sign_on.proven_claims(_callback(base_url), verifier, state, code))
    except single_sign_on.Refused as error:
        return _back_to_sign_in(error)
    response = RedirectResponse("/", status_code=303)
    response.delete_cookie(_VERIFIER_COOKIE)
    _set_cookie(request, response, users.start_session(db, user, "single sign-on"))
    return response


def _callback(base_url: str) -> str:
    return f"{base_url}/api/v1/auth/oidc/callback"


def _back_to_sign_in(error: single_sign_on.Refused) -> RedirectResponse:
    logger.warning("Single sign-on failed: %s", error)
    return RedirectResponse(f"/sign-in?refused={error.cause}", status_code=303)


def _address(request: Request) -> str:
    return request.client.host if request.client else "unknown"


def _set_cookie(
    request: Request,
    response: Response,
    value: str,
    name: str = SESSION_COOKIE,
    seconds: int = int(LIFETIMES["session"].total_seconds()),
) -> Response:
    # A proxy that ends TLS may not say so.
    encrypted = request.url.scheme == "https" or (config().public_url or "").startswith(f"https://{request.url.netloc}")
    response.set_cookie(name, value, max_age=seconds, httponly=True, samesite="lax", secure=encrypted)
    return response
