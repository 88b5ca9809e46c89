"""Limits the size of a request's body.

This cannot be left to the routes. JSON is parsed before a route asks who is calling, and takes many times its size in
memory.
"""

import asyncio
from contextlib import AsyncExitStack

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mitigauge.store.accounts.credentials import find_token
from mitigauge.store.database import DATABASE_ERRORS, transaction
from mitigauge.web.accounts.credentials import UNKNOWN_TOKEN, presented_secret
from mitigauge.web.faults import DATABASE_AWAY
from mitigauge.web.limits.turns import Queue
from mitigauge_core.protocol import MAX_REQUEST_BYTES, MAX_REQUEST_VALUES
from mitigauge_core.wire import count_values

# A body beyond either of these is large. It needs a valid token, and waits for its turn.
_LARGE_BYTES, _MANY_VALUES = 2 * 2**20, 20_000
_LARGE_AT_ONCE = 2
# Without this timeout, a machine that lost power while uploading would keep its turn for ever.
_SILENT_SECONDS = 60


def with_body_limits(app: ASGIApp) -> ASGIApp:
    turns = Queue(_LARGE_AT_ONCE)

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await app(scope, receive, send)
            return
        request, size, values, has_turn = HTTPConnection(scope), 0, 0, False
        announced = int(request.headers.get("content-length", 0))

        async def receive_within_limits() -> Message:
            nonlocal size, values, has_turn
            _require_within_limits(announced, values)
            message = await _receive_in_time(receive) if has_turn else await receive()
            piece = message.get("body", b"")
            size += len(piece)
            values += count_values(piece)
            _require_within_limits(size, values)
            if (size > _LARGE_BYTES or values > _MANY_VALUES) and not has_turn:
                await run_in_threadpool(_require_token, presented_secret(request))
                await held.enter_async_context(turns.turn())
                has_turn = True
            return message

        async with AsyncExitStack() as held:
            await app(scope, receive_within_limits, send)

    return wrapped


# These checks raise HTTPException, since FastAPI lets no other exception through while it reads a body.
def _require_within_limits(size: int, values: int) -> None:
    if size > MAX_REQUEST_BYTES:
        raise HTTPException(413, f"A request may have {MAX_REQUEST_BYTES // 2**20} MB. Send it in parts.")
    if values > MAX_REQUEST_VALUES:
        raise HTTPException(413, f"A request may hold {MAX_REQUEST_VALUES:,} values. Send it in parts.")


def _require_token(secret: str | None) -> None:
    try:
        with transaction() as db:
            if not (secret and find_token(db, secret)):
                raise HTTPException(401, UNKNOWN_TOKEN, {"WWW-Authenticate": "Bearer"})
    except DATABASE_ERRORS:
        raise HTTPException(503, DATABASE_AWAY) from None


async def _receive_in_time(receive: Receive) -> Message:
    try:
        return await asyncio.wait_for(receive(), _SILENT_SECONDS)
    except TimeoutError:
        raise HTTPException(408, f"No more of the request came for {_SILENT_SECONDS} s.") from None
