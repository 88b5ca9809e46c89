"""Turns exceptions into replies. Every refusal is `{"detail": "one line"}`."""

import logging
import math
from collections.abc import Callable, Coroutine
from typing import Any

import psycopg
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from sqlalchemy.exc import DataError

from mitigauge.base.errors import NotAuthenticated, TooManyRequests, UserError, first_line
from mitigauge.store.database import DATABASE_ERRORS

logger = logging.getLogger(__name__)
_MOST_NAMED = 3
DATABASE_AWAY = "The database is not answering. Try again."


class Fault(BaseModel):
    detail: str


def _reply(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    printable = detail.encode(errors="backslashreplace").decode()
    return JSONResponse({"detail": printable}, status, headers)


def refusal_of(error: UserError) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, NotAuthenticated) else {}
    if isinstance(error, TooManyRequests):
        headers["Retry-After"] = str(math.ceil(error.retry_after_seconds))
    return _reply(error.status, str(error), headers)


async def _user_error(_: Request, error: UserError) -> Response:
    return refusal_of(error)


async def _invalid_request(_: Request, error: RequestValidationError) -> Response:
    faults = error.errors()
    named = [
        f"{'.'.join(map(str, each['loc'][1:])) or each['loc'][0]}: {each['msg'].removeprefix('Value error, ')}"
        for each in faults[:_MOST_NAMED]
    ]
    more = f" (and {len(faults) - _MOST_NAMED} more)" if len(faults) > _MOST_NAMED else ""
    return _reply(422, "; ".join(named) + more)


async def _unstorable(_: Request, error: Exception) -> Response:
    cause = first_line(error)
    return _reply(422, f"The request holds a value that cannot be stored: {cause}")


async def _database_away(_: Request, error: Exception) -> Response:
    logger.warning("The database did not answer: %s", first_line(error))
    return _reply(503, DATABASE_AWAY, {"Retry-After": "2"})


# COPY goes to psycopg directly, so its exceptions arrive unwrapped.
HANDLERS: dict[int | type[Exception], Callable[[Request, Any], Coroutine[Any, Any, Response]]] = {
    UserError: _user_error,
    RequestValidationError: _invalid_request,
    DataError: _unstorable,
    psycopg.DataError: _unstorable,
    UnicodeEncodeError: _unstorable,
    **dict.fromkeys(DATABASE_ERRORS, _database_away),
}
