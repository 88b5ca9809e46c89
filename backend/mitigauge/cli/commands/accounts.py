"""Implements `mitigauge login`, `logout`, `invite` and `admin`."""

import socket
import sys
from contextlib import suppress
from typing import Annotated

import typer

from mitigauge.base.errors import UserError
from mitigauge.base.locations import DEFAULT_URL
from mitigauge.base.plain_text import printable
from mitigauge.cli.connection import logins
from mitigauge.cli.connection.client import Client
from mitigauge.cli.connection.direct import DataDir, direct_database
from mitigauge_core.connection.addresses import is_loopback


def login(
    url: Annotated[str, typer.Argument(help="The service's address.")],
    user: Annotated[str | None, typer.Option(help="Your user name. You are asked for it if you leave it out.")] = None,
    with_token: Annotated[
        bool, typer.Option("--with-token", help="Paste a token from the Account page. Use this with single sign-on.")
    ] = False,
    scope: Annotated[
        str | None, typer.Option(help="The highest role that the token acts with. Default: yours.")
    ] = None,
    days: Annotated[int | None, typer.Option(help="The days until the token expires. Default: 90.")] = None,
    allow_http: Annotated[
        bool, typer.Option("--allow-http", help="Allow sending the password or token unencrypted.")
    ] = False,
) -> None:
    """Sign in to a service, and keep a personal API token. Later commands then use that service."""
    url = url.strip().rstrip("/")
    if url.lower().startswith("http:") and not is_loopback(url) and not allow_http:
        raise UserError(f"{url} is not encrypted. Use https://, or pass --allow-http.")
    if with_token and (user or scope or days):
        raise UserError("A pasted token has its own user, scope and expiry.")
    if with_token:
        token = _read_secret("Token").strip()
    else:
        session = Client(url, token="")
        session.sign_in(user or typer.prompt("Name", err=True), _read_secret("Password"))
        try:
            wanted = {"name": f"mitigauge login on {socket.gethostname()}"[:100], "scope": scope, "days": days or 90}
            token = session.post("/tokens", wanted)["token"]
        finally:
            session.delete("/auth/session")
    me = Client(url, token).get("/auth/me")
    with suppress(UserError):  # the earlier token's service may be gone
        if (earlier := logins.remembered()) and earlier.token != token:
            _revoke(earlier)
            print("Revoked your earlier token. Any link or schedule that it made has ended.", file=sys.stderr)
    logins.remember(logins.Login(url, token))
    print(printable(f"Signed in to {url} as {me['name']}, with the role {me['role']}."))


def logout() -> None:
    """Revoke the token that `login` kept, and forget it. Its share links end, and its schedules are paused."""
    kept = logins.remembered()
    if kept is None:
        raise UserError("You are not logged in.")
    logins.forget()
    try:
        _revoke(kept)
    except UserError as error:
        raise UserError(f"The token is forgotten here, but was not revoked: {error}") from None


def invite(
    name: Annotated[
        str, typer.Argument(help="The user's name. For single sign-on, give their mail address at the provider.")
    ],
    role: Annotated[str, typer.Option(help="Their role: viewer, runner, operator or admin.")] = "viewer",
) -> None:
    """Add a user, and print the link on which they choose a password."""
    print(Client().post("/users", {"name": name, "role": role.lower()})["url"])


def admin(
    name: Annotated[str, typer.Argument(help="The user, who is added, enabled and made an admin as needed.")] = "admin",
    data_dir: DataDir = None,
    url: Annotated[str | None, typer.Option(help="Where you reach the service. Default: MITIGAUGE_PUBLIC_URL.")] = None,
) -> None:
    """Make or recover an admin, and print a link on which they choose a new password.

    Run this on the service's own host. It works on the database directly, so it needs no token.
    """
    from mitigauge.base.config import checked_config
    from mitigauge.store.database import transaction
    from mitigauge.store.revisions import known_revision
    from mitigauge.web.accounts.users import rescue_admin

    with direct_database(data_dir) as engine, transaction(engine) as db:
        known_revision(db.connection())
        invitation = rescue_admin(db, name, (url or checked_config().public_url or DEFAULT_URL).rstrip("/"))
    print(invitation.url)


def _revoke(login: logins.Login) -> None:
    client = Client(login.url, login.token)
    client.delete(f"/tokens/{client.get('/auth/me')['token_id']}")


def _read_secret(label: str) -> str:
    """Reads a secret from the terminal or a pipe. It is never an argument, since every process can read those."""
    if sys.stdin.isatty():
        return str(typer.prompt(label, hide_input=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")
