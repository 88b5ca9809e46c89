"""Limits how many requests one caller may send to this process in a minute.

Each valid token is a caller of its own, since a whole fleet may share one address. Any other request counts against
its address. The counts are kept in memory, so the limit holds while Redis is down.
"""

import asyncio
import random

from sqlalchemy import select
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send
from throttled import MemoryStore, RateLimiterType, Throttled, per_min

from mitigauge.base.config import config
from mitigauge.base.errors import TooManyRequests
from mitigauge.store.accounts.credentials import digest_of, is_live
from mitigauge.store.database import DATABASE_ERRORS, transaction
from mitigauge.store.models.accounts import Token
from mitigauge.web.accounts.credentials import presented_secret
from mitigauge.web.faults import refusal_of

# Beyond this many callers or tokens, the one that has been silent for longest is forgotten.
MOST_REMEMBERED = 50_000
_INVALID_SECONDS = 60
# A valid token is remembered for some time between these two, so that a fleet's are not all looked up at once. That
# lets nobody in, since the route checks the token again.
_VALID_SECONDS = (600, 1800)


def with_rate_limit(app: ASGIApp) -> ASGIApp:
    most, callers = config().requests_per_minute, _Callers()
    limiter = Throttled(using=RateLimiterType.FIXED_WINDOW.value, quota=per_min(most), store=_bounded_store())

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        respond = app
        if scope["type"] == "http":
            count = limiter.limit(await callers.identify(HTTPConnection(scope)))
            if count.limited:
                message = f"More than {most:,} requests in a minute. Try again when it is over."
                respond = refusal_of(TooManyRequests(message, count.state.retry_after))
        await respond(scope, receive, send)

    return wrapped


class _Callers:
    """Says whom a request counts against. It remembers for a while whether a token is valid."""

    def __init__(self) -> None:
        self._validity = _bounded_store()
        self._to_look_up: set[str] = set()
        self._looking = asyncio.Lock()

    async def identify(self, request: HTTPConnection) -> str:
        secret = presented_secret(request)
        if secret and await self._is_valid(digest := digest_of(secret)):
            return f"token {digest}"
        return f"address {request.client.host if request.client else 'unknown'}"

    async def _is_valid(self, digest: str) -> bool:
        """Looks up all waiting tokens in one query, so that a flood of made-up ones holds only one connection."""
        if self._validity.get(digest) is None:
            self._to_look_up.add(digest)
            async with self._looking:
                if digest in self._to_look_up:
                    digests, self._to_look_up = self._to_look_up, set()
                    for each, is_valid in (await run_in_threadpool(_validity_of, digests)).items():
                        seconds = random.randint(*_VALID_SECONDS) if is_valid else _INVALID_SECONDS
                        self._validity.set(each, is_valid, seconds)
        return bool(self._validity.get(digest))


def _bounded_store() -> MemoryStore:
    return MemoryStore(options={"MAX_SIZE": MOST_REMEMBERED})


def _validity_of(digests: set[str]) -> dict[str, bool]:
    try:
        with transaction() as db:
            live = set(db.scalars(select(Token.digest).where(Token.digest.in_(digests), is_live())))
    except DATABASE_ERRORS:
        return {}  # Nothing is remembered, and the route will say that the database is away.
    return {digest: digest in live for digest in digests}
