"""Makes an enrolment token, and the one command with which a machine joins."""

import base64
import shlex
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, HttpUrl
from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.base.errors import UserError
from mitigauge.control.agents.authority import agents_authority
from mitigauge.store.accounts.audit import audit
from mitigauge.store.accounts.credentials import digest_of, issue_token
from mitigauge.store.database import now
from mitigauge.store.machines.schemas import NewLabel
from mitigauge.store.models.accounts import Token, User
from mitigauge_core.connection.addresses import is_loopback
from mitigauge_core.protocol import Caution

JOIN_SCRIPT = Path(__file__).with_name("join.py")
# Python does the fetching, because a minimal server has neither curl nor wget.
_NEEDS_PYTHON = 'command -v python3 >/dev/null || { echo "Install the package python3 first." >&2; exit 1; }; '
_FETCH_AND_RUN = "import sys, urllib.request as r; exec(r.urlopen(sys.argv[1]).read())"
# The command carries the authority, so that its very first request is verified.
_FETCH_TRUSTING_AND_RUN = (
    "import base64, ssl, sys, urllib.request as r; "
    "c = ssl.create_default_context(cadata=base64.b64decode(sys.argv[4]).decode()); "
    "exec(r.urlopen(sys.argv[1], context=c).read())"
)
_PLAIN_HTTP = "Over plain HTTP, anyone on the way can read the tokens and change the code that runs as root."


class NewEnrolmentToken(BaseModel):
    model_config = ConfigDict(extra="forbid")

    labels: list[NewLabel] = Field(default=[], max_length=50, description="Each machine that joins with it gets these.")
    url: HttpUrl | None = Field(default=None, description="Where machines reach the service; by default, as you did.")
    allow_http: bool = Field(default=False, description="Accepts a plain http:// address on another host.")


class EnrolmentToken(BaseModel):
    token: str
    labels: list[str]
    expires_at: datetime
    command: str = Field(description="Run as root, it fetches the agent, enrols it and starts it at every boot.")
    warnings: list[Caution]


def invite(
    db: Session, admin: User, request: NewEnrolmentToken, own_url: str, asking: Token | None = None
) -> EnrolmentToken:
    """Issues an enrolment token with its command. If `asking` is a personal API token, the new token ends with it."""
    if request.url and (request.url.query or request.url.fragment or request.url.username):
        raise UserError("Give the service's address alone, such as https://mitigauge.example.org.")
    url, labels = str(request.url or own_url).rstrip("/"), sorted(set(request.labels))
    unencrypted = not url.startswith("https:") and not is_loopback(url)
    if unencrypted and not request.allow_http:
        raise UserError(
            f"{url} is not encrypted. {_PLAIN_HTTP} Give an https:// address or, if you trust the whole network, "
            "allow plain HTTP: with --allow-http, or allow_http in the API."
        )
    parent = asking if asking and asking.scope else None
    token = issue_token(db, "enrolment", user_id=admin.id, labels=labels, traded_for=parent)
    audit(db, admin, "enrolment-token.create", labels=", ".join(labels))
    return EnrolmentToken(
        token=token,
        labels=labels,
        expires_at=db.scalars(select(Token.expires_at).filter_by(digest=digest_of(token))).one() or now(),
        command=_command(url, token, unencrypted),
        warnings=_warnings(url, unencrypted),
    )


def _command(url: str, token: str, unencrypted: bool) -> str:
    program = _FETCH_AND_RUN
    options = ["--allow-http"] if unencrypted else []
    if url.startswith("https:") and (authority := agents_authority()):
        program, options = _FETCH_TRUSTING_AND_RUN, ["--ca", base64.b64encode(authority.encode()).decode()]
    script = f'{_NEEDS_PYTHON}exec python3 -I -c "{program}" "$@"'
    return shlex.join(["sh", "-c", script, "join", f"{url}/api/v1/agent/join", token, *options])


def _warnings(url: str, unencrypted: bool) -> list[Caution]:
    if unencrypted:
        advice = "Put a TLS proxy in front of the service, or trust the whole network."
        return [Caution("plain_http", _PLAIN_HTTP, advice)]
    if is_loopback(url):
        message = f"Only the service's own host can reach {url}."
        return [Caution("loopback", message, "For another machine, give an address that it can reach.")]
    return []
