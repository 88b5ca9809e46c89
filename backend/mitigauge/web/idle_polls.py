"""Answers idle agents' polls before they reach their route, which would take several times the CPU for each.

The polls are gathered for a moment, and share one transaction. Any that needs more goes on to the route.
"""

import asyncio
import logging
from contextlib import suppress

from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mitigauge.control.agents.idle import answer_idle_polls
from mitigauge.store.accounts.credentials import digest_of
from mitigauge.store.database import DATABASE_ERRORS, Json, transaction
from mitigauge.web.accounts.credentials import presented_secret
from mitigauge_core.protocol import PROTOCOL_VERSION, LightPoll

logger = logging.getLogger(__name__)
_PATH = "/api/v1/agent/poll"
_LIGHT_POLL = TypeAdapter(LightPoll)
_MOST_BYTES = 1000
_GATHERING_SECONDS = 0.1
# Any more go to the route, whose queue turns them away.
_MOST_GATHERED = 2000


def with_idle_polls_answered(app: ASGIApp) -> ASGIApp:
    gathering = _Gathering()

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or (scope["method"], scope["path"]) != ("POST", _PATH):
            await app(scope, receive, send)
            return
        messages = await _receive_little(receive)
        poll, request = _light_poll(messages), HTTPConnection(scope)
        # A cookie is left to the route, which has more to check for one.
        secret = presented_secret(request) if "cookie" not in request.headers else None
        if poll and secret and (reply := await gathering.answer(digest_of(secret), poll)):
            scope["route_name"] = "poll"  # for the log and the metrics
            await JSONResponse(reply)(scope, receive, send)
            return

        async def receive_again() -> Message:
            return messages.pop(0) if messages else await receive()

        await app(scope, receive_again, send)

    return wrapped


async def _receive_little(receive: Receive) -> list[Message]:
    """Receives the body until it ends, or proves too long for a light poll."""
    messages, size = [], 0
    while True:
        messages.append(message := await receive())
        size += len(message.get("body", b""))
        if size > _MOST_BYTES or not message.get("more_body"):
            return messages


def _light_poll(messages: list[Message]) -> LightPoll | None:
    body = b"".join(message.get("body", b"") for message in messages)
    if len(body) <= _MOST_BYTES:
        with suppress(ValidationError):
            poll = _LIGHT_POLL.validate_json(body)
            # One text that PostgreSQL refuses would fail the statement for all.
            if poll.protocol == PROTOCOL_VERSION and f"{poll.digest}{poll.observing}".isprintable():
                return poll
    return None


class _Gathering:
    """Collects polls, and answers them in batches, one batch at a time."""

    def __init__(self) -> None:
        self._polls: list[tuple[str, LightPoll]] = []
        self._replies: list[asyncio.Future[Json | None]] = []
        self._answering: asyncio.Task[None] | None = None

    async def answer(self, token_digest: str, poll: LightPoll) -> Json | None:
        if len(self._polls) >= _MOST_GATHERED:
            return None
        self._polls.append((token_digest, poll))
        reply: asyncio.Future[Json | None] = asyncio.get_running_loop().create_future()
        self._replies.append(reply)
        if self._answering is None or self._answering.done():
            self._answering = asyncio.create_task(self._answer_all())
        return await reply

    async def _answer_all(self) -> None:
        while self._polls:
            await asyncio.sleep(_GATHERING_SECONDS)
            polls, replies, self._polls, self._replies = self._polls, self._replies, [], []
            for reply, answer in zip(replies, await run_in_threadpool(_answers_to, polls), strict=True):
                if not reply.cancelled():
                    reply.set_result(answer)


def _answers_to(polls: list[tuple[str, LightPoll]]) -> list[Json | None]:
    try:
        with transaction() as db:
            return answer_idle_polls(db, polls)
    except DATABASE_ERRORS:
        pass  # the route will say that the database is away
    except Exception:
        logger.exception("Idle agents' polls could not be answered together")
    return [None] * len(polls)
