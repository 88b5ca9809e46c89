"""Signs users in through OpenID Connect, by the authorization code flow with PKCE."""

import logging
import re
import secrets
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal
from urllib.parse import quote, urlsplit

import httpx
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.base.config import config
from mitigauge.base.errors import first_line
from mitigauge.store.accounts.audit import audit
from mitigauge.store.accounts.credentials import digest_of
from mitigauge.store.models.accounts import User
from mitigauge.web.accounts.schemas import canonical_name
from mitigauge.web.accounts.users import add_user
from mitigauge_core.connection.addresses import is_loopback

logger = logging.getLogger(__name__)
Claims = dict[str, Any]
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
_LEEWAY_SECONDS = 120
_ENTRA_HOSTS = ("login.microsoftonline.com", "login.microsoftonline.us", "login.partner.microsoftonline.cn")
# The tenant of personal Microsoft accounts, which no admin manages.
_ENTRA_CONSUMERS = "9188040d-6c67-4c5b-b112-36a304b66dad"


class Refused(Exception):
    """Single sign-on has failed.

    The message goes only to the log. The sign-in page is given just the cause and has its own words for each, so that a
    crafted link cannot put words on that page.
    """

    def __init__(
        self, cause: Literal["browser", "unverified", "stranger", "disabled", "provider"], message: str
    ) -> None:
        super().__init__(message)
        self.cause = cause


def begin(callback: str) -> tuple[str, str]:
    """Returns the provider's sign-in address, and a secret for this browser alone to keep.

    The state and the nonce are derived from that secret.
    """
    verifier = secrets.token_urlsafe(48)
    with _provider() as (_, endpoints):
        address: str = prepare_grant_uri(
            endpoints["authorization_endpoint"],
            config().oidc_client_id or "",
            "code",
            redirect_uri=callback,
            scope="openid email profile" if _is_entra_tenant(endpoints["issuer"]) else "openid email",
            state=digest_of(f"state {verifier}"),
            nonce=digest_of(f"nonce {verifier}"),
            code_challenge=create_s256_code_challenge(verifier),
            code_challenge_method="S256",
        )
    return address, verifier


def proven_claims(callback: str, verifier: str | None, state: str, code: str) -> Claims:
    """Trades the provider's code for an ID token, verifies it, and returns what it says about the user."""
    if not verifier or not secrets.compare_digest(digest_of(state), digest_of(digest_of(f"state {verifier}"))):
        raise Refused("browser", "It did not begin in this browser, or took too long.")
    client_id = config().oidc_client_id or ""
    grant = {"grant_type": "authorization_code", "code": code, "redirect_uri": callback, "code_verifier": verifier}
    with _provider() as (http, endpoints):
        tokens = _redeem(http, endpoints["token_endpoint"], grant)
        keys = KeySet.import_key_set(http.get(endpoints["jwks_uri"]).raise_for_status().json())
        signed = jwt.decode(tokens["id_token"], keys, _ALGORITHMS)
        expected: Claims = {"iss": {"essential": True, "value": endpoints["issuer"]}, "aud": {"value": client_id}}
        ours = {"nonce": digest_of(f"nonce {verifier}"), "client_id": client_id}
        CodeIDToken(signed.claims, signed.header, expected, ours).validate(leeway=_LEEWAY_SECONDS)
        if "email_verified" in signed.claims or _is_entra_tenant(endpoints["issuer"]):
            return signed.claims
        return signed.claims | _address_from_userinfo(http, endpoints, tokens, signed.claims["sub"])


def _redeem(http: httpx.Client, endpoint: str, grant: dict[str, str]) -> Claims:
    """Trades the code for tokens at the provider.

    RFC 6749, section 2.3.1, has the client's id and secret form-encoded. Some providers take them only as they are, so
    that is tried second.
    """
    secret = config().oidc_client_secret
    plain = (config().oidc_client_id or "", secret.get_secret_value() if secret else "")
    encoded = (quote(plain[0], safe=""), quote(plain[1], safe=""))
    reply = http.post(endpoint, data=grant, auth=encoded)
    if reply.status_code in (400, 401) and encoded != plain:
        reply = http.post(endpoint, data=grant, auth=plain)
    tokens: Claims = reply.raise_for_status().json()
    return tokens


def _address_from_userinfo(http: httpx.Client, endpoints: dict[str, str], tokens: Claims, subject: str) -> Claims:
    """Asks the provider's userinfo endpoint for the mail address, since Okta says only there that it is verified.

    On a failure it returns no claims. That stops only a first sign-in, which needs a verified address.
    """
    try:
        bearer = {"Authorization": f"Bearer {tokens['access_token']}"}
        info = http.get(endpoints["userinfo_endpoint"], headers=bearer).raise_for_status().json()
        if info["sub"] != subject:
            raise ValueError("it is about another user")
        return {"email": info["email"], "email_verified": info["email_verified"]}
    except (httpx.HTTPError, KeyError, TypeError, ValueError) as error:
        logger.info("The provider's userinfo gave no verified address: %s", first_line(error))
        return {}


def _is_entra_tenant(issuer: str) -> bool:
    """Says whether the issuer is one organisation's directory in Microsoft Entra ID, or a stand-in on this host."""
    parts = urlsplit(issuer)
    tenant = re.fullmatch(r"/([0-9a-f-]{36})/v2\.0", parts.path)
    return bool(tenant and tenant[1] != _ENTRA_CONSUMERS and (parts.hostname in _ENTRA_HOSTS or is_loopback(issuer)))


def _verified_address(claims: Claims) -> str | None:
    """Returns the user's mail address if the provider vouches for it.

    Entra never sends `email_verified`, and its `email` may be anyone's unless `xms_edov` vouches for it. A member's
    sign-in name is trusted instead: the tenant's admins give it, in a domain that the tenant has proven to own. A
    guest's is not, since a guest has an `idp` of their own and brings their name from there.
    """
    is_entra, address = _is_entra_tenant(claims["iss"]), None
    if claims.get("xms_edov" if is_entra else "email_verified") in (True, "true"):
        address = claims.get("email")
    elif is_entra and claims.get("idp", claims["iss"]) == claims["iss"] and claims.get("acct", 0) in (0, "0"):
        address = claims.get("preferred_username")
    # Names are normalised, which would turn an address with look-alike letters into someone else's.
    if isinstance(address, str) and "@" in address and unicodedata.is_normalized("NFKC", address):
        return address
    return None


def user_of(db: Session, claims: Claims) -> User:
    """Finds the user whom the claims describe, or adds them if MITIGAUGE_OIDC_ROLE allows that.

    Only the first sign-in goes by the verified mail address. Later ones go by the provider's id for the user.
    """
    identity = f"{claims['iss']} {claims['sub']}"
    user = db.scalar(select(User).filter_by(identity=identity))
    if user is None:
        address = _verified_address(claims)
        if address is None:
            raise Refused("unverified", f"{identity!r} has no verified mail address.")
        name, newcomer_role = canonical_name(address), config().oidc_role
        user = db.scalar(select(User).filter_by(name=name))
        if user is None and newcomer_role:
            user = add_user(db, name, newcomer_role, None)
        if not user or (user.identity or "").startswith(f"{claims['iss']} "):
            raise Refused("stranger", f"There is no account for {name!r}, or it belongs to another identity.")
        user.identity = identity
        audit(db, user, "user.link", identity=identity)
    if user.disabled_at:
        raise Refused("disabled", f"{user.name!r} is disabled.")
    return user


@contextmanager
def _provider() -> Iterator[tuple[httpx.Client, dict[str, str]]]:
    """Yields an HTTP client and the provider's endpoints. A bad reply inside the block becomes `Refused`."""
    issuer = config().oidc_issuer
    if issuer is None:
        raise Refused("provider", "MITIGAUGE_OIDC_ISSUER is not set.")
    try:
        with httpx.Client(timeout=10, trust_env=not is_loopback(issuer)) as http:
            endpoints = http.get(f"{issuer}/.well-known/openid-configuration").raise_for_status().json()
            if endpoints["issuer"].rstrip("/") != issuer:
                raise ValueError(f"it calls itself {endpoints['issuer']}")
            yield http, endpoints
    except (httpx.HTTPError, JoseError, KeyError, ValueError) as error:
        raise Refused("provider", f"The provider's answer cannot be used: {first_line(error)}") from None
