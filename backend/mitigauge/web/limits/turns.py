"""Limits how many requests are handled at once. Agents have their own queue, so a busy fleet leaves room for people.

Together the two queues stay below the number of threads and of database connections. Otherwise requests that hold a
connection would wait for a thread, while all threads wait for a connection.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.exceptions import HTTPException
from starlette.requests import Request

MOST_WAITING = 200


class Queue:
    """Lets `at_once` requests work and `MOST_WAITING` more wait. Any further request is refused with 429."""

    def __init__(self, at_once: int) -> None:
        self._turns = asyncio.Semaphore(at_once)
        self._room = at_once + MOST_WAITING

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        if not self._room:
            raise HTTPException(429, "The service is busy. Try again.", {"Retry-After": "5"})
        self._room -= 1
        try:
            async with self._turns:
                yield
        finally:
            self._room += 1


_AGENTS, _OTHERS = Queue(4), Queue(16)


async def take_turn(request: Request) -> AsyncIterator[None]:
    async with (_AGENTS if request.scope["path"].startswith("/api/v1/agent/") else _OTHERS).turn():
        yield
