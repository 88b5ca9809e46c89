"""How many requests one caller may send to this process in a minute.

A valid token is a caller of its own, since a whole fleet may share one address. Any other request counts against its
address.
"""

import asyncio
import time
from collections import Counter

from sqlalchemy import select
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from mitigauge.base.config import config
from mitigauge.base.errors import TooManyRequests
from mitigauge.store.accounts.credentials import digest_of, is_live
from mitigauge.store.database import DATABASE_ERRORS, transaction
from mitigauge.store.models.accounts import Token
from mitigauge.web.accounts.credentials import presented_secret
from mitigauge.web.faults import refusal_of


class _Minute:
    def __init__(self) -> None:
        self.ends = time.monotonic() + 60
        self.counts: Counter[str] = Counter()
        self._validity: dict[str, bool] = {}
        self._to_look_up: set[str] = set()
        self._looking = asyncio.Lock()

    async def caller_of(self, request: HTTPConnection) -> str:
        secret = presented_secret(request)
        if secret and await self._is_valid(digest := digest_of(secret)):
            return digest
        return request.client.host if request.client else ""

    async def _is_valid(self, digest: str) -> bool:
        """One query at a time looks up all the tokens that wait, so a flood of made-up ones holds one connection."""
        if digest not in self._validity:
            self._to_look_up.add(digest)
            async with self._looking:
                if digest in self._to_look_up:
                    digests, self._to_look_up = self._to_look_up, set()
                    self._validity.update(await run_in_threadpool(_validity_of, digests))
        return self._validity.get(digest, False)


def _validity_of(digests: set[str]) -> dict[str, bool]:
    try:
        with transaction() as db:
            live = set(db.scalars(select(Token.digest).where(Token.digest.in_(digests), is_live())))
    except DATABASE_ERRORS:
        return {}  # the route will say that the database is away
    return {digest: digest in live for digest in digests}


def with_rate_limit(app: ASGIApp) -> ASGIApp:
    current: _Minute | None = None

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal current
        answer, most = app, config().requests_per_minute
        if scope["type"] == "http":
            minute = current = current if current and time.monotonic() < current.ends else _Minute()
            caller = await minute.caller_of(HTTPConnection(scope))
            minute.counts[caller] += 1
            if minute.counts[caller] > most:
                message = f"More than {most:,} requests in a minute. Try again when it is over."
                answer = refusal_of(TooManyRequests(message, max(minute.ends - time.monotonic(), 1)))
        await answer(scope, receive, send)

    return wrapped
