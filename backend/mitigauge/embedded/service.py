"""Runs `mitigauge serve`, from locking the data folder to stopping the last process."""

import os
import socket
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import httpx
from sqlalchemy.exc import DBAPIError

from mitigauge import __version__
from mitigauge.base.config import Config, checked_config, config
from mitigauge.base.errors import UserError, first_line
from mitigauge.base.plain_text import printable
from mitigauge.embedded import admin, application, external, local_agent
from mitigauge.embedded.console import say
from mitigauge.embedded.data_folder import DataFolder, hold
from mitigauge.embedded.listener import is_loopback, listen, local_url
from mitigauge.embedded.postgres import start_postgres
from mitigauge.embedded.programs import Programs
from mitigauge.embedded.secret_key import provide_keys
from mitigauge.embedded.socket_folder import socket_folder
from mitigauge.embedded.supervisor import Supervisor
from mitigauge.embedded.valkey import start_valkey
from mitigauge.store.alerts.encryption import encrypt_stored_urls
from mitigauge.store.database import engine, transaction
from mitigauge.store.migrate import migrate
from mitigauge_core.host.accounts import Account, system_account
from mitigauge_core.host.processes import Ledger
from mitigauge_core.host.stop_signals import ignore_stop_signals, interrupt_on_stop_signals


@dataclass(frozen=True)
class ServeOptions:
    data_dir: Path
    host: str
    port: int
    local_agent: bool
    measure_now: bool
    bin_dirs: list[Path]
    examples: bool = True


def run_service(options: ServeOptions) -> None:
    """Runs the service until a stop signal comes, and returns once every process has stopped."""
    interrupt_on_stop_signals()
    given = _checked_config()
    with hold(options.data_dir) as data, ExitStack() as held:
        ledger, crashed = Ledger(data.ledger), data.ledger.exists()
        ledger.end_survivors()  # first, since one of them may hold the port
        # A killed process keeps its port until the last of its threads has gone.
        listener = held.enter_context(listen(options.host, options.port, patience_seconds=5 if crashed else 0))
        supervisor, programs = Supervisor(ledger), Programs(options.bin_dirs)
        try:
            provide_keys(data)
            _start_stores(supervisor, programs, data, given, held)
            _prepare_database(options, data, local_url(listener))
            _start_application(supervisor, programs, data, options, listener)
            _announce(options, data, listener)
            supervisor.keep_alive()
        except KeyboardInterrupt:
            say("Stopping.")
        except OSError as error:  # a full disk, or files that belong to another user
            raise UserError(f"Cannot start: {error}") from None
        finally:
            ignore_stop_signals()
            supervisor.stop_all()
            data.ledger.unlink(missing_ok=True)


def _checked_config() -> Config:
    given = checked_config()
    if given.database_url:
        external.check_database(given.database_url)
    if given.redis_url:
        external.check_redis(given.redis_url)
    return given


def _start_stores(supervisor: Supervisor, programs: Programs, data: DataFolder, given: Config, held: ExitStack) -> None:
    """Starts PostgreSQL and Valkey, each unless its URL was given.

    It puts their URLs in the environment of this process and its children.
    """
    if given.database_url and given.redis_url:
        return
    account = _server_account()
    sockets = held.enter_context(socket_folder(data.sockets, account))
    if not given.database_url:
        url = start_postgres(supervisor, programs.postgres_folder(), data, sockets, account)
        os.environ["MITIGAUGE_DATABASE_URL"] = url
    if not given.redis_url:
        os.environ["MITIGAUGE_REDIS_URL"] = start_valkey(supervisor, programs.valkey_server(), data, sockets, account)
    config.cache_clear()


def _server_account() -> Account | None:
    try:
        return system_account("mitigauge", "daemon")
    except PermissionError as error:
        raise UserError(str(error)) from None


def _prepare_database(options: ServeOptions, data: DataFolder, url: str) -> None:
    try:
        migrate(engine())
        with transaction() as db:
            for problem in encrypt_stored_urls(db, config().secret_keys):
                say(printable(problem))
        admin.set_up_first_start(options.examples)
        admin.ensure_admin_token(data.admin_token)
        if options.local_agent:
            local_agent.enrol_local_agent(data.agent, url)
    except DBAPIError as error:
        raise UserError(f"Cannot set up the database: {first_line(error)}") from None


def _start_application(
    supervisor: Supervisor, programs: Programs, data: DataFolder, options: ServeOptions, listener: socket.socket
) -> None:
    url = local_url(listener)
    supervisor.start(application.api_command(listener, local_agent.MACHINE if options.local_agent else None))
    if options.local_agent:
        supervisor.start(local_agent.agent_command(data.agent, url, programs))
    awaited = "the API and the local agent" if options.local_agent else "the API"
    with httpx.Client(base_url=url, timeout=2, trust_env=False) as client:
        supervisor.wait_until(lambda: application.is_healthy(client), awaited)
    # These two start last. The API can take work without them, and on a small machine they would slow its start.
    supervisor.start(application.worker_command(data.logs))
    supervisor.start(application.scheduler_command(data.logs))


def _announce(options: ServeOptions, data: DataFolder, listener: socket.socket) -> None:
    url = local_url(listener)
    say(f"mitigauge {__version__} is serving {url}. Ctrl-C stops it.")
    if not is_loopback(listener):
        say(f"Other hosts can reach it on {options.host}, without encryption. Put a TLS proxy in front of it.")
    say(f"Admin API token: in {data.admin_token}")
    say(f"Sign in with this link, which works once: {admin.new_sign_in_link(url)}")
    if options.measure_now and options.local_agent:
        local_agent.measure_now(url)
    elif options.measure_now:
        say("Not measuring now. With --no-local-agent, this machine has no agent.")
    engine().dispose()
