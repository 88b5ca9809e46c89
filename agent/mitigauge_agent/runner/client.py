"""Sends the agent's requests to the service, and sorts failures into those that may pass and those that are final."""

from __future__ import annotations

import contextlib
import http.client
import json
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from typing import Any

from mitigauge_core import __version__
from mitigauge_core.connection.addresses import is_loopback
from mitigauge_core.connection.authority import trusting_only
from mitigauge_core.connection.credentials import Credentials
from mitigauge_core.errors import AgentError
from mitigauge_core.protocol import MAX_REQUEST_BYTES, MAX_REQUEST_VALUES
from mitigauge_core.wire import count_values

# With these, the service has read the request and will not take it. Any other failure may pass.
_FINAL_STATUSES = (400, 404, 409, 413, 422)
CHUNK_BYTES = 1024**2
# This caps Retry-After, since a Cancel reaches a weakened machine only as the answer to a request.
_LONGEST_WAIT_SECONDS = 300
_SHORT_WAIT_SECONDS = 10


class Unreachable(AgentError):
    """The request failed in a way that may pass, so it is worth trying again."""


class Unauthorised(Unreachable):
    """The service does not accept the token."""

    pass


class NotReady(Unreachable):
    """The service is still preparing what was asked for."""

    pass


class ServiceFailed(Unreachable):
    """The service met an error of its own, which may concern only this request."""


class Refused(AgentError):
    """The service has read the request and will not take it."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Follows no redirect, since that would carry our token to wherever it points."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class Client:
    def __init__(self, url: str, token: str, authority: str | None = None) -> None:
        self._url = url.rstrip("/")
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "User-Agent": f"mitigauge-agent/{__version__}",
        }
        self._authority = authority
        self._opener = self._new_opener()
        self._unwelcome_until = 0.0

    @classmethod
    def of(cls, credentials: Credentials) -> Client:
        return cls(credentials.url, credentials.token, credentials.authority)

    @property
    def seconds_to_wait(self) -> float:
        """The time that is left of the last Retry-After. Until it is over, nothing is sent."""
        return max(self._unwelcome_until - time.monotonic(), 0)

    def sit_out_short_wait(self) -> None:
        """Sleeps through the rest of a short Retry-After. Call it before a request that cannot be put off."""
        if self.seconds_to_wait <= _SHORT_WAIT_SECONDS:
            time.sleep(self.seconds_to_wait)

    def post(self, route: str, body: str, timeout: float = 60) -> Any:
        content = body.encode()
        # Checked here, because the service would hang up in the middle, and that looks like an outage.
        if len(content) > MAX_REQUEST_BYTES or count_values(content) > MAX_REQUEST_VALUES:
            raise Refused(f"A request may have {MAX_REQUEST_BYTES // 2**20} MB and {MAX_REQUEST_VALUES:,} values.", 413)
        with self._reply(route, content, timeout) as reply:
            # Only our own kind of reply is a receipt: a proxy's sign-in page says 200 too.
            return None if reply.status == 204 else json.load(reply)

    def get(self, route: str) -> Any:
        with self._reply(route) as reply:
            return json.load(reply)

    def download(self, route: str) -> Iterator[bytes]:
        """Yields the reply in chunks. Raises NotReady, before the first, while the service is still making it."""
        with self._reply(route) as reply:
            if reply.status == 202:
                raise NotReady(dict(json.load(reply)).get("detail"))
            while chunk := reply.read(CHUNK_BYTES):
                yield chunk
            if reply.length:
                raise Unreachable(f"The download from {self._url} was cut short. Try again.")

    @contextlib.contextmanager
    def _reply(self, route: str, body: bytes | None = None, timeout: float = 60) -> Iterator[http.client.HTTPResponse]:
        if self.seconds_to_wait:
            raise Unreachable(f"{self._url} has asked for a pause.")
        request = urllib.request.Request(f"{self._url}/api/v1/agent/{route}", body, self._headers)
        try:
            with self._opener.open(request, timeout=timeout) as reply:
                yield reply
        except urllib.error.HTTPError as error:
            raise self._fault(error) from None
        except (OSError, http.client.HTTPException) as error:
            reason = getattr(error, "reason", error)
            if isinstance(reason, ssl.SSLCertVerificationError):
                self._opener = self._new_opener()  # the system may have been given a new authority
                raise Unreachable(
                    f"The certificate of {self._url} is not trusted: {reason.verify_message.rstrip('.')}. "
                    "For a private authority, join with --ca-file."
                ) from None
            raise Unreachable(f"{self._url} did not answer: {reason}.") from None
        except ValueError:
            raise Unreachable(f"{self._url} does not answer like a mitigauge service.") from None

    def _new_opener(self) -> urllib.request.OpenerDirector:
        proxies = urllib.request.ProxyHandler({} if is_loopback(self._url) else None)
        trust = []
        if self._authority or self._url.lower().startswith("https:"):
            # With no context, urllib would read all of the system's certificates again for each request.
            context = trusting_only(self._authority) if self._authority else ssl.create_default_context()
            trust.append(urllib.request.HTTPSHandler(context=context))
        return urllib.request.build_opener(proxies, _NoRedirects, *trust)

    def _fault(self, error: urllib.error.HTTPError) -> AgentError:
        wait = error.headers.get("Retry-After", "").strip()
        if wait.isdecimal():
            self._unwelcome_until = time.monotonic() + min(float(wait), _LONGEST_WAIT_SECONDS)
        try:
            with error:
                detail = json.load(error)["detail"]
        except (OSError, http.client.HTTPException, ValueError, KeyError, TypeError):
            detail = None
        if error.code == 500:
            return ServiceFailed(f"{self._url} answered 500 {error.reason}.")
        if detail is None and error.code != 413:
            return Unreachable(f"{self._url} answered {error.code} {error.reason}.")
        if error.code in (401, 403):
            return Unauthorised(f"{self._url} refuses the token: {detail}")
        if error.code in _FINAL_STATUSES:
            return Refused(detail or error.reason, error.code)
        return Unreachable(f"{self._url} answered {error.code}: {detail}")
