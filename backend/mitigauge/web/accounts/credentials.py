"""Finds the token or session cookie that a request carries."""

from fastapi.security.utils import get_authorization_scheme_param
from starlette.requests import HTTPConnection

SESSION_COOKIE = "mitigauge_session"
UNKNOWN_TOKEN = "This token or session is unknown, expired or revoked."


def presented_secret(request: HTTPConnection) -> str | None:
    """Returns the request's token or session cookie without checking it. It serves the middleware."""
    scheme, secret = get_authorization_scheme_param(request.headers.get("Authorization"))
    return secret if scheme.lower() == "bearer" else request.cookies.get(SESSION_COOKIE)
