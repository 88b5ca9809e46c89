"""The service inside pytest's own process, which starts in a tenth of the time that `mitigauge serve` takes.

The application, PostgreSQL and HTTP on loopback are real, so agents and browsers can use it too. Threads run the
worker's tasks in place of Celery, and the command line is called as a function.
"""

import asyncio
import io
import json
import logging
import os
import secrets
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from functools import cache

import pytest
import uvicorn
from sqlalchemy import event, make_url

from mitigauge.base import scratch
from mitigauge.base.config import Config, config
from mitigauge.cli.main import main
from mitigauge.embedded import admin
from mitigauge.embedded.local_agent import MACHINE, agent_command, enrol_local_agent
from mitigauge.embedded.programs import Programs
from mitigauge.store.accounts.credentials import first_admin, issue_token
from mitigauge.store.database import engine, transaction
from mitigauge.store.queue import celery_app
from mitigauge.web.app import create_app
from tests.support.service import POLL_SECONDS, ServiceClient, clean_environment
from tests.support.stores import migrated_database
from tests.support.waiting import wait_until

logger = logging.getLogger(__name__)
_WORKER_THREADS = 4  # as many as `serve` has
_SET_FOR_THE_AGENT = ("PATH", "MITIGAUGE_AGENT_POSTGRES", "no_proxy")


class _Turns:
    """The product has one configuration and one pool of connections in a process, so services take turns with them.

    A service's requests and tasks run side by side. Those of another service wait until they have all ended.
    """

    def __init__(self):
        self.holder, self._at_work, self._lock = None, 0, threading.Lock()

    def try_to_enter(self, service):
        with self._lock:
            if self.holder is not service:
                if self._at_work:
                    return False
                self.holder = service
                vars(config()).update(vars(service.config))
                engine().dispose()
            self._at_work += 1
            return True

    def leave(self):
        with self._lock:
            self._at_work -= 1

    @contextmanager
    def of(self, service):
        wait_until(lambda: self.try_to_enter(service), 600, what="another in-process service to rest", pause=0.01)
        try:
            yield
        finally:
            self.leave()


_turns = _Turns()


@cache
def _shared_parts():
    """Returns the application, the worker and the event loop, which all services of this process share."""
    from mitigauge.embedded import worker

    # One engine for all databases, since it keeps the statements that it has compiled.
    @event.listens_for(engine(), "do_connect")
    def choose_database(_dialect, _record, _arguments, parameters):
        parameters["dbname"] = make_url(config().database_url).database

    patch = pytest.MonkeyPatch()
    patch.setattr(celery_app(), "send_task", lambda name, arguments, **_: _turns.holder.queue(name, arguments))
    patch.setattr(scratch, "use_own_folder", lambda: None)  # it would move the tests' temporary files too
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="api", daemon=True).start()
    return create_app(), worker.app, loop


class InProcessService(ServiceClient):
    """A service with a database of its own. `env` holds the MITIGAUGE_* variables that configure it."""

    def __init__(self, stores, env=None, examples=False):
        assert "MITIGAUGE_REQUESTS_PER_MINUTE" not in (env or {}), "all in-process services share one rate limit"
        self._log, self._stopping = io.StringIO(), threading.Event()
        with ExitStack() as started:
            self.config = _config_of(started.enter_context(migrated_database(stores)) | (env or {}))
            self.database_url = self.config.database_url
            started.enter_context(_collecting_log(self._log))
            self._tasks = ThreadPoolExecutor(_WORKER_THREADS, "worker")
            started.callback(self._tasks.shutdown, cancel_futures=True)
            with _turns.of(self):
                self._app, self._worker, loop = _shared_parts()
                token = _prepare_database(examples)
            started.enter_context(self._ticking())
            super().__init__(started.enter_context(self._serving(loop)), token)
            started.callback(self.api.close)
            self._started = started.pop_all()

    @property
    def output(self):
        """The warnings and tracebacks that the API and the tasks have logged."""
        return self._log.getvalue()

    def cli(self, *arguments):
        """Calls the command line with captured output, and returns what a process would have."""
        stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        command = ["mitigauge", *map(os.fspath, arguments)]
        env = {
            "MITIGAUGE_URL": self.url,
            "MITIGAUGE_TOKEN": self.token,
            # For the commands that open the database themselves.
            "MITIGAUGE_DATABASE_URL": self.database_url,
            "MITIGAUGE_SECRET_KEY": ",".join(self.config.secret_keys),
            "COLUMNS": "80",
        }
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(stdout), redirect_stderr(stderr):
            for name, value in env.items():
                patch.setenv(name, value)
            patch.setattr(sys, "argv", command)
            patch.setattr(sys, "stdin", io.StringIO())
            with pytest.raises(SystemExit) as ended:
                main()
        printed = (each.buffer.getvalue().decode() for each in (stdout, stderr))
        return subprocess.CompletedProcess(command, ended.value.code, *printed)

    def start_local_agent(self, data_dir, env):
        """Starts a real agent for the machine `local` as `serve` does, and returns once it has polled."""
        with _turns.of(self):
            enrol_local_agent(data_dir, self.url)
        command = agent_command(data_dir, self.url, Programs([]))
        chosen = {name: value for name, value in command.environment.items() if name in _SET_FOR_THE_AGENT}
        env = clean_environment(chosen | env)
        self.agent = self._started.enter_context(subprocess.Popen(command.arguments, env=env, cwd="/"))
        self._started.callback(self.agent.terminate)

        def has_polled():
            assert self.agent.poll() is None, "the agent died"
            return any(each["name"] == MACHINE and each["online"] for each in self.api.get("/machines").json())

        wait_until(has_polled, 120, what="the agent's first poll")

    def stop(self):
        self._started.close()

    def queue(self, task, arguments=()):
        """The arguments pass through JSON, as they do on their way through Redis."""
        arguments = json.loads(json.dumps(arguments))
        if not self._stopping.is_set():
            self._tasks.submit(self._run, task, arguments)

    def _run(self, task, arguments):
        try:
            with _turns.of(self):
                self._worker.tasks[task].run(*arguments)
        except Exception:
            logger.exception("The task %s failed.", task)

    @contextmanager
    def _ticking(self):
        def send_ticks():
            while not self._stopping.wait(self.config.tick_seconds):
                self.queue("tick")

        scheduler = threading.Thread(target=send_ticks, name="scheduler", daemon=True)
        scheduler.start()
        try:
            yield
        finally:
            self._stopping.set()
            scheduler.join()

    @contextmanager
    def _serving(self, loop):
        """Yields the URL."""

        async def in_turn(scope, receive, send):
            while not _turns.try_to_enter(self):
                await asyncio.sleep(0.01)
            try:
                await self._app(scope, receive, send)
            finally:
                _turns.leave()

        # The application's lifespan only starts the watch for a newer database, which would end pytest.
        options = {"lifespan": "off", "log_config": None, "access_log": False, "timeout_graceful_shutdown": 5}
        server = uvicorn.Server(uvicorn.Config(in_turn, forwarded_allow_ips=self.config.trusted_proxies, **options))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            serving = asyncio.run_coroutine_threadsafe(server.serve([listener]), loop)
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.should_exit = True
                serving.result(60)


def _config_of(env):
    """Every field is given, so that none comes from a developer's own variables."""
    defaults = {name: field.default for name, field in Config.model_fields.items()}
    usual = {"poll_seconds": POLL_SECONDS, "secret_key": secrets.token_hex(32)}
    return Config(**defaults | usual | {name.removeprefix("MITIGAUGE_").lower(): value for name, value in env.items()})


def _prepare_database(examples):
    """Does what `serve` does on a first start, and returns the admin's token."""
    admin.set_up_first_start(examples)
    with transaction() as db:
        return issue_token(db, "api", user_id=first_admin(db).id, name="admin-token")


@contextmanager
def _collecting_log(stream):
    handler = logging.StreamHandler(stream)
    handler.setLevel(logging.WARNING)
    logging.root.addHandler(handler)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
