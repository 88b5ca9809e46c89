"""A PostgreSQL and a Redis that someone else runs: on TCP ports of loopback, with passwords."""

import os
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

import psycopg
import redis

from mitigauge.embedded import conda
from mitigauge.embedded.programs import PACKAGES
from mitigauge_core.host.accounts import demotion, system_account
from tests.support.processes import Process
from tests.support.servers import public_folder
from tests.support.waiting import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def answers(connect, url):
    try:
        connect(url).close()
    except (psycopg.OperationalError, redis.ConnectionError):
        return False
    return True


def connect_to_redis(url):
    client = redis.Redis.from_url(url)
    client.ping()
    return client


@contextmanager
def external_servers(password, user="owner"):
    """Yields the two variables that name them."""
    with running_servers(password, user) as (variables, *_):
        yield variables


@contextmanager
def running_servers(password, user="owner", postgres_options=()):
    """Yields the variables, and the processes of PostgreSQL and Redis."""
    programs, account = conda.install(PACKAGES), system_account("mitigauge", "daemon")
    with public_folder() as folder, ExitStack() as running:
        if account:
            os.chown(folder, account.uid, account.gid)
        options = {"cwd": folder, "stdout": subprocess.DEVNULL, **demotion(account)}
        (folder / "password").write_text(password)
        (folder / "password").chmod(0o644)
        initdb = [programs / "initdb", "-D", "cluster", "-U", user, "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([*initdb, "--auth=scram-sha-256", "--pwfile=password"], check=True, **options)

        def start(program, *arguments):
            return running.enter_context(Process([programs / program, *arguments], signal.SIGINT, **options))

        port, quoted = free_port(), quote(password, safe="")
        postgres = start("postgres", "-D", "cluster", "-h", "127.0.0.1", "-p", str(port), "-k", "", *postgres_options)
        database_url = f"postgresql://{user}:{quoted}@127.0.0.1:{port}/postgres"
        wait_until(lambda: answers(psycopg.connect, database_url))
        port = free_port()
        valkey = start(
            "valkey-server", "--bind", "127.0.0.1", "--port", str(port), "--requirepass", password, "--save", ""
        )
        redis_url = f"redis://:{quoted}@127.0.0.1:{port}/3"
        wait_until(lambda: answers(connect_to_redis, redis_url))
        yield {"MITIGAUGE_DATABASE_URL": database_url, "MITIGAUGE_REDIS_URL": redis_url}, postgres, valkey


def new_database(servers, name, template="template1"):
    """The same variables, with a database of their own."""
    url = servers["MITIGAUGE_DATABASE_URL"]
    with psycopg.connect(url, autocommit=True) as db:
        db.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    return {**servers, "MITIGAUGE_DATABASE_URL": f"{url.rpartition('/')[0]}/{name}"}
