"""The client of a service under test, and the service as real processes. `in_process.py` has the quicker kind."""

import os
import re
import signal
import ssl
import subprocess
import sysconfig
import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import httpx

from mitigauge.embedded.data_folder import DataFolder
from mitigauge.embedded.postgres import database_url
from mitigauge.embedded.valkey import redis_url
from tests.support.waiting import wait_until

MITIGAUGE = (str(Path(sysconfig.get_path("scripts"), "mitigauge")),)
FINAL_STATES = ("finished", "cancelled", "failed", "lost")
POLL_SECONDS = "0.6"
# These services speak plain HTTP, and each client would take 30 ms to load the usual certificates.
_NO_AUTHORITIES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
_START_SECONDS = 180  # the first start on a host downloads PostgreSQL


def clean_environment(env: Mapping[str, str] | None = None) -> dict[str, str]:
    """Ours, without a developer's own service, database or token."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("MITIGAUGE_") or name == "MITIGAUGE_CACHE_DIR"
    }
    kept.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of its processes would compile everything again
    return {**kept, "MITIGAUGE_POLL_SECONDS": POLL_SECONDS, **(env or {})}


def api_client(url: str, headers: Mapping[str, str] | None = None) -> httpx.Client:
    return httpx.Client(base_url=f"{url}/api/v1", headers=headers, timeout=60, trust_env=False, verify=_NO_AUTHORITIES)


class ServiceClient:
    """What a test does with a service of either kind. Each kind adds `cli`, `output`, `database_url` and `stop`."""

    def __init__(self, url: str, token: str) -> None:
        self.url, self.token = url, token
        self.api = api_client(url, {"Authorization": f"Bearer {token}"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        if "PYTEST_VERSION" in os.environ:
            print(self.output)  # pytest shows it beside a failure

    def sign_in_link(self) -> str:
        """A fresh one-time link."""
        return self.api.post("/auth/links").raise_for_status().json()["url"]

    def wait_for_run(self, run_id: str, states: Collection[str] = FINAL_STATES, timeout: float = 180) -> dict[str, Any]:
        """Returns the run once it is in one of these states. Fails at once if it has ended in another."""
        run: dict[str, Any] = {}

        def has_arrived() -> bool:
            run.update(self.api.get(f"/runs/{run_id}").raise_for_status().json())
            if run["state"] not in states and run["state"] in ("finished", "cancelled", "failed"):
                raise AssertionError(f"The run ended as {run['state']}, and will never be in {states}.")
            return run["state"] in states

        try:
            wait_until(has_arrived, timeout, what=f"run {run_id} to be in {states}", pause=0.25)
        except (TimeoutError, AssertionError) as error:
            error.add_note(f"{run}\n{self.output}")
            raise
        return run


class Service(ServiceClient):
    """A real `mitigauge serve` on a free loopback port, with its own PostgreSQL, Valkey and Celery."""

    def __init__(
        self,
        data_dir: Path,
        *flags: str,
        env: Mapping[str, str] | None = None,
        command: Sequence[str | Path] = MITIGAUGE,
        examples: bool = False,
        **popen_options: Any,
    ) -> None:
        """Returns once it is healthy. A `--port` among the flags overrides the free one."""
        if not examples:
            flags = (*flags, "--no-examples")
        self.data_dir = data_dir
        self._environment = clean_environment(env)
        descriptor, output_file = tempfile.mkstemp(prefix="mitigauge-serve-", suffix=".log")
        self._output = os.fdopen(descriptor, "rb")
        with Path(output_file).open("ab") as output:
            Path(output_file).unlink()
            self.process = subprocess.Popen(
                [*command, "serve", "--data-dir", data_dir, "--port", "0", *flags],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **popen_options,
            )
        try:
            self.printed_link: str = wait_until(self._announced_link, _START_SECONDS, what="the sign-in link")
        except BaseException as error:
            self.stop()
            error.add_note(self.output)
            raise
        super().__init__(self.printed_link.partition("/api/")[0], DataFolder(data_dir).admin_token.read_text())

    @property
    def output(self) -> str:
        """All that it has printed, which includes the API's tracebacks and the local agent's messages."""
        descriptor = self._output.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    @property
    def database_url(self) -> str:
        """For `psycopg.connect` or `mitigauge.store.database.connect`."""
        given = self._environment.get("MITIGAUGE_DATABASE_URL")
        return given or database_url(DataFolder(self.data_dir).sockets.readlink())

    @property
    def redis_url(self) -> str:
        given = self._environment.get("MITIGAUGE_REDIS_URL")
        return given or redis_url(DataFolder(self.data_dir).sockets.readlink())

    def cli(self, *arguments: str | Path, timeout: float = 300) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*MITIGAUGE, *arguments],
            env=clean_environment({"MITIGAUGE_URL": self.url, "MITIGAUGE_TOKEN": self.token}),
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )

    def stop(self, stop_signal: int = signal.SIGTERM) -> int:
        """Returns its exit status. Safe to repeat."""
        if hasattr(self, "api"):
            self.api.close()
        self.process.send_signal(stop_signal)
        try:
            return self.process.wait(120)
        finally:
            self.process.kill()

    def _announced_link(self) -> str | None:
        if self.process.poll() is not None:
            raise RuntimeError(f"`mitigauge serve` exited with status {self.process.returncode}.")
        link = re.search(r"(http://\S+/auth/link/\w+)\n", self.output)
        return link[1] if link else None
