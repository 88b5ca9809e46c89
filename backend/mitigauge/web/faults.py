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
from mitigauge.base.validation import sentence_of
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
    for fault in faults:
        if fault["loc"][0] == "path" and fault["loc"][-1].endswith("_id"):
            return _reply(404, f"There is no {fault['loc'][-1].removesuffix('_id')} {str(fault['input'])[:100]}.")
    more = f" (And {len(faults) - _MOST_NAMED} more.)" if len(faults) > _MOST_NAMED else ""
    return _reply(422, " ".join(map(sentence_of, faults[:_MOST_NAMED])) + more)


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
