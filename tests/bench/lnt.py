"""LLVM's LNT, the fastest peer, as one gunicorn worker on a given PostgreSQL."""

import shutil
import subprocess
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import httpx
import psycopg

from tests.bench.yardsticks import python_programs
from tests.support.external_servers import free_port
from tests.support.waiting import wait_until

VERSION = "0.4.20"
_TOKEN = "bench"
_SCHEMA = """\
format_version: '2'
name: nts
metrics:
- {name: execution_time, type: Real}
run_fields:
- {name: llvm_project_revision, order: true}
machine_fields:
- {name: hardware}
"""


class Lnt:
    def __init__(self, http: httpx.Client):
        self._http, self._revisions = http, count(1)

    def body(self, samples):
        times = {"start_time": "2026-01-01T00:00:00", "end_time": "2026-01-01T01:00:00"}
        return {
            "format_version": "2",
            "machine": {"name": "bench"},
            "run": {**times, "llvm_project_revision": str(next(self._revisions))},
            "tests": [{"name": name, "execution_time": values} for name, values in samples.items()],
        }

    def upload(self, content: bytes) -> int:
        # It answers with a redirect, and following that would charge it for a second request.
        reply = self._http.post("/api/db_default/v4/nts/runs", content=content)
        assert reply.status_code == 301, reply.text
        return reply.json()["run_id"]

    def compare(self, run: int, other: int) -> str:
        return self._http.get(f"/db_default/v4/nts/{run}", params={"compare_to": other}).raise_for_status().text


@contextmanager
def running_lnt(database_url: str, folder: Path):
    # Its pins are far older than ours.
    programs = python_programs("lnt", [f"llvm-lnt=={VERSION}", "gunicorn", "psycopg2-binary"])
    with psycopg.connect(database_url, autocommit=True) as db:
        db.execute("CREATE DATABASE lnt")
    where = ["--db-dir", database_url.rpartition("/")[0], "--default-db", "lnt", "--api-auth-token", _TOKEN]
    subprocess.run([programs / "lnt", "create", folder, *where], check=True, stdout=subprocess.DEVNULL)
    (folder / "schemas" / "nts.yaml").write_text(_SCHEMA)
    shutil.copy(folder / "lnt.wsgi", folder / "app.py")
    address = f"127.0.0.1:{free_port()}"
    command = [programs / "gunicorn", "app:application", "--bind", address, "--workers=1", "--timeout=600"]
    headers = {"AuthToken": _TOKEN, "Content-Type": "application/json"}
    with (
        (folder / "gunicorn.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server,
        httpx.Client(base_url=f"http://{address}", headers=headers, timeout=600, trust_env=False) as http,
    ):
        try:
            wait_until(lambda: _answers(http), what="LNT")
            yield Lnt(http)
        finally:
            server.terminate()


def _answers(http: httpx.Client) -> bool:
    try:
        return http.get("/ping").is_success
    except httpx.TransportError:
        return False
