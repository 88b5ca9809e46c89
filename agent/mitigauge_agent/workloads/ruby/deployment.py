"""Copies a Rails app, and sets up surroundings in which it finds no server but the agent's."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from string import Template

from mitigauge_agent.host.programs import clean_environment
from mitigauge_agent.workloads.base import bundled
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.postgres.server import SUPERUSER, Server
from mitigauge_agent.workloads.ruby.apps import SAMPLE_APP, App
from mitigauge_agent.workloads.ruby.installations import Ruby
from mitigauge_agent.workloads.servers.daemon import LOOPBACK, free_port, running
from mitigauge_agent.workloads.servers.redis_server import redis_startup

HARNESS = "rails-harness"
DATABASE = "app"
_HARNESS_FILES = ("copy_app.rb", "mitigauge_fence.rb", "mix.ru", "puma_config.rb", "serve.rb")
_SAMPLE_FILES = (
    *("config.ru", "views/layouts/application.html.erb"),
    *("views/posts/index.html.erb", "views/posts/show.html.erb", "views/comments/_comment.html.erb"),
)
# These are not copied: large folders that a benchmark does not need, and files that name the production servers.
_LEFT_OUT = (".git", "log", "tmp", ".env*", "config/database.yml", "config/discourse.conf", "config/multisite.yml")
_COPYING_SECONDS = 3600


def install_harness(bench: Bench, ruby: Ruby) -> None:
    bench.remove(HARNESS)
    for name in _HARNESS_FILES:
        bench.write(f"{HARNESS}/{name}", bundled(f"ruby/harness/{name}"))
    # So that `#!/usr/bin/env ruby` finds the chosen one, whatever its name.
    bench.run(["ln", "-s", ruby.program, f"{HARNESS}/ruby"], 60)


def sample_sources() -> dict[str, str]:
    return {name: bundled(f"ruby/sample/{name}") for name in _SAMPLE_FILES}


def survey(bench: Bench, ruby: Ruby, app: App) -> tuple[str, int]:
    """Returns a digest of the names, sizes and times of the files that would be copied, and their total bytes."""
    digest, size = _copy_app(bench, ruby, app, "").split()[-2:]
    return digest, int(size)


def copy(bench: Bench, ruby: Ruby, app: App, target: str) -> None:
    _copy_app(bench, ruby, app, target)


def _copy_app(bench: Bench, ruby: Ruby, app: App, target: str) -> str:
    command = [str(ruby.program), f"{HARNESS}/copy_app.rb", app.folder, target, *_LEFT_OUT, *app.leave_out]
    return bench.run(command, _COPYING_SECONDS, env={"LC_ALL": "C.UTF-8"}, quiet=True)


def database_names(app: App) -> list[str]:
    return [DATABASE, *(f"{DATABASE}_{name}" for name in app.other_databases)]


@contextmanager
def surroundings(
    bench: Bench, ruby: Ruby, app: App, folder: str, database: Server, pool: int
) -> Iterator[dict[str, str]]:
    """Yields the environment variables for the copy in `folder`, with its own Redis running if it needs one."""
    harness, host = str(bench.workspace.scratch / HARNESS), database.socket_folder
    ours = {
        **{"PGHOST": host, "PGPORT": "5432", "PGUSER": SUPERUSER, "PGDATABASE": DATABASE},
        "DATABASE_URL": f"postgresql://{SUPERUSER}@{''.join(f'%{byte:02X}' for byte in os.fsencode(host))}/{DATABASE}",
        "RUBYLIB": harness,
    }
    path = [harness, str(ruby.program.parent), str(database.programs), clean_environment()["PATH"]]
    defaults = {
        "RAILS_ENV": "production",
        "RAILS_MAX_THREADS": str(pool),
        "SECRET_KEY_BASE": "0" * 128,
        "LC_ALL": "C.UTF-8",
        "PATH": os.pathsep.join(path),
    }
    with ExitStack() as servers:
        # mitigauge_fence.rb blocks only Ruby's own connections, so the network is cut off as well.
        if app != SAMPLE_APP:
            servers.enter_context(bench.without_network())
        if app.redis:
            port = free_port()
            servers.enter_context(running(bench, redis_startup(port)))
            ours |= {"REDIS_PORT": str(port), "REDIS_URL": f"redis://{LOOPBACK}:{port}"}
        owners = {name: Template(value).safe_substitute(defaults | ours) for name, value in app.environment.items()}
        env = defaults | owners | ours
        env["RUBYOPT"] = f"-rmitigauge_fence {env.get('RUBYOPT', '')}".strip()
        bench.write(f"{folder}/config/database.yml", _database_configuration(app, env["RAILS_ENV"], pool))
        yield env


def _database_configuration(app: App, rails_environment: str, pool: int) -> str:
    """Returns database.yml, written as JSON, which is valid YAML. It names no host, so libpq takes PGHOST."""
    primary = {"adapter": "postgresql", "encoding": "unicode", "pool": pool, "database": DATABASE}
    others = {
        name: {**primary, "database": database, "migrations_paths": f"db/{name}_migrate"}
        for name, database in zip(app.other_databases, database_names(app)[1:])
    }
    return json.dumps({rails_environment: {"primary": primary, **others} if others else primary})
