"""Sends the command line's requests to a running service."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import httpx

from mitigauge.base.errors import UserError
from mitigauge.base.locations import ADMIN_TOKEN_FILE, DEFAULT_URL, default_data_dir
from mitigauge.cli.connection import logins
from mitigauge.cli.documents import Json
from mitigauge_core.connection.addresses import is_loopback
from mitigauge_core.errors import unknown_name

# The most entries that the service gives in one reply.
PAGE_SIZE = 1000
# The service writes an export in full before it sends any of it.
_DOWNLOAD_TIMEOUT = httpx.Timeout(120, read=3600)
_RETRY_SECONDS = (1, 3, 10)
_LONGEST_NAME = 200


class ServiceAway(UserError):
    """The service did not answer, or answered with a server error. A later attempt may succeed."""


class Client:
    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        """Prepares requests to the given service, or else to the one from the environment, the login or this host.

        With an empty token, it sends none and relies on the session that `sign_in` opens.
        """
        self.url = (url or os.environ.get("MITIGAUGE_URL") or _usual_url()).strip().rstrip("/")
        token = _token(self.url) if token is None else token
        if not (token.isascii() and token.isprintable()):
            raise UserError("MITIGAUGE_TOKEN holds characters that no token has.")
        headers = {"Authorization": f"Bearer {token}"} if token else {"X-Requested-With": "mitigauge"}
        try:
            self._http = httpx.Client(
                base_url=f"{self.url}/api/v1", headers=headers, timeout=120, trust_env=not is_loopback(self.url)
            )
        except (httpx.InvalidURL, ValueError) as error:
            raise UserError(f"MITIGAUGE_URL is not an address: {error}") from None

    def sign_in(self, name: str, password: str) -> None:
        self._request("POST", "/auth/session", json={"name": name, "password": password})

    def get(self, route: str, **query: Any) -> Any:
        return self._json(self._request("GET", route, params=_without_none(query)))

    def get_text(self, route: str, **query: Any) -> str:
        return self._request("GET", route, params=_without_none(query)).text

    def get_pages(self, route: str, enough: int | None = None, **query: Any) -> list[Json]:
        """Fetches a whole list, page by page. With `enough`, it stops once it has more than that."""
        size = min(enough + 1, PAGE_SIZE) if enough else PAGE_SIZE
        # An entry that is added meanwhile pushes another onto the next page too, so they are kept by id.
        found: dict[str, Json] = {}
        offset = 0
        while True:
            page = self.get(route, limit=size, offset=offset, **query)
            found |= {each["id"]: each for each in page}
            if len(page) < size or (enough and len(found) > enough):
                return list(found.values())
            offset += size

    def post(self, route: str, body: Json | None = None) -> Any:
        response = self._request("POST", route, json=body)
        return None if response.status_code == 204 else self._json(response)

    def post_once(self, route: str, body: Json) -> Any:
        """Posts with an `Idempotency-Key`, and tries again while the service is away.

        The route must honour that key, so that a request whose reply was lost takes effect only once.
        """
        options: Json = {"json": body, "headers": {"Idempotency-Key": str(uuid.uuid4())}}
        for seconds in _RETRY_SECONDS:
            try:
                return self._json(self._request("POST", route, **options))
            except ServiceAway:
                time.sleep(seconds)
        try:
            return self._json(self._request("POST", route, **options))
        except ServiceAway as error:
            raise ServiceAway(f"{error} The request may have arrived: look before you repeat it.") from None

    def put(self, route: str, body: Json) -> Any:
        return self._json(self._request("PUT", route, json=body))

    def patch(self, route: str, body: Json) -> Any:
        return self._json(self._request("PATCH", route, json=body))

    def put_bytes(self, route: str, data: bytes, **query: Any) -> None:
        self._request("PUT", route, content=data, params=query, headers={"Content-Type": "application/octet-stream"})

    def delete(self, route: str) -> None:
        self._request("DELETE", route)

    def download(self, route: str) -> bytes:
        return self._request("GET", route).content

    def download_to(self, file: IO[bytes], route: str, **query: Any) -> None:
        with (
            self._reporting_failures(),
            self._http.stream("GET", route, params=query, timeout=_DOWNLOAD_TIMEOUT) as response,
        ):
            if not response.is_success:
                response.read()
            self._check(response)
            file.writelines(response.iter_bytes())

    def find_run(self, name: str) -> Json:
        """Fetches the run that `name` means: its id, the start of its id, or `latest`."""
        if not name.strip():
            raise UserError("Name a run by its id, or say latest.")
        latest = name.lower() == "latest"
        runs = self.get("/runs", limit=1) if latest else self.get("/runs", id_prefix=name.strip(), limit=2)
        if not runs:
            raise UserError("There are no runs yet." if latest else f"No run's id starts with {name!r}.")
        if len(runs) > 1:
            raise UserError(f"Several runs' ids start with {name!r}. Give more of it.")
        run: Json = self.get(f"/runs/{runs[0]['id']}")
        return run

    def find_machine(self, name: str) -> Json:
        named = self.get("/machines", name=name) if 0 < len(name.strip()) <= _LONGEST_NAME else []
        route = f"/machines/{named[0]['id']}" if named else self.route_of("/machines", "machine", name)
        machine: Json = self.get(route)
        return machine

    def route_of(self, listing: str, kind: str, name: str) -> str:
        """Finds the entry called `name` in the list at the route `listing`, and returns that entry's own route."""
        ids = {each["name"]: each["id"] for each in self.get(listing)}
        if name not in ids:
            raise UserError(unknown_name(kind, name, ids))
        return f"{listing}/{ids[name]}"

    def _request(self, method: str, route: str, **options: Any) -> httpx.Response:
        with self._reporting_failures():
            response = self._http.request(method, route, **options)
        self._check(response)
        return response

    @contextmanager
    def _reporting_failures(self) -> Iterator[None]:
        """Turns a failure to reach the service into an error for the user."""
        try:
            yield
        except httpx.UnsupportedProtocol:
            raise UserError(f"MITIGAUGE_URL must start with http:// or https://, unlike {self.url}.") from None
        except httpx.HTTPError as error:
            raise ServiceAway(f"{self.url} did not answer ({error}). Is `mitigauge serve` running there?") from None

    def _check(self, response: httpx.Response) -> None:
        if response.is_server_error:
            raise ServiceAway(f"{self.url} answered {response.status_code} {response.reason_phrase}.")
        if response.status_code == 401 and "Authorization" in self._http.headers:
            raise UserError(f"{self.url} does not accept the token. Set MITIGAUGE_TOKEN to one of its own, or log in.")
        if not response.is_success:
            raise UserError(self._json(response).get("detail", response.reason_phrase))

    def _json(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise UserError(f"{self.url} does not answer like a mitigauge service ({response.status_code}).") from None


def _without_none(query: Json) -> Json:
    return {name: value for name, value in query.items() if value is not None}


def _usual_url() -> str:
    """Returns the URL of the kept login, or else the default one.

    If MITIGAUGE_TOKEN is set, the login is ignored: that token was meant for the default service.
    """
    login = None if os.environ.get("MITIGAUGE_TOKEN") else logins.remembered()
    return login.url if login else DEFAULT_URL


def _token(url: str) -> str:
    """Finds the token for a service: in MITIGAUGE_TOKEN, in the kept login, or in this host's data folder."""
    token = os.environ.get("MITIGAUGE_TOKEN", "").strip()
    if not token and (login := logins.remembered()) and login.url == url:
        return login.token
    path = default_data_dir() / ADMIN_TOKEN_FILE
    # This host's admin token goes to this host's service and nowhere else.
    if not token and url == DEFAULT_URL and os.access(path, os.R_OK):
        token = path.read_text().strip()
    if not token:
        raise UserError(
            f"No token for {url}. Run `mitigauge login {url}`, start `mitigauge serve`, or set MITIGAUGE_TOKEN: "
            f"a service keeps one in the file {ADMIN_TOKEN_FILE} of its data folder."
        )
    return token
