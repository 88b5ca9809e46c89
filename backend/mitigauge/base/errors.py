"""Defines the faults that a person can put right.

The API turns them into 4xx replies, and the command line into one line of text.
"""


class UserError(Exception):
    status = 422


class NotAuthenticated(UserError):
    status = 401


class Forbidden(UserError):
    status = 403


class NotFound(UserError):
    status = 404


class Conflict(UserError):
    status = 409


class TooManyRequests(UserError):
    status = 429

    def __init__(self, message: str, retry_after_seconds: float) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


def first_line(error: BaseException) -> str:
    """Returns the first line of an error's message.

    For an error of SQLAlchemy it takes the driver's own message, since SQLAlchemy adds the statement and its values.
    """
    return " ".join(str(getattr(error, "orig", None) or error).partition("\n")[0].split())
