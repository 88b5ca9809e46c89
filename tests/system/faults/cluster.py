"""The service as a team runs it: two API processes, two workers and a scheduler. Whatever dies is started again."""

import contextlib
import threading
from contextlib import ExitStack

import httpx
import psycopg
import redis

from mitigauge.store.accounts.credentials import first_admin, issue_token
from mitigauge.store.database import connect, transaction
from mitigauge.store.migrate import migrate
from tests.support.external_servers import free_port, running_servers
from tests.support.processes import Process
from tests.support.service import MITIGAUGE, clean_environment
from tests.support.waiting import wait_until

# Short, so that outages of seconds make runs overdue and lost.
_HASTY = {"MITIGAUGE_LEASE_SECONDS": "4", "MITIGAUGE_LOST_AFTER_SECONDS": "4", "MITIGAUGE_TICK_SECONDS": "1"}


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.log = folder / "service.log"
        self._lock, self._closing = threading.Lock(), threading.Event()

    def start(self):
        self._variables, postgres, valkey = self.enter_context(running_servers("faults"))
        engine = connect(self._variables["MITIGAUGE_DATABASE_URL"])
        migrate(engine)
        with transaction(engine) as db:
            self.token = issue_token(db, "api", user_id=first_admin(db).id, name="faults")
        engine.dispose()
        log, ports = self.enter_context(self.log.open("ab")), (free_port(), free_port())
        environment = clean_environment(self._variables | _HASTY | {"MITIGAUGE_LOG_FORMAT": "text"})

        def start(*arguments):
            return self.enter_context(Process([*MITIGAUGE, *arguments], env=environment, stdout=log, stderr=log))

        self.processes = {
            "PostgreSQL": [postgres],
            "Redis": [valkey],
            "an API process": [start("api", "--port", str(port)) for port in ports],
            "a worker": [start("worker"), start("worker")],
            "the scheduler": [start("scheduler")],
        }
        self.urls = [f"http://127.0.0.1:{port}" for port in ports]
        init = threading.Thread(target=self._revive)
        init.start()
        self.callback(init.join)
        self.callback(self._closing.set)
        self.wait_until_healthy()

    def kill(self, process):
        with self._lock:
            process.revive()
            process.kill()

    def flush_redis(self):
        def flushed():
            with (
                contextlib.suppress(redis.ConnectionError),
                redis.from_url(self._variables["MITIGAUGE_REDIS_URL"]) as own,
            ):
                return own.flushall()

        wait_until(flushed)

    def rows(self, query):
        with psycopg.connect(self._variables["MITIGAUGE_DATABASE_URL"]) as db:
            return db.execute(query).fetchall()

    def wait_until_healthy(self):
        def healthy():
            with contextlib.suppress(httpx.TransportError):
                return all(httpx.get(f"{url}/health", trust_env=False, verify=False).is_success for url in self.urls)

        wait_until(healthy, 180, pause=0.3)

    def _revive(self):
        while not self._closing.wait(0.5):
            with self._lock:
                for alike in self.processes.values():
                    for process in alike:
                        process.revive()
