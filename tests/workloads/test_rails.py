"""Rails on Puma. Where Rails itself is not the point, the app is plain Rack, which starts in a fraction of the time."""

import json
import os
import re
import shutil
import socket
from pathlib import Path

import pytest

from mitigauge_agent.host.network import inside
from mitigauge_agent.workloads.rails import Rails
from mitigauge_agent.workloads.ruby.apps import app_named
from mitigauge_core.errors import WorkloadError
from tests.support.jobs import job_of, wait_for_descendant, workload
from tests.support.measuring import compared
from tests.support.servers import (
    cpu_seconds,
    listening_hosts,
    observed,
    public_folder,
    started_by,
    survivors,
    write_script,
)

TINY = {"processes": 1, "threads": 1, "load_threads": 1, "warmup": 0, "batches": 1, "requests": 10}
SHOP = {
    "Gemfile": 'gem "railties"\ngem "activerecord"\ngem "pg"\ngem "puma"\n',
    "Rakefile": 'require_relative "config/application"\nRails.application.load_tasks\n',
    "config.ru": 'require_relative "config/environment"\nrun Rails.application\n',
    "config/environment.rb": 'require_relative "application"\nRails.application.initialize!\n',
    "config/puma.rb": 'abort "the app\'s own configuration of Puma was read"\n',
    "config/application.rb": """
        require "bundler/setup"
        require "logger"
        require "rails"
        require "active_record/railtie"
        require "action_controller/railtie"
        class Shop < Rails::Application
          config.eager_load = false
          config.cache_classes = true
          config.action_controller.default_protect_from_forgery = false
          routes.append { post "/orders", to: "orders#create" }
        end
    """,
    "app/models/order.rb": "class Order < ActiveRecord::Base\nend\n",
    "app/controllers/orders_controller.rb": """
        class OrdersController < ActionController::Base
          def create
            %w[public/uploads/new log/orders.log].each { |path| File.write(Rails.root.join(path), "written") }
            order = Order.create!(item: params[:item])
            STDERR.write("order #{order.id} of #{order.item} for #{request.headers['X-Buyer']} in #{ENV['CITY']}\\n")
            head :created
          end
        end
    """,
    "db/schema.rb": "ActiveRecord::Schema.define(version: 1) { create_table(:orders) { |t| t.text :item } }\n",
    "db/seeds.rb": '100.times { Order.create!(item: "seeded") }\n',
}


class Host:
    """An owner's configuration and apps."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "rails").mkdir()

    def define(self, name, files, **keys):
        for path, text in files.items():
            (self.folder / name / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name / path).write_text(text)
        keys = {"folder": str(self.folder / name), "paths": ["/"], **keys}
        lines = [f"{key} = {json.dumps(value, separators=(', ', ' = '))}\n" for key, value in keys.items()]
        (self.folder / f"rails/{name}.toml").write_text("".join(lines))
        return self.folder / name

    def define_rack(self, name, code, start="", **keys):
        """`code` sees `env`, and gives the status."""
        rackup = f'require "pg"\n{start}\nrun(lambda {{ |env| [({code}), {{}}, ["page"]] }})\n'
        return self.define(name, {"config.ru": rackup}, **{"prepare": [], **keys})


@pytest.fixture
def host(agent, monkeypatch):
    with public_folder() as folder:
        agent.environment["MITIGAUGE_AGENT_CONFIG_DIR"] = str(folder)
        monkeypatch.setenv("MITIGAUGE_AGENT_CONFIG_DIR", str(folder))
        yield Host(folder)


@pytest.fixture
def production(host):
    """Stands for production's servers. Nothing may connect to it."""
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(str(host.folder / ".s.PGSQL.5432"))
        unix.listen()
        (host.folder / ".s.PGSQL.5432").chmod(0o777)
        yield tcp.getsockname()[1]
        for server in (tcp, unix):
            server.setblocking(False)
            with pytest.raises(BlockingIOError):
                server.accept()


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.needs("puma", "rails", "ab")
def test_the_sample_yields_a_comparison(service):
    comparisons = compared(service, "rails", rounds=1, **TINY)
    assert [each["metric"] for each in comparisons if each["primary"]] == ["requests"]


@pytest.mark.needs("puma", "rails", "ab")
def test_an_owners_app_runs_in_a_copy_with_the_same_data_in_each_trial(agent, host, production):
    own_database = f"production:\n  adapter: postgresql\n  host: 127.0.0.1\n  port: {production}\n"
    keys = {"paths": ["POST /orders?item=tea", "POST /orders?item=milk"], "headers": {"X-Buyer": "Ann"}}
    shop = host.define(
        "shop",
        {**SHOP, "config/database.yml": own_database},
        prepare=["ruby -S rake db:schema:load db:seed"],
        environment={"CITY": "Oslo, $RAILS_ENV"},
        other_databases=["cache"],
        **keys,
    )
    (shop / "db/cache_schema.rb").write_text("ActiveRecord::Schema.define(version: 1) {}\n")
    # As Capistrano lays an app out, and open to anyone's writing.
    for link, shared in ((shop / "public/uploads", host.folder / "uploads"), (shop / "log", host.folder / "log")):
        shared.mkdir()
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(shared)
    for folder in (shop, host.folder / "uploads", host.folder / "log"):
        folder.chmod(0o777)
    before = contents(host.folder)

    trials, _ = agent.run(job_of([workload("rails", app="shop", **{**TINY, "requests": 3})], rounds=2))
    for (execution,) in (trial["executions"] for trial in trials):
        assert execution["problem"] is None, execution["output"]
        assert re.findall(r"^order .*", execution["output"], re.MULTILINE) == [
            f"order {order} for Ann in Oslo, production" for order in ("101 of tea", "102 of milk", "103 of tea")
        ]
        assert re.match(r"Ruby [0-9.]+; Rails [0-9.]+; Puma [0-9.]+; PostgreSQL ", execution["tool_version"])
    assert contents(host.folder) == before
    assert not {"working-copy", "rails-harness"} & {path.name for path in (agent.work_dir / "scratch").iterdir()}


@pytest.mark.needs("puma", "rails", "ab")
def test_parameters_reach_the_tools_and_a_changed_app_is_prepared_again(agent, host, monkeypatch):
    other_ruby = host.folder / "other/ruby"
    write_script(other_ruby, f'WHICH=other exec {shutil.which("ruby")} "$@"')
    agent.environment["MITIGAUGE_AGENT_RUBY"] = f"/usr/bin:{other_ruby.parent}"
    monkeypatch.setenv("MITIGAUGE_AGENT_RUBY", agent.environment["MITIGAUGE_AGENT_RUBY"])
    query = '(Thread.current[:db] ||= PG.connect).exec("SELECT 1") && 200'
    start = 'warn "made by #{File.read("made")}"'
    prepare = ["ruby -e 'print ENV[%(WHICH)], %( as ), $$' >made"]
    folder = host.define_rack("plain", query, start, prepare=prepare)

    def run(**params):
        (trial,), _ = agent.run(job_of([workload("rails", app="plain", ruby=str(other_ruby), **{**TINY, **params})]))
        (execution,) = trial["executions"]
        return execution, re.search(r"made by other as (\d+)", execution["output"])[1]

    execution, maker = run(processes=2, threads=5, load_threads=4, warmup=6, batches=3, requests=40)
    output = execution["output"]
    assert re.findall(r"Complete requests: +(\d+)", output) == ["6", "40", "40", "40"]
    assert set(re.findall(r"Concurrency Level: +(\d+)", output)) == {"4"}
    assert "Max threads: 5" in output
    rates = [float(rate) for rate in re.findall(r"Requests per second: +(\S+)", output)]
    assert execution["measurements"][0]["samples"] == rates[1:]
    assert (observed(execution)["puma worker"], observed(execution)["postgres backend"] > 1) == (2, True)
    assert list(cpu_seconds(execution)) == [("generator", "ab"), ("server", "puma"), ("database", "postgres")]

    assert run()[1] == maker
    (folder / "new.rb").touch()
    assert run()[1] != maker


@pytest.mark.needs("puma", "rails", "ab", "redis-server")
def test_an_app_reaches_only_the_agents_servers_and_its_faults_fail_it(agent, host, production):
    attempts = f"""
        [
          -> {{ PG.connect(host: "127.0.0.1", port: {production}) }},
          -> {{ PG.connect("postgresql://127.0.0.1:{production}/shop") }},
          -> {{ PG.connect(hostaddr: "127.0.0.1", port: {production}) }},
          -> {{ PG.connect(host: "{host.folder}") }},
          -> {{ TCPSocket.new("127.0.0.1", {production}) }},
          -> {{ Socket.tcp("127.0.0.1", {production}, connect_timeout: 5) }},
          -> {{ UNIXSocket.new("{host.folder}/.s.PGSQL.5432") }},
        ].each {{ |attempt| attempt.call rescue warn "refused: #{{$!.message}}" }}
        redis = Socket.tcp("127.0.0.1", ENV["CACHE_PORT"], connect_timeout: 60)
        redis.write("PING\\r\\n")
        warn "Redis says #{{redis.gets}}"
        warn "secrets: #{{Dir['.env*', 'config/*.conf', 'private/*'].size}}"
    """
    folder = host.define_rack(
        "fenced",
        'env["PATH_INFO"] == "/moved" ? 302 : 200',
        attempts,
        paths=["/"] * 9 + ["/moved?key=secret"],
        redis=True,
        environment={"CACHE_PORT": "$REDIS_PORT", "PGCONNECT_TIMEOUT": "2"},
        leave_out=["private/"],
    )
    for path in (".env.production", "config/discourse.conf", "private/key"):
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).touch()
    host.define_rack("broken", "200", 'raise "no such constant"')
    host.define_rack("unprepared", "200", prepare=["echo 'error: no dump' && false"])
    host.define("absent", {})
    apps = ("fenced", "broken", "unprepared", "absent")
    (trial,), _ = agent.run(job_of([workload("rails", app=name, **TINY) for name in apps]))
    fenced, broken, unprepared, absent = trial["executions"]
    assert len(re.findall(r"refused: .*only to the agent's own servers", fenced["output"])) == 7
    assert "Redis says +PONG" in fenced["output"]
    assert "secrets: 0" in fenced["output"]
    assert fenced["problem"] == "Not every request succeeded. Non-2xx responses: 1. GET /moved answered 302."
    assert broken["problem"] == "puma did not start. Unable to load application: RuntimeError: no such constant"
    assert unprepared["problem"].endswith("exited with 1: error: no dump")
    assert f"No such file or directory - {host.folder}/absent/config.ru" in absent["problem"]


@pytest.mark.needs("puma", "rails", "ab", "redis-server")
def test_a_stop_signal_ends_puma_postgresql_and_redis(agent, host):
    host.define_rack("slow", "sleep(0.05) && 200", redis=True)
    agent.start(job_of([workload("rails", app="slow", **{**TINY, "requests": 100_000})]))
    wait_for_descendant(agent.process.pid, "-n 100000")
    started = started_by(agent.process.pid)
    assert {"postgres", "redis-server", "ab"} < {each.name() for each in started}
    redis = next(each for each in started if each.name() == "redis-server")
    with Path(f"/proc/{redis.pid}/ns/net").open("rb") as network, inside(None if os.geteuid() else network.fileno()):
        assert listening_hosts(started) == {"127.0.0.1"}
    agent.stop()
    assert survivors(started) == []


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"folder": "shop"}, "folder must be an absolute path"),
        ({"paths": []}, "paths must name at least one"),
        ({"paths": ["latest"]}, "'latest' is not a path"),
        ({"pathes": ["/"]}, "Did you mean paths"),
        ({"environment": {"DATABASE_URL": "postgresql:///shop"}}, "DATABASE_URL is for the agent to set"),
        ({"environment": {"PGHOST": "/nonexistent"}}, "PGHOST is for the agent to set"),
        ({"other_databases": ['a"b']}, "is not the name of a database"),
    ],
)
def test_a_faulty_definition_says_what_to_mend_and_spoils_no_other(host, keys, told):
    host.define("faulty", {}, **keys)
    host.define("cached", {}, redis=True)
    with pytest.raises(WorkloadError, match=f"faulty.toml: .*{told}"):
        app_named("faulty")
    offer = Rails.offer()
    assert offer.parameters[0].choices == ["sample", "cached", "faulty"]
    assert [need.when for need in offer.needs if need.name == "redis-server"] == [{"app": "cached"}]


@pytest.mark.needs("root", "puma", "rails", "ab")  # only root may make a network namespace
def test_no_program_that_an_app_starts_reaches_the_network(agent, host, production):
    attempt = f"bash -c 'exec 3<>/dev/tcp/127.0.0.1/{production}'"
    host.define_rack("native", "200", f'system("{attempt}")', prepare=[f"{attempt} || true"])
    (trial,), _ = agent.run(job_of([workload("rails", app="native", **TINY)]))
    (execution,) = trial["executions"]
    assert execution["status"] == "finished"
    assert "Connection refused" in execution["output"]
